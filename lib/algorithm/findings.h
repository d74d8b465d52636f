// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/floor_curve.h"
#include "algorithm/line.h"
#include "algorithm/list.h"
#include "algorithm/plan.h"

#include <gnuradio/sparsefft/engine/result.h>

#include <array>
#include <cstdint>

namespace gr::sparsefft {

// What a device found in a chunk.
struct Findings {
    // The steady ones, as to_reported() leaves them, in any order. The strongest
    // `sparsity` are enough.
    List<Line> lines;
    std::size_t lines_found = 0;
    List<BandRow> bands;
    // The noise power in one channel: around the spectrum, and its mean.
    FloorCurve floor{};
    double mean_noise = 0;
    // The power in the strongest channel.
    double strongest = 0;
    // From those to their means before the frames' gains.
    double noise_scale = 1;
};

// Calls visit(rows) with the rows of each band.
template <class Visit>
void for_each_band(List<BandRow> rows, Visit visit)
{
    for (std::size_t first = 0, end = 0; first < rows.size; first = end) {
        while (end < rows.size && rows[end].band == rows[first].band) {
            ++end;
        }
        visit(List<BandRow>{ &rows[first], end - first });
    }
}

// One band as users see it: in two parts if it crosses half the rate.
struct BandParts {
    BandParts(const Plan& plan, List<BandRow> rows);
    const Band* begin() const { return parts.data(); }
    const Band* end() const { return parts.data() + count; }

    std::array<Band, 2> parts;
    std::size_t count = 0;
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
