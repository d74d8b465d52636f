// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/cost.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace gr::sparsefft {
namespace {

// All in nanoseconds, fitted to benchmarks/engine.py on an AMD Zen 5 core.

// An FFT's time for each point, from 2^9 points up. It climbs as the transform outgrows
// each cache.
constexpr int smallest_log2 = 9;
using PointTimes = std::array<double, 12>;
constexpr PointTimes library_point_ns{ 0.8, 1.1, 1.2, 1.6, 2.0, 2.2,
                                       2.6, 2.9, 3.5, 4.7, 10,  15 };
// Of the CPU's own, for float32 and a power of two. It windows and squares too.
constexpr PointTimes lane_point_ns{ 0.7, 0.7, 0.7, 0.8, 0.8, 0.9,
                                    1.0, 1.1, 1.2, 1.3, 1.8, 2.6 };
// For a length with a prime factor that FFTW has no codelet for.
constexpr double awkward_length_penalty = 4;

// Windowing and squaring a sample around a library's FFT.
constexpr double sample_ns = 0.7;
// Writing a channel of a frame, once all frames together outgrow the caches.
constexpr double spilled_channel_ns = 0.6;
constexpr std::size_t cached_channels = std::size_t{ 1 } << 20U;
// The floor, the CFAR test and the bands. A dense plan takes its bins four at a time.
constexpr double channel_ns = 4;
constexpr double dense_bin_ns = 1.2;
constexpr double dense_line_ns = 300;
constexpr double line_frame_ns = 22;
// Lines this many channels apart on average disturb each other, and take twice as long.
constexpr double crowded_channels = 12;
// How many of the widest searches a line takes, the narrow ones counted in.
constexpr double searches_per_line = 0.03;

bool is_smooth(std::size_t size)
{
    for (const std::size_t prime : { 2U, 3U, 5U, 7U, 11U, 13U }) {
        while (size % prime == 0) {
            size /= prime;
        }
    }
    return size == 1;
}

double looked_up(const PointTimes& point_ns, std::size_t size)
{
    const auto points = static_cast<double>(size);
    const long row = std::clamp(std::lround(std::log2(points)) - smallest_log2,
                                0L,
                                static_cast<long>(point_ns.size()) - 1);
    return points * point_ns[static_cast<std::size_t>(row)];
}

double fft_ns(std::size_t size)
{
    return looked_up(library_point_ns, size) *
           (is_smooth(size) ? 1 : awkward_length_penalty);
}

double frame_ns(const Plan& plan)
{
    const std::size_t size = plan.frame_size;
    if (!plan.double_precision && (size & (size - 1)) == 0) {
        return looked_up(lane_point_ns, size);
    }
    return (fft_ns(size) + static_cast<double>(size) * sample_ns) *
           (plan.real_input() ? 0.6 : 1);
}

double fit_ns(const Plan& plan)
{
    return plan.algorithm == Algorithm::dense
               ? dense_line_ns
               : static_cast<double>(plan.frame_count) * line_frame_ns;
}

} // namespace

double expected_seconds(const Plan& plan)
{
    const auto channels = static_cast<double>(plan.frame_size);
    const auto lines = static_cast<double>(plan.sparsity);
    const bool is_dense = plan.algorithm == Algorithm::dense;
    const double line_ns =
        fit_ns(plan) * std::min(4.0, 1 + crowded_channels * lines / channels) +
        (is_dense ? 0 : searches_per_line * fft_ns(plan.widest_search()));
    const bool spills = !is_dense && plan.frame_count * plan.columns() > cached_channels;
    return 1e-9 * (static_cast<double>(plan.frame_count) *
                       (frame_ns(plan) + (spills ? channels * spilled_channel_ns : 0)) +
                   channels * (is_dense ? dense_bin_ns : channel_ns) + lines * line_ns);
}

std::size_t workspace_bytes(const Plan& plan)
{
    // The channels of every frame, and a few arrays of one frame's size.
    const std::size_t real_bytes = plan.double_precision ? sizeof(double) : sizeof(float);
    return (2 * plan.frame_count + 6) * plan.frame_size * real_bytes;
}

} // namespace gr::sparsefft
