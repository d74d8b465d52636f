// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstdint>

namespace gr::sparsefft {

// Samples that follow each other without a gap, at one tuning.
struct Stretch {
    double seconds_after(double samples) const { return seconds + samples / sample_rate; }

    double seconds_at(double sample) const
    {
        return seconds_after(sample - static_cast<double>(first_sample));
    }

    double sample_at(double time) const
    {
        return static_cast<double>(first_sample) + (time - seconds) * sample_rate;
    }

    double hz_at(double cycles) const { return center_freq + cycles * sample_rate; }

    std::uint64_t first_sample = 0;
    double sample_rate = 1;
    double center_freq = 0;
    // The time of `first_sample`, from the stream's first sample and since 1970. The
    // second is NaN if it is not known.
    double seconds = 0;
    double utc_seconds = 0;
};

} // namespace gr::sparsefft
