// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace gr::sparsefft {

// A file that holds only whole writes. Failures throw std::system_error, which names the
// path and the cause.
class WholeFile
{
public:
    // Says whether a file's text is that of a log without records.
    using IsBlank = std::function<bool(const std::string&)>;

    // Throws std::invalid_argument if the file has content and may not be overwritten, or
    // if another has it open. An empty or blank one is no loss, and a flowgraph that
    // failed or found nothing leaves one. The path may begin with ~ or ~user.
    WholeFile(const std::string& path, bool overwrite, const IsBlank& is_blank);
    WholeFile(const WholeFile&) = delete;
    WholeFile& operator=(const WholeFile&) = delete;
    ~WholeFile();

    // It is in the system's hands on return, and so survives the process.
    void append(std::string_view text);
    // In one step, through a file beside it. That needs a regular file.
    void replace(std::string_view text);
    bool is_regular() const { return d_is_regular; }

private:
    std::string d_path;
    int d_descriptor;
    bool d_is_regular = false;
    long long d_size = 0;
};

} // namespace gr::sparsefft
