// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/floor_curve.h"
#include "algorithm/line.h"
#include "algorithm/list.h"
#include "algorithm/plan.h"

#include <gnuradio/sparsefft/engine/result.h>

#include <cstdint>

namespace gr::sparsefft {

// What a device found in a chunk.
struct Findings {
    // As to_reported() leaves them, in any order. The strongest `sparsity` are enough.
    List<Line> lines;
    std::size_t lines_found = 0;
    List<Band> bands;
    // The noise power in one channel: around the spectrum, and its mean.
    FloorCurve floor{};
    double mean_noise = 0;
};

// Makes room for a plan's lines and the usual number of bands.
void reserve_for(const Plan& plan, SparseFFTResult& result);

// Turns findings into the users' units. It reorders `findings.lines`.
void report(const Plan& plan,
            std::uint64_t pattern,
            Findings& findings,
            SparseFFTResult& result);

// The result for a chunk whose samples are not all finite.
void report_unknown(const Plan& plan, std::uint64_t pattern, SparseFFTResult& result);

} // namespace gr::sparsefft
