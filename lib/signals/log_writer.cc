// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/log_writer.h"

#include "core/message.h"
#include "signals/log_file.h"
#include "signals/log_rows.h"
#include "signals/sigmf_writer.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

namespace gr::sparsefft {
namespace {

class RowWriter : public LogWriter
{
public:
    RowWriter(const LogFile& file, bool is_csv)
        : d_file(
              file.path,
              file.overwrite,
              [](const std::string& text) { return text == csv_header(Columns::log); }),
          d_is_csv(is_csv)
    {
        if (is_csv) {
            d_waiting = csv_header(Columns::log);
        }
    }

    void add(const LogRecord& record) override
    {
        if (d_waiting.size() > most_bytes) {
            ++lost_records;
        } else {
            d_waiting += d_is_csv ? csv_row(record, Columns::log) : json_row(record);
        }
    }

    void flush() override
    {
        d_file.append(d_waiting);
        d_waiting.clear();
    }

    bool has_backlog() const override { return d_waiting.size() >= block_bytes; }

private:
    // A larger write is no faster.
    static constexpr std::size_t block_bytes = std::size_t{ 1 } << 18U;

    WholeFile d_file;
    bool d_is_csv;
    std::string d_waiting;
};

LogFormat format_of(const LogFile& file)
{
    if (file.format != LogFormat::automatic) {
        to_string(file.format);
        return file.format;
    }
    std::string ending = std::filesystem::path(file.path).extension();
    std::transform(ending.begin(),
                   ending.end(),
                   ending.begin(),
                   [](unsigned char letter) { return std::tolower(letter); });
    require(ending == ".csv" || ending == ".jsonl" || ending == ".sigmf-meta",
            "path (",
            file.path,
            ") must end in .csv, .jsonl or .sigmf-meta, unless format is csv, jsonl or "
            "sigmf");
    return ending == ".csv"     ? LogFormat::csv
           : ending == ".jsonl" ? LogFormat::jsonl
                                : LogFormat::sigmf;
}

} // namespace

std::unique_ptr<LogWriter> open_log(const LogFile& file)
{
    require(!file.path.empty() && file.path.find('\0') == std::string::npos,
            "path must name a file");
    const LogFormat format = format_of(file);
    if (format == LogFormat::sigmf) {
        return open_sigmf_log(file);
    }
    return std::make_unique<RowWriter>(file, format == LogFormat::csv);
}

} // namespace gr::sparsefft
