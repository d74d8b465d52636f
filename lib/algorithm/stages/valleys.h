// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/floor_curve.h"

#include "algorithm/thresholds.h"

// Signals side by side, as in a broadcast band, outvote the gaps between them. The median
// then stands on their tops, and they would all vanish. So the spectrum is also cut into
// short runs, and where the quietest lie far under the median, they are the floor.
namespace gr::sparsefft {

SPARSEFFT_PORTABLE std::size_t
run_start(std::size_t run, std::size_t runs, std::size_t channels)
{
    return run * channels / runs;
}

// `run_powers` holds the mean power of each of `thresholds.valley_runs` runs.
SPARSEFFT_STAGE void lower_to_valleys(FloorCurve& floor,
                                      const Thresholds& thresholds,
                                      const double* run_powers)
{
    // 6 dB, as for a wide band.
    constexpr double depth = 4;
    // Half of the median's window. Plateaus wider than that window are left standing.
    constexpr std::size_t reach = floor_knots / 16;

    const std::size_t runs = thresholds.valley_runs;
    const auto first_run = [runs](std::size_t knot) { return knot * runs / floor_knots; };
    const auto end_run = [runs](std::size_t knot) {
        return divided_up((knot + 1) * runs, floor_knots);
    };

    double lowest = floor[0];
    double highest = 0;
    for (std::size_t run = 0; run < runs; ++run) {
        lowest = lesser(lowest, run_powers[run]);
    }
    for (const double level : floor) {
        highest = greater(highest, level);
    }
    if (runs == 0 || highest <= depth * thresholds.valley_scale * lowest) {
        return;
    }

    // The quietest run between each knot and the next.
    FloorCurve quietest;
    for (std::size_t knot = 0; knot < floor_knots; ++knot) {
        quietest[knot] = highest;
        // A notch at 0 Hz is the receiver's own, and no gap between two signals.
        const bool at_zero = knot == 0 || knot + 1 == floor_knots;
        for (std::size_t run = first_run(knot); run < end_run(knot) && !at_zero; ++run) {
            quietest[knot] =
                lesser(quietest[knot], thresholds.valley_scale * run_powers[run]);
        }
    }
    remove_plateaus(quietest, reach);
    for (std::size_t knot = 0; knot < floor_knots; ++knot) {
        const double level =
            greater(quietest[knot], quietest[(knot + floor_knots - 1) % floor_knots]);
        floor[knot] = floor[knot] > depth * level ? level : floor[knot];
    }
}

} // namespace gr::sparsefft
