// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/look.h"
#include "signals/stretch.h"
#include "signals/welch_average.h"
#include "signals/welch_lines.h"

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

namespace gr::sparsefft {

// Finds lines that are too weak for one chunk, in a Welch average of long frames. Strong
// lines are glimpsed too. Memory is bounded, at under 120 MiB for the longest frames.
class FaintLines
{
public:
    // `min_snr_db` is a line's power over the total noise, as in the engine.
    FaintLines(double min_snr_db, bool is_real);

    // Ends the stretch before it, if there is one. No sum spans two.
    void begin(const Stretch& stretch);
    // `count` samples, each of them two floats if it is complex.
    void feed(const float* samples, std::size_t count);
    void finish();

    // Since the last call. Those of one line follow each other without overlap.
    std::vector<Glimpse> glimpses();
    // No glimpse still to come starts before this. Infinite after finish().
    double settled_until() const;
    // The weakest line that the longest sum so far was sure to find. Infinite until
    // there is one.
    double reached_snr_db() const { return d_reached_snr_db; }

private:
    static constexpr double never = std::numeric_limits<double>::infinity();

    // How far a line has been glimpsed, in samples of the stretch.
    struct Reported {
        double bin;
        std::uint64_t until;
    };

    std::size_t floats_in(std::size_t samples) const;
    double sensitivity_db(std::size_t frame_size, std::size_t frames) const;
    double seconds_at(std::uint64_t sample) const;
    void start_averaging(std::size_t frame_size);
    void average(const float* samples, std::size_t count);
    void search(bool is_last);
    Glimpse
    glimpse_of(const WelchLine& line, std::uint64_t start, std::uint64_t end) const;

    const bool d_is_real;
    std::size_t d_frame_size = 0;
    std::size_t d_frames = 0;

    std::optional<Stretch> d_stretch;
    std::uint64_t d_fed = 0;
    // A stretch's first samples. If it ends early, they are searched in shorter frames.
    std::vector<float> d_head;
    std::optional<WelchAverage> d_average;
    std::vector<Reported> d_reported;
    std::vector<Glimpse> d_glimpses;
    double d_reached_snr_db = never;
};

} // namespace gr::sparsefft
