// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/log_file.h"

#include "core/message.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <system_error>
#include <utility>

namespace gr::sparsefft {
namespace {

[[noreturn]] void fail(int error, const std::string& path)
{
    throw std::system_error(error, std::generic_category(), "cannot write " + path);
}

// Returns an errno, or 0.
int write_all(int descriptor, std::string_view text)
{
    while (!text.empty()) {
        const ssize_t written = write(descriptor, text.data(), text.size());
        if (written < 0 && errno != EINTR) {
            return errno;
        }
        text.remove_prefix(written < 0 ? 0 : static_cast<std::size_t>(written));
    }
    return 0;
}

// As a shell reads it. A user who is not known stays as written.
std::string with_home(const std::string& path)
{
    if (path.rfind('~', 0) != 0) {
        return path;
    }
    const std::size_t slash = std::min(path.find('/'), path.size());
    const std::string user = path.substr(1, slash - 1);
    if (const char* home = secure_getenv("HOME"); user.empty() && home != nullptr) {
        return home + path.substr(slash);
    }
    passwd entry{};
    passwd* found = nullptr;
    std::array<char, 4096> room{};
    if (user.empty()) {
        getpwuid_r(getuid(), &entry, room.data(), room.size(), &found);
    } else {
        getpwnam_r(user.c_str(), &entry, room.data(), room.size(), &found);
    }
    return found != nullptr ? found->pw_dir + path.substr(slash) : path;
}

// A larger file is taken to hold something, and is not read.
constexpr off_t most_blank_bytes = 1 << 20;

std::string text_of(const std::string& path)
{
    std::ifstream file(path, std::ios::binary);
    return { std::istreambuf_iterator<char>(file), {} };
}

} // namespace

WholeFile::WholeFile(const std::string& path, bool overwrite, const IsBlank& is_blank)
    : d_path(with_home(path)),
      d_descriptor(open(d_path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666))
{
    if (d_descriptor < 0) {
        fail(errno, d_path);
    }
    try {
        struct stat status {
        };
        d_is_regular = fstat(d_descriptor, &status) == 0 && S_ISREG(status.st_mode);
        if (!d_is_regular) {
            return;
        }
        require(overwrite || status.st_size == 0 ||
                    (status.st_size <= most_blank_bytes && is_blank(text_of(d_path))),
                "path (",
                d_path,
                ") exists: choose another, or set overwrite");
        const bool is_taken =
            flock(d_descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        require(
            overwrite || !is_taken, "path (", d_path, ") is in use by another logger");
        if (ftruncate(d_descriptor, 0) != 0) {
            fail(errno, d_path);
        }
        // The program may change its directory.
        d_path = std::filesystem::canonical(d_path);
    } catch (...) {
        close(d_descriptor);
        throw;
    }
}

WholeFile::~WholeFile() { close(d_descriptor); }

void WholeFile::append(std::string_view text)
{
    if (const int error = write_all(d_descriptor, text); error != 0) {
        fail(d_is_regular && ftruncate(d_descriptor, d_size) != 0 ? errno : error,
             d_path);
    }
    d_size += static_cast<long long>(text.size());
}

void WholeFile::replace(std::string_view text)
{
    std::string beside = d_path + ".XXXXXX";
    const int descriptor = mkostemp(beside.data(), O_CLOEXEC);
    if (descriptor < 0) {
        fail(errno, d_path);
    }
    struct stat status {
    };
    // The lock goes with the file. Some file systems have none.
    flock(descriptor, LOCK_EX | LOCK_NB);
    int error = write_all(descriptor, text);
    if (error == 0 &&
        (fstat(d_descriptor, &status) != 0 || fchmod(descriptor, status.st_mode) != 0 ||
         rename(beside.c_str(), d_path.c_str()) != 0)) {
        error = errno;
    }
    if (error != 0) {
        close(descriptor);
        unlink(beside.c_str());
        fail(error, d_path);
    }
    close(std::exchange(d_descriptor, descriptor));
}

} // namespace gr::sparsefft
