// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/floor_curve.h"
#include "algorithm/thresholds.h"

#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

// The local noise floor is a running median around the spectrum, because receivers roll
// off by 20 dB at their edges. Each device finds the median's bucket in its own way.
namespace gr::sparsefft {

// A positive number's leading bits rise with its logarithm. With five bits of the
// mantissa they make buckets 2 to 3% wide, and a median needs no sorting.
template <class Real>
struct Buckets {
    using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
    static constexpr unsigned shift = std::numeric_limits<Real>::digits - 1 - 5;
    static constexpr std::size_t count = std::size_t{ 1 }
                                         << (8 * sizeof(Real) - 1 - shift);

    SPARSEFFT_PORTABLE static std::uint16_t of(Real power)
    {
        Bits bits = 0;
        std::memcpy(&bits, &power, sizeof bits);
        return static_cast<std::uint16_t>(bits >> shift);
    }

    SPARSEFFT_PORTABLE static double lower_edge(int bucket)
    {
        const Bits bits = static_cast<Bits>(bucket) << shift;
        Real power = 0;
        std::memcpy(&power, &bits, sizeof bits);
        return power;
    }

    // The mean noise power, from the median's bucket and how many of the window's values
    // lie `below` and `within` it.
    SPARSEFFT_PORTABLE static double
    floor_level(const Thresholds& thresholds, int median, int below, int within)
    {
        const double share =
            (static_cast<double>(thresholds.floor_reach) + 0.5 - below) / within;
        const double level =
            (1 - share) * lower_edge(median) + share * lower_edge(median + 1);
        return median == 0 ? 0 : level * thresholds.floor_scale;
    }
};

// The first channel from a knot on. Those up to the next get the higher of the two
// levels.
SPARSEFFT_PORTABLE std::size_t knot_start(std::size_t knot, std::size_t channels)
{
    return knot * channels / floor_knots;
}

// The last knot that starts at or before a channel.
SPARSEFFT_PORTABLE std::size_t knot_before(std::size_t index, std::size_t channels)
{
    return ((index + 1) * floor_knots - 1) / channels;
}

SPARSEFFT_PORTABLE double level_after(const FloorCurve& floor, std::size_t knot)
{
    return greater(floor[knot], floor[(knot + 1) % floor_knots]);
}

} // namespace gr::sparsefft
