// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/gates.h"
#include "algorithm/phase.h"
#include "algorithm/plan.h"

#include <cmath>

namespace gr::sparsefft {

// One term a exp(2 pi i f t) of the signal. A real cosine is two of them.
struct Line {
    // f times the frame size, in channels. It may lie outside [0, B).
    double position;
    // With the phase at the chunk's first sample.
    Phasor<double> amplitude;
};

SPARSEFFT_PORTABLE double to_db(double power)
{
    constexpr double db_per_neper = 4.342944819032518;
    return power > 0 ? db_per_neper * std::log(power) : silence_db;
}

// Makes a line's position its frequency in [-0.5, 0.5), and a line of real input a cosine
// at its peak amplitude. False for a mirror image, which is not reported.
SPARSEFFT_PORTABLE bool to_reported(const Plan& plan, Line& line)
{
    // A line of real input this close to 0 or 0.5 is its own mirror image.
    constexpr double own_mirror_bins = 0.3;

    const double frequency = line.position / static_cast<double>(plan.frame_size);
    line.position = frequency - std::floor(frequency + 0.5);
    if (!plan.real_input()) {
        return true;
    }
    const double edge = std::abs(line.position) < 0.25 ? 0 : 0.5;
    const double edge_bins =
        std::abs(std::abs(line.position) - edge) * static_cast<double>(plan.fft_size);
    if (edge_bins < own_mirror_bins) {
        line = { edge, { line.amplitude.re, 0 } };
        return true;
    }
    if (line.position < 0) {
        // Only an image too close to its twin for both to be fitted stands in for it.
        if (edge_bins >= gate::closest_lines_bins / 2) {
            return false;
        }
        line = { -line.position, line.amplitude.conjugate() };
    }
    line.amplitude = line.amplitude * 2;
    return true;
}

} // namespace gr::sparsefft
