// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/portable.h"

#include <gnuradio/sparsefft/engine/result.h>

#include <array>
#include <cmath>
#include <cstddef>

namespace gr::sparsefft {

// A level around the spectrum, known at evenly spaced knots. Knot 0 is at 0 Hz.
inline constexpr std::size_t floor_knots = 128;
using FloorCurve = std::array<double, floor_knots>;
using ScratchCurves = std::array<FloorCurve, 2>;

inline double interpolate(const FloorCurve& curve, double frequency)
{
    const double position = (frequency < 0 ? frequency + 1 : frequency) * floor_knots;
    // Only a signed number converts in one instruction.
    const auto whole = static_cast<int>(position);
    const auto knot = static_cast<unsigned>(whole);
    const double share = position - whole;
    return (1 - share) * curve[knot % floor_knots] +
           share * curve[(knot + 1) % floor_knots];
}

// Multiplies each power by `scale` first.
FloorCurve in_db(const FloorCurve& powers, double scale);

// Interpolates a curve in even steps from the frequency `lowest` to 0.5.
void resample(const FloorCurve& curve,
              double lowest,
              std::array<double, floor_steps>& out);

} // namespace gr::sparsefft
