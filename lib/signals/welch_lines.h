// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/welch_average.h"

#include <cstddef>
#include <deque>
#include <vector>

namespace gr::sparsefft {

// A line may wander over this many bins within the span. Anything wider is a band.
inline constexpr std::size_t widest_line_bins = 8;
// A burst reaches into two segments, so a line that lasts needs one more.
inline constexpr std::size_t fewest_line_segments = 3;

struct WelchLine {
    // The segments that it is in: the first, and the one after the last.
    std::size_t first = 0;
    std::size_t end = 0;
    // Its centroid, and that one's standard error with the wander included.
    double bin = 0;
    double bin_error = 0;
    // While it lasts, and the noise in one bin.
    double power = 0;
    double bin_noise = 0;
};

// The lasting lines in a Welch average, by greatest-of CFAR over a running median.
std::vector<WelchLine> find_welch_lines(const std::deque<WelchSegment>& segments,
                                        bool is_real);

// The weakest line that is found 99 times in 100, over the noise in one bin.
double welch_sensitivity(std::size_t frames, std::size_t bins);

} // namespace gr::sparsefft
