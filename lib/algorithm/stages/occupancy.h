// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/line.h"
#include "algorithm/stages/cusum.h"
#include "algorithm/window.h"

#include <cmath>

namespace gr::sparsefft {

// Where a signal lies in frequency. All but the power is in channels.
struct Occupancy {
    // Above the noise, as a line's squared amplitude would be. If not above 0, the rest
    // is not set.
    double power;
    double centre;
    // What holds 99% of the power, less the window's own width.
    double width;
    double centre_error;
    double width_error;
    // The power's variance over frequency, less the window's, and its standard error.
    double variance;
    double variance_error;
};

// The 99% width over the standard deviation: 3.4 for a flat spectrum, 5.2 for a Gaussian.
inline constexpr double width_per_deviation = 4;

// How many independent values make up a signal's power in one frame. At least 1.
template <class Team, class Excess>
SPARSEFFT_LONG_STAGE double signal_shape(const Team& team,
                                         const FrameWindow& window,
                                         ChannelRange range,
                                         Excess excess)
{
    const Sums<2> sums = sum_over(team, range, [&](Channel channel) {
        const double value = excess(channel);
        return Sums<2>{ value, value * value };
    });
    return sums[0] > 0
               ? greater(1.0, squared(sums[0]) / (sums[1] * window.correlation_channels))
               : 1;
}

// From a mean over `frames`: excess(channel) above noise(channel). A wide signal's edges
// are quantiles of its power. A narrow one shows mostly the window, so its centroid and
// its variance say more. Each counts by the window's share of the whole variance.
template <class Team, class Excess, class Noise>
SPARSEFFT_LONG_STAGE Occupancy measure_occupancy(const Team& team,
                                                 const FrameWindow& window,
                                                 ChannelRange range,
                                                 double frames,
                                                 Excess excess,
                                                 Noise noise)
{
    constexpr double edge_share = 0.005;

    const double middle = static_cast<double>(range.first + range.last) / 2;
    // Noise would put a weak signal's edges anywhere, so only its core counts for them.
    const double doubt = 2 / std::sqrt(frames);
    const auto core = [&](Channel channel) {
        return greater(excess(channel) - doubt * noise(channel), 0.0);
    };
    const Sums<4> moments = sum_over(team, range, [&](Channel channel) {
        const double value = excess(channel);
        const double offset = static_cast<double>(channel) - middle;
        return Sums<4>{ value, value * offset, value * offset * offset, core(channel) };
    });
    const double total = moments[0];
    if (!(total > 0)) {
        return {};
    }
    const auto span = static_cast<double>(range.width());
    const double centroid = middle + clamped(moments[1] / total, -span / 2, span / 2);
    const double variance = clamped(moments[2] / total - squared(centroid - middle),
                                    window.lobe_variance,
                                    greater(window.lobe_variance, span * span / 4));
    const double window_share = window.lobe_variance / variance;

    const double outside = edge_share * moments[3];
    const auto steps_in = [&](Channel edge, Channel side) {
        return outside > 0
                   ? first_crossing(team,
                                    range.count(),
                                    outside,
                                    [&](std::size_t step) {
                                        return core(edge +
                                                    side * static_cast<Channel>(step));
                                    })
                   : 0;
    };
    const double low_steps = steps_in(range.first, 1);
    const double high_steps = steps_in(range.last, -1);
    const double between = greater(0.0, span - low_steps - high_steps);
    const double edge_width =
        std::sqrt(greater(0.0, squared(between) - squared(window.line_width)));
    const double edge_centre = middle + (low_steps - high_steps) / 2;

    // By propagation. A narrow signal's own fluctuation moves all its channels alike.
    const double edge_reach = 1 + between / 50;
    // A sample of a wide range's channels is enough.
    const Channel stride = 1 + range.width() / 128;
    const double to_share = 1 / total;
    const double per_channel =
        static_cast<double>(stride) * window.correlation_channels / frames;
    const double per_edge_channel = static_cast<double>(stride) / (4 * edge_reach);
    const Sums<4> errors =
        sum_over(team, { 0, (range.width() - 1) / stride }, [&](Channel step) {
            const Channel channel = range.first + step * stride;
            const double signal = greater<double>(excess(channel), 0) * to_share;
            const double scatter =
                per_channel * (squared(signal + noise(channel) * to_share) -
                               window_share * signal * signal);
            const double square = squared(static_cast<double>(channel) - centroid);
            const double beyond =
                std::abs(static_cast<double>(channel) - edge_centre) - between / 2;
            const bool is_at_edge = std::abs(beyond) <= edge_reach;
            return Sums<4>{ scatter * square,
                            scatter * squared(square - variance),
                            beyond > -static_cast<double>(stride) / 2 ? scatter : 0,
                            is_at_edge ? signal * per_edge_channel : 0 };
        });
    // Of each edge: the error of the power beyond it, over the density there.
    const double edge_error = lesser(
        std::sqrt(errors[2] / 2) / greater(errors[3], edge_share / (4 * edge_reach)),
        span / 4);

    Occupancy result{};
    result.power = total / window.noise_bandwidth;
    result.variance = variance - window.lobe_variance;
    result.variance_error = std::sqrt(errors[1]);
    const double moment_width = width_per_deviation * std::sqrt(result.variance);
    const double moment_error =
        width_per_deviation * std::sqrt(result.variance + result.variance_error) -
        moment_width;
    const auto blend = [=](double narrow, double wide) {
        return window_share * narrow + (1 - window_share) * wide;
    };
    result.centre = blend(centroid, edge_centre);
    result.width = blend(moment_width, edge_width);
    result.centre_error = blend(std::sqrt(errors[0]), edge_error / std::sqrt(2.0));
    // How much of the window's width remains depends on the edges' shape, by a channel.
    result.width_error = blend(moment_error, std::sqrt(2 * squared(edge_error) + 1));
    return result;
}

} // namespace gr::sparsefft
