// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/stages/morphology.h"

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
template <class Team>
SPARSEFFT_STAGE void lower_to_valleys(const Team& team,
                                      FloorCurve& floor,
                                      const Thresholds& thresholds,
                                      const double* run_powers,
                                      ScratchCurves& scratch)
{
    // 6 dB, as for a wide band.
    constexpr double depth = 4;
    // Half of the median's window. Plateaus wider than that window are left standing.
    constexpr std::size_t reach = floor_knots / 16;

    const std::size_t runs = thresholds.valley_runs;
    const double highest = extreme_of(team, floor, Greatest{});
    const auto level_of = [&](std::size_t run) {
        return thresholds.valley_scale * run_powers[run];
    };
    const auto is_deep = [&](std::size_t run) {
        return highest > depth * level_of(run) ? 1U : 0U;
    };
    if (sum(team, runs, is_deep) == 0) {
        return;
    }

    // The quietest run between each knot and the next.
    FloorCurve& quietest = scratch[0];
    for_each(team, floor_knots, [&](std::size_t knot) {
        // A notch at 0 Hz is the receiver's own, and no gap between two signals.
        const bool at_zero = knot == 0 || knot + 1 == floor_knots;
        const std::size_t end = at_zero ? 0 : divided_up((knot + 1) * runs, floor_knots);
        quietest[knot] = highest;
        for (std::size_t run = knot * runs / floor_knots; run < end; ++run) {
            quietest[knot] = lesser(quietest[knot], level_of(run));
        }
    });
    morphological_opening(team, quietest, reach, scratch[1]);
    for_each(team, floor_knots, [&](std::size_t knot) {
        const double level = greater(quietest[knot], quietest[(knot - 1) % floor_knots]);
        floor[knot] = floor[knot] > depth * level ? level : floor[knot];
    });
}

} // namespace gr::sparsefft
