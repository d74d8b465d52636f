// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/floor_curve.h"
#include "algorithm/thresholds.h"
#include "cpu/spectrum.h"

#include <cstdint>
#include <vector>

namespace gr::sparsefft::cpu {

// The local noise floor: a running median around the spectrum, because receivers roll
// off by 20 dB at their edges.
template <class Real>
class NoiseFloor
{
public:
    NoiseFloor(std::size_t channels, const Thresholds& thresholds);

    // The mean noise power in a channel, at each knot. The powers must be finite.
    FloorCurve measure(const Real* power);

private:
    Thresholds d_thresholds;
    std::size_t d_value_count;
    // Each value's bucket, with a window's reach repeated at either end.
    std::vector<std::uint16_t> d_buckets;
    // How many of the window's values each bucket holds. All zero between calls.
    std::vector<std::uint32_t> d_histogram;
};

// Sets each channel to the higher of the two knots around it.
template <class Real>
void spread(const FloorCurve& curve, std::size_t channels, Real* levels);

// The floor without its plateaus: a morphological opening, 40% of the rate wide. A signal
// wider than the running median becomes the local floor, but stands above this.
FloorCurve baseline_of(const FloorCurve& floor);

} // namespace gr::sparsefft::cpu
