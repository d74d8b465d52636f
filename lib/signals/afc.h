// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/chunk_tracker.h"
#include "signals/recent_curve.h"

#include <complex>
#include <cstdint>
#include <deque>
#include <optional>

namespace gr::sparsefft {

// Feed-forward automatic frequency control. An oscillator's frequency runs in straight
// lines through the followed signal's at each chunk's middle, and its phase never steps.
class Afc
{
public:
    // Chunks come in order, each no later than its first sample.
    void add_chunk(const ChunkSpectrum& chunk, const FrequencyRanges& search_ranges);
    // The samples before `position` have come. At a break, what follows does not join on.
    // Returns the position up to which they may be turned.
    std::uint64_t settle(std::uint64_t position, bool is_break);
    // Turns settled samples, in the stream's order.
    void apply(std::uint64_t position, std::complex<float>* samples, std::size_t count);

private:
    // The oscillator from one sample on, in cycles per sample and per sample squared.
    struct Ramp {
        double frequency_at(std::uint64_t sample) const
        {
            return frequency +
                   drift * (static_cast<double>(sample) - static_cast<double>(from));
        }

        Ramp starting_at(std::uint64_t sample) const
        {
            return { sample, frequency_at(sample), drift };
        }

        std::uint64_t from = 0;
        double frequency = 0;
        double drift = 0;
    };

    // The signal in the latest chunk. Its ramp is from that chunk's middle.
    struct Sighting {
        Ramp ramp;
        // The samples from here on wait for the next chunk.
        std::uint64_t waits_from;
        std::uint64_t chunk_end;
        std::uint64_t chunk_size;
        double sample_rate;
        double center_freq;
    };

    double frequency_of(const PresentSignal& signal, const ChunkSpectrum& chunk);
    void add_ramp(const Ramp& ramp);
    void coast();
    void turn(const Ramp& ramp,
              std::uint64_t position,
              std::complex<float>* samples,
              std::size_t count);

    ChunkTracker d_tracker;
    std::optional<std::uint64_t> d_followed;
    std::optional<Sighting> d_latest;
    RecentCurve d_curve;
    std::deque<Ramp> d_ramps{ Ramp{} };
    // In cycles, at the next sample to be turned.
    double d_phase = 0;
};

} // namespace gr::sparsefft
