// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/noise_floor.h"

#include "algorithm/stages/floor_median.h"
#include "algorithm/stages/valleys.h"
#include "core/vector_code.h"

#include <algorithm>
#include <array>
#include <type_traits>

namespace gr::sparsefft::cpu {
namespace {

template <class Real>
void average_runs(const Real* power,
                  std::size_t channels,
                  std::size_t runs,
                  double* means)
{
    vectorised([=] {
        // The usual case with 48 frames, in which a loop for each run would take longest.
        if (channels == 2 * runs) {
            for (std::size_t run = 0; run < runs; ++run) {
                means[run] = (power[2 * run] + power[2 * run + 1]) / 2;
            }
            return;
        }
        for (std::size_t run = 0, first = 0; run < runs; ++run) {
            const std::size_t end = run_start(run + 1, runs, channels);
            Real total = 0;
            for (std::size_t index = first; index < end; ++index) {
                total += power[index];
            }
            means[run] = total / static_cast<Real>(end - first);
            first = end;
        }
    });
}

} // namespace

template <class Real>
NoiseFloor<Real>::NoiseFloor(std::size_t channels, const Thresholds& thresholds)
    : d_thresholds(thresholds),
      d_channels(channels),
      d_value_count(channels / thresholds.floor_stride),
      d_buckets(d_value_count + 2 * thresholds.floor_reach),
      d_histogram(Buckets<Real>::count)
{
}

template <class Real>
void NoiseFloor<Real>::set_buckets(const Real* power)
{
    const std::size_t reach = d_thresholds.floor_reach;
    std::uint16_t* const buckets = d_buckets.data();
    const auto take_every = [=, count = d_value_count](auto stride) {
        vectorised([=] {
            for (std::size_t index = 0; index < count; ++index) {
                buckets[reach + index] = Buckets<Real>::of(power[index * stride]);
            }
        });
    };
    // Only a constant stride vectorises, and short spectra have these.
    if (d_thresholds.floor_stride == 1) {
        take_every(std::integral_constant<std::size_t, 1>());
    } else if (d_thresholds.floor_stride == 3) {
        take_every(std::integral_constant<std::size_t, 3>());
    } else {
        take_every(d_thresholds.floor_stride);
    }
    std::copy_n(buckets + d_value_count, reach, buckets);
    std::copy_n(buckets + reach, reach, buckets + reach + d_value_count);
}

template <class Real>
void NoiseFloor<Real>::find_medians(Medians& medians)
{
    const auto reach = static_cast<unsigned>(d_thresholds.floor_reach);
    const std::size_t width = 2 * reach + 1;
    const std::size_t count = d_value_count;
    const std::uint16_t* const buckets = d_buckets.data();
    std::uint32_t* const histogram = d_histogram.data();

    // The window starts at `first`, and `below` of its values lie under bucket `median`.
    const std::uint16_t* first = buckets;
    std::size_t median = buckets[0];
    unsigned below = 0;
    for (std::size_t index = 0; index < width; ++index) {
        ++histogram[buckets[index]];
        below += static_cast<unsigned>(buckets[index] < median);
    }
    for (std::size_t knot = 0; knot < floor_knots; ++knot) {
        for (const auto* end = buckets + knot_start(knot, count); first != end; ++first) {
            const std::size_t leaving = first[0];
            const std::size_t entering = first[width];
            --histogram[leaving];
            ++histogram[entering];
            below += static_cast<unsigned>(entering < median);
            below -= static_cast<unsigned>(leaving < median);
        }
        while (below > reach) {
            below -= histogram[--median];
        }
        while (below + histogram[median] <= reach) {
            below += histogram[median++];
        }
        medians.bucket[knot] = static_cast<int>(median);
        medians.below[knot] = static_cast<int>(below);
        medians.within[knot] = static_cast<int>(histogram[median]);
    }
    for (std::size_t index = 0; index < width; ++index) {
        histogram[first[index]] = 0;
    }
}

template <class Real>
FloorCurve NoiseFloor<Real>::measure(const Real* power)
{
    set_buckets(power);
    Medians medians;
    find_medians(medians);
    std::array<double, most_valley_runs> run_powers;
    average_runs(power, d_channels, d_thresholds.valley_runs, run_powers.data());

    FloorCurve floor;
    vectorised([&] {
        SPARSEFFT_INDEPENDENT
        for (std::size_t knot = 0; knot < floor_knots; ++knot) {
            floor[knot] = Buckets<Real>::floor_level(d_thresholds,
                                                     medians.bucket[knot],
                                                     medians.below[knot],
                                                     medians.within[knot]);
        }
        ScratchCurves scratch;
        lower_to_valleys(Solo{}, floor, d_thresholds, run_powers.data(), scratch);
    });
    return floor;
}

template class NoiseFloor<float>;
template class NoiseFloor<double>;
} // namespace gr::sparsefft::cpu
