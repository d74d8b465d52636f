// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/pdu_port.h"
#include "signals/burst_cutter.h"
#include "signals/detector.h"

#include <gnuradio/logger.h>
#include <gnuradio/sparsefft/detector.h>

#include <atomic>
#include <cstdint>
#include <optional>

namespace gr::sparsefft {

// A detector block's port `bursts`. It does nothing between close() and the next open(),
// nor if the port was unconnected then.
class BurstSender
{
public:
    BurstSender(gr::block& block, gr::logger_ptr logger);

    void open(SampleType type);
    void configure(const BurstConfig& config);
    // The stretch's `seconds` is by the clock that the PDUs are to state.
    void begin(const Stretch& stretch);
    void feed(SampleView samples);
    void take(const TrackEvent& event);
    // Sends what is due. The block's ids are the detector's plus `first_id`.
    void send(const Detector& detector, std::uint64_t first_id);
    void close();
    // At the stream's end.
    void flush();

    // For any thread.
    std::uint64_t lost() const { return d_lost; }

private:
    void apply_rules();
    void lose(const char* cause);

    PduPort d_port;
    gr::logger_ptr d_logger;
    std::optional<BurstCutter> d_cutter;

    BurstConfig d_config;
    double d_sample_rate = 1;
    // The detector's count at the last send().
    std::uint64_t d_looks = 0;

    std::atomic<std::uint64_t> d_lost{ 0 };
    std::uint64_t d_logged = 0;
};

} // namespace gr::sparsefft
