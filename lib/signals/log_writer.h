// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/log_record.h"

#include <memory>

namespace gr::sparsefft {

// Writes records to a file that can be read at any moment.
class LogWriter
{
public:
    virtual ~LogWriter() = default;

    virtual void add(const LogRecord& record) = 0;
    // Of every chunk, so that one without signals counts too. `is_timed`: the time is the
    // source's. Returns whether there is something new to write.
    virtual bool add_tuning(const LogRecord& /*chunk*/, bool /*is_timed*/)
    {
        return false;
    }
    // Writes what has been added. Throws std::runtime_error, after which the file is as
    // it was, and the records wait for the next call.
    virtual void flush() = 0;
    // Whether a flush takes longer as the file grows.
    virtual bool rewrites() const { return false; }
    // Whether so much waits that it should be written before more is added.
    virtual bool has_backlog() const { return false; }

    // Those that found no room to wait in.
    std::size_t lost_records = 0;

protected:
    // The most that waits for a disk to have room again, and the largest SigMF file.
    static constexpr std::size_t most_bytes = std::size_t{ 64 } << 20U;
};

// Throws std::invalid_argument for a bad option or a file that is in the way, and
// std::runtime_error if it cannot be opened.
std::unique_ptr<LogWriter> open_log(const LogFile& file);

} // namespace gr::sparsefft
