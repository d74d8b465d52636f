// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/noise_floor.h"

#include "cpu/vector_code.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <type_traits>

namespace gr::sparsefft::cpu {
namespace {

// A positive number's leading bits rise with its logarithm. With five bits of the
// mantissa they make buckets 2 to 3% wide, and a running median needs no sorting.
template <class Real>
struct Buckets {
    using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
    static constexpr unsigned shift = std::numeric_limits<Real>::digits - 1 - 5;
    static constexpr std::size_t count = std::size_t{ 1 }
                                         << (8 * sizeof(Real) - 1 - shift);

    static std::uint16_t of(Real power)
    {
        Bits bits = 0;
        std::memcpy(&bits, &power, sizeof bits);
        return static_cast<std::uint16_t>(bits >> shift);
    }

    static double lower_edge(std::size_t bucket)
    {
        const Bits bits = static_cast<Bits>(bucket) << shift;
        Real power = 0;
        std::memcpy(&power, &bits, sizeof bits);
        return power;
    }
};

template <class Real>
SPARSEFFT_VECTORISED void fill(Real* levels, std::size_t count, Real level)
{
#pragma omp simd
    for (std::size_t index = 0; index < count; ++index) {
        levels[index] = level;
    }
}

// Replaces each knot by the extreme of those within `reach`, doubling the range each
// pass.
template <class Pick>
FloorCurve running_extreme(FloorCurve curve, std::size_t reach, Pick pick)
{
    for (std::size_t covered = 0; covered < reach;) {
        const std::size_t step = std::min(covered + 1, reach - covered);
        const FloorCurve last = curve;
        for (std::size_t knot = 0; knot < floor_knots; ++knot) {
            curve[knot] = pick(last[knot],
                               pick(last[(knot + step) % floor_knots],
                                    last[(knot + floor_knots - step) % floor_knots]));
        }
        covered += step;
    }
    return curve;
}

} // namespace

template <class Real>
NoiseFloor<Real>::NoiseFloor(std::size_t channels, const Thresholds& thresholds)
    : d_thresholds(thresholds),
      d_value_count(channels / thresholds.floor_stride),
      d_buckets(d_value_count + 2 * thresholds.floor_reach),
      d_histogram(Buckets<Real>::count)
{
}

template <class Real>
FloorCurve NoiseFloor<Real>::measure(const Real* power)
{
    const std::size_t reach = d_thresholds.floor_reach;
    const std::size_t width = 2 * reach + 1;
    std::uint16_t* const buckets = d_buckets.data();
    std::uint32_t* const histogram = d_histogram.data();
    for (std::size_t index = 0; index < d_value_count; ++index) {
        buckets[reach + index] =
            Buckets<Real>::of(power[index * d_thresholds.floor_stride]);
    }
    std::copy_n(buckets + d_value_count, reach, buckets);
    std::copy_n(buckets + reach, reach, buckets + reach + d_value_count);

    // The window starts at `first`, and `below` of its values lie under bucket `median`.
    std::size_t first = 0;
    std::size_t median = buckets[0];
    std::size_t below = 0;
    for (std::size_t index = 0; index < width; ++index) {
        ++histogram[buckets[index]];
        below += static_cast<std::size_t>(buckets[index] < median);
    }

    FloorCurve floor;
    for (std::size_t knot = 0; knot < floor_knots; ++knot) {
        for (; first < knot * d_value_count / floor_knots; ++first) {
            const std::size_t leaving = buckets[first];
            const std::size_t entering = buckets[first + width];
            --histogram[leaving];
            ++histogram[entering];
            below += static_cast<std::size_t>(entering < median) -
                     static_cast<std::size_t>(leaving < median);
        }
        while (below > reach) {
            below -= histogram[--median];
        }
        while (below + histogram[median] <= reach) {
            below += histogram[median++];
        }
        const double share =
            (static_cast<double>(reach - below) + 0.5) / histogram[median];
        const double level = (1 - share) * Buckets<Real>::lower_edge(median) +
                             share * Buckets<Real>::lower_edge(median + 1);
        floor[knot] = median == 0 ? 0 : level * d_thresholds.floor_scale;
    }

    for (std::size_t index = first; index < first + width; ++index) {
        histogram[buckets[index]] = 0;
    }
    return floor;
}

template <class Real>
void spread(const FloorCurve& curve, std::size_t channels, Real* levels)
{
    for (std::size_t knot = 0; knot < floor_knots; ++knot) {
        const std::size_t first = knot * channels / floor_knots;
        const std::size_t end = (knot + 1) * channels / floor_knots;
        const double level = std::max(curve[knot], curve[(knot + 1) % floor_knots]);
        fill(levels + first, end - first, static_cast<Real>(level));
    }
}

FloorCurve baseline_of(const FloorCurve& floor)
{
    // Anything wider cannot be told from a receiver's filter.
    constexpr std::size_t reach = floor_knots * 2 / 10 + 1;
    const FloorCurve eroded =
        running_extreme(floor, reach, [](double a, double b) { return std::min(a, b); });
    return running_extreme(
        eroded, reach, [](double a, double b) { return std::max(a, b); });
}

template class NoiseFloor<float>;
template class NoiseFloor<double>;
template void spread(const FloorCurve&, std::size_t, float*);
template void spread(const FloorCurve&, std::size_t, double*);

} // namespace gr::sparsefft::cpu
