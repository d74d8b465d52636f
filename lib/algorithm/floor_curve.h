// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/portable.h"

#include <array>
#include <cmath>
#include <cstddef>

namespace gr::sparsefft {

// A level around the spectrum, known at evenly spaced knots. Knot 0 is at 0 Hz.
inline constexpr std::size_t floor_knots = 128;
using FloorCurve = std::array<double, floor_knots>;

inline double interpolate(const FloorCurve& curve, double frequency)
{
    const double position = (frequency < 0 ? frequency + 1 : frequency) * floor_knots;
    const auto knot = static_cast<std::size_t>(position);
    const double share = position - static_cast<double>(knot);
    return (1 - share) * curve[knot % floor_knots] +
           share * curve[(knot + 1) % floor_knots];
}

SPARSEFFT_PORTABLE double lowest_level(const FloorCurve& curve)
{
    double lowest = curve[0];
    for (const double level : curve) {
        lowest = lesser(lowest, level);
    }
    return lowest;
}

// Replaces each knot by the extreme of those within `reach`, doubling the range each
// pass.
template <class Pick>
SPARSEFFT_STAGE void spread_extremes(FloorCurve& curve, std::size_t reach, Pick pick)
{
    for (std::size_t covered = 0; covered < reach;) {
        const std::size_t step = lesser(covered + 1, reach - covered);
        const FloorCurve last = curve;
        for (std::size_t knot = 0; knot < floor_knots; ++knot) {
            curve[knot] = pick(last[knot],
                               pick(last[(knot + step) % floor_knots],
                                    last[(knot + floor_knots - step) % floor_knots]));
        }
        covered += step;
    }
}

// A morphological opening: it removes plateaus up to twice `reach` wide, and no valley.
SPARSEFFT_STAGE void remove_plateaus(FloorCurve& curve, std::size_t reach)
{
    spread_extremes(
        curve, reach, [](double one, double other) { return lesser(one, other); });
    spread_extremes(
        curve, reach, [](double one, double other) { return greater(one, other); });
}

} // namespace gr::sparsefft
