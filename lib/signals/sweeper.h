// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/chunk_spectrum.h"

#include <gnuradio/sparsefft/signals/sweeper_config.h>

#include <cstdint>
#include <optional>

namespace gr::sparsefft {

// What to do after a chunk, in Hz.
struct SweepStep {
    std::optional<double> center;
    // A tuning that was asked for, and that no chunk has shown.
    std::optional<double> missed;
};

// Steps a source over some ranges. The stream is its only clock, so a tuning gets its
// whole dwell however late the source or the analyzer is.
class Sweeper
{
public:
    SweepStep update(const ChunkSpectrum& chunk, const SweeperConfig& config);
    std::uint64_t sweeps() const { return d_sweeps; }

private:
    struct Stop {
        double center;
        // The width that it is there to cover.
        double width;
    };

    Stop next_stop(const SweeperConfig& config, double sample_rate);

    // Of the next stop.
    std::size_t d_range = 0;
    std::uint64_t d_step = 0;
    std::uint64_t d_sweeps = 0;

    std::optional<Stop> d_stop;
    // The sample at which the dwell began, or the wait for it.
    std::uint64_t d_since = 0;
    // The centre that the chunks showed once they had come to the stop.
    std::optional<double> d_arrived_at;
};

} // namespace gr::sparsefft
