// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/floor_curve.h"
#include "algorithm/plan.h"

#include <gnuradio/sparsefft/engine/result.h>

#include <complex>
#include <cstdint>
#include <vector>

namespace gr::sparsefft {

// One term a exp(2 pi i f t) of the signal. A real cosine is two of them.
struct Line {
    // f times the frame size, in channels. It may lie outside [0, B).
    double position = 0;
    // With the phase at the chunk's first sample.
    std::complex<double> amplitude;
};

// What a device found in a chunk, in the channels' units.
struct Findings {
    std::vector<Line> lines;
    std::vector<Band> bands;
    // The noise power in one channel: around the spectrum, and its mean.
    FloorCurve floor{};
    double mean_noise = 0;
};

// Makes room for a plan's lines and the usual number of bands.
void reserve_for(const Plan& plan, SparseFFTResult& result);

// Turns findings into the users' units. It reorders and rewrites `findings.lines`.
void report(const Plan& plan,
            std::uint64_t pattern,
            Findings& findings,
            SparseFFTResult& result);

// The result for a chunk whose samples are not all finite.
void report_unknown(const Plan& plan, std::uint64_t pattern, SparseFFTResult& result);

double to_db(double power);

} // namespace gr::sparsefft
