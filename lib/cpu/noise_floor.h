// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/floor_curve.h"
#include "algorithm/thresholds.h"

#include <array>
#include <cstdint>
#include <vector>

namespace gr::sparsefft::cpu {

// The running median, from a histogram that slides around the spectrum.
template <class Real>
class NoiseFloor
{
public:
    NoiseFloor(std::size_t channels, const Thresholds& thresholds);

    // The mean noise power in a channel, at each knot. The powers must be finite.
    FloorCurve measure(const Real* power);

private:
    // At each knot: the median's bucket, and how many values lie below and within it.
    struct Medians {
        std::array<int, floor_knots> bucket;
        std::array<int, floor_knots> below;
        std::array<int, floor_knots> within;
    };

    void set_buckets(const Real* power);
    void find_medians(Medians& medians);

    Thresholds d_thresholds;
    std::size_t d_channels;
    std::size_t d_value_count;
    // Each value's bucket, with a window's reach repeated at either end.
    std::vector<std::uint16_t> d_buckets;
    // How many of the window's values each bucket holds. All zero between calls.
    std::vector<std::uint32_t> d_histogram;
};

} // namespace gr::sparsefft::cpu
