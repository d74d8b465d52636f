// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/chirp.h"
#include "algorithm/gates.h"
#include "algorithm/phase.h"
#include "algorithm/plan.h"

#include <cmath>
#include <cstdint>

namespace gr::sparsefft {

// One term of the signal: a chirp, most often a steady one. A real cosine is two of them.
struct Line : Chirp {
    // With the phase at the chunk's first sample.
    Phasor<double> amplitude{};
    // Standard errors.
    float position_error_bins = 0;
    float drift_error_bins = 0;
    // What its fading and its phase noise add to its power, as a share of that.
    double modulation = 0;

    // Whether it moves too far to be listed as a steady tone.
    SPARSEFFT_PORTABLE bool sweeps() const { return std::abs(drift_bins) >= 1; }
};

SPARSEFFT_PORTABLE double to_db(double power)
{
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
    if (edge_bins < own_mirror_bins && !line.sweeps()) {
        line.position = edge;
        line.drift_bins = 0;
        line.amplitude.im = 0;
        return true;
    }
    if (line.position < 0) {
        // Only an image too close to its twin for both to be fitted stands in for it.
        if (edge_bins >= gate::closest_lines_bins / 2) {
            return false;
        }
        line.position = -line.position;
        line.drift_bins = -line.drift_bins;
        line.amplitude = line.amplitude.conjugate();
    }
    line.amplitude = line.amplitude * 2;
    return true;
}

// Fills a new detection, all but `snr_db`, from a line as to_reported() leaves it. In
// place, since copying what has just been written field by field stalls a core.
SPARSEFFT_PORTABLE void describe(const Plan& plan, const Line& line, Detection& detection)
{
    const double bin = 1 / static_cast<double>(plan.fft_size);
    detection.frequency = line.position;
    detection.drift = line.drift_bins * bin * bin;
    detection.end = static_cast<std::int64_t>(plan.fft_size);
    detection.power_db = to_db(line.amplitude.power() * (1 + line.modulation));
    detection.amplitude = std::complex(line.amplitude.re, line.amplitude.im);
    detection.frequency_error = line.position_error_bins * bin;
    detection.drift_error = line.drift_error_bins * bin * bin;
}

// A detection that is no steady line, as a device hands it over: without `snr_db`, and
// with a frequency that may be whole turns off. The rows of one band follow each other.
struct BandRow {
    Detection detection;
    std::size_t band;
    // A wide band is listed with its skirts, down to the noise. Else their width is 0.
    double skirts_middle;
    double skirts_width;
};

} // namespace gr::sparsefft
