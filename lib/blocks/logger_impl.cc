// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/sparsefft/logger.h>

#include "blocks/configured.h"
#include "blocks/event_message.h"
#include "blocks/message_block.h"
#include "blocks/neighbours.h"
#include "blocks/spectrum_reader.h"
#include "core/clock.h"
#include "core/message.h"
#include "signals/log_writer.h"

#include <gnuradio/io_signature.h>

#include <thread>
#include <utility>

namespace gr::sparsefft {
namespace {

using namespace std::chrono_literals;

// A file that is rewritten rests this many times as long as that took, up to a limit.
constexpr int rest_ratio = 20;
constexpr Clock::duration longest_rest = 500ms;

class logger_impl : public Configured<logger, LoggerConfig>, public MessageBlock
{
public:
    logger_impl(const LogFile& file, const LoggerConfig& config)
        : gr::block(
              "logger", gr::io_signature::make(0, 0, 0), gr::io_signature::make(0, 0, 0)),
          Configured(config),
          d_writer(open_log(file))
    {
        add_input("spectrum", [this](const pmt::pmt_t& message) {
            const ChunkSpectrum chunk = read_spectrum(message);
            const double start = d_clock.start_of(chunk);
            const bool is_news = d_writer->add_tuning(
                record_of(chunk, start), chunk.rx_seconds == chunk.utc_seconds);
            write(records_of(chunk, start, this->config()), is_news);
        });
        add_input("events", [this](const pmt::pmt_t& message) {
            const TrackEvent event = read_event(message);
            d_open_tracks += event.has_ended || event.is_withdrawn ? -1 : 1;
            write({ LogRecord{ event, RecordKind::track } });
        });
    }

    bool start() override
    {
        flush();
        return true;
    }

    bool stop() override
    {
        // A tracker that stops at the same moment is still sending the ends of its
        // tracks.
        const Clock::time_point deadline = Clock::now() + delivery_patience;
        gather_until(Clock::now());
        while (d_open_tracks > 0 && Clock::now() < deadline) {
            gather_until(Clock::now() + 1ms);
        }
        flush();
        if (const std::string problem = error(); !problem.empty()) {
            d_logger->error("the log is incomplete: {}", problem);
        }
        return MessageBlock::stop();
    }

    std::string error() const override
    {
        const std::lock_guard lock(d_error_mutex);
        return d_error;
    }

private:
    void write(const std::vector<LogRecord>& records, bool has_other_news = false)
    {
        for (const LogRecord& record : records) {
            d_writer->add(record);
            // Behind a fast source, one gathering can take in any number of messages.
            if (d_writer->has_backlog() && Clock::now() >= d_rested_at) {
                flush();
            }
        }
        if ((has_other_news || !records.empty()) && !d_is_gathering) {
            gather_until(d_rested_at);
            flush();
        }
    }

    // The block has a thread of its own, so waiting here holds nobody up.
    void gather_until(Clock::time_point time)
    {
        d_is_gathering = true;
        for (handle_queued(); Clock::now() < time; handle_queued()) {
            std::this_thread::sleep_for(1ms);
        }
        d_is_gathering = false;
    }

    void flush()
    {
        const Clock::time_point start = Clock::now();
        std::string problem;
        try {
            d_writer->flush();
        } catch (const std::runtime_error& failure) {
            problem = failure.what();
        }
        const Clock::time_point end = Clock::now();
        d_rested_at = !problem.empty() ? end + longest_rest / 5
                      : d_writer->rewrites()
                          ? end + std::min(longest_rest, rest_ratio * (end - start))
                          : end;
        if (d_writer->lost_records > 0) {
            problem += problem.empty() ? "" : ", and ";
            problem += d_writer->rewrites()
                           ? "records are lost: a SigMF log holds at most 64 MiB, and "
                             "CSV and JSON Lines have no limit"
                           : "records are lost: more than 64 MiB came while the file "
                             "could not be written";
        }

        const std::lock_guard lock(d_error_mutex);
        if (problem != std::exchange(d_error, problem)) {
            if (problem.empty()) {
                d_logger->info("the log is complete again");
            } else {
                d_logger->error("{}", problem);
            }
        }
    }

    const std::unique_ptr<LogWriter> d_writer;
    StreamClock d_clock;
    std::int64_t d_open_tracks = 0;
    bool d_is_gathering = false;
    Clock::time_point d_rested_at;
    mutable std::mutex d_error_mutex;
    std::string d_error;
};

} // namespace

logger::sptr logger::make(const LogFile& file, const LoggerConfig& config)
{
    return gnuradio::make_block_sptr<logger_impl>(file, config);
}

} // namespace gr::sparsefft
