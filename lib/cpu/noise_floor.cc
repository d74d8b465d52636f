// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/noise_floor.h"

#include "algorithm/stages/floor_median.h"
#include "algorithm/stages/valleys.h"
#include "core/vector_code.h"

#include <algorithm>
#include <array>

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
        for (; first < knot_start(knot, d_value_count); ++first) {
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
        floor[knot] =
            Buckets<Real>::floor_level(d_thresholds, median, below, histogram[median]);
    }

    for (std::size_t index = first; index < first + width; ++index) {
        histogram[buckets[index]] = 0;
    }
    std::array<double, most_valley_runs> run_powers;
    average_runs(power, d_channels, d_thresholds.valley_runs, run_powers.data());
    ScratchCurves scratch;
    lower_to_valleys(Solo{}, floor, d_thresholds, run_powers.data(), scratch);
    return floor;
}

template class NoiseFloor<float>;
template class NoiseFloor<double>;
} // namespace gr::sparsefft::cpu
