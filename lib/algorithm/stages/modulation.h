// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/line.h"
#include "algorithm/stages/groups.h"
#include "algorithm/stages/team.h"

#include <cmath>

// A carrier that fades or wanders leaves a residual under its line. That is the line's
// modulation and no second signal, so it goes out of the spectrum with the line.
namespace gr::sparsefft {

// With several frames, the residual is far narrower than a channel and so has the line's
// own lobe. `power` is the line's in its nearest channel, and `left` the residual's.
// Returns the share that it adds to the line's power, which is 0 for any other residual.
template <class Real, class Team>
SPARSEFFT_LONG_STAGE double take_modulation(const Team& team,
                                            const Plan& plan,
                                            const Spectrum<Real>& spectrum,
                                            const Line& line,
                                            double power,
                                            double left)
{
    // The residual may lie this far from the line, in channels.
    constexpr double leeway = 0.25;
    // In standard deviations of a channel's mean power.
    constexpr double noise_margin = 3;

    const double scatter =
        noise_margin / std::sqrt(static_cast<double>(plan.frame_count));
    const Channel home = nearest_channel(line.position);
    const double background = spectrum.background_at(home);
    const double share = (left - background) / power;
    if (left < background * (1 + scatter) || share > 1) {
        return 0;
    }

    // The most that it can put into a channel. A sweep thins it out.
    const double half_sweep = line.half_sweep(plan.bins_per_channel());
    const double top = share * line.amplitude.power() *
                       lesser(1.0, window::lobe_channels / (4 * half_sweep));
    const auto most_in = [&](Channel channel) {
        const double distance =
            std::abs(static_cast<double>(channel) - line.position) - half_sweep - leeway;
        return top * squared(plan.window.gain_in(0, greater(distance, 0.0)));
    };
    const ChannelRange passed{ nearest_channel(line.position - half_sweep),
                               nearest_channel(line.position + half_sweep) };
    SPARSEFFT_ROLLED
    for (Channel step = 1; step <= 2; ++step) {
        const auto exceeds = [&](Channel channel) {
            return spectrum.power_at(channel) >
                   (spectrum.background_at(channel) + most_in(channel)) * (1 + scatter);
        };
        if (exceeds(passed.first - step) || exceeds(passed.last + step)) {
            return 0;
        }
    }
    const ChannelRange lobe = passed.widened(window::reach);
    for_each(team, lesser(lobe.count(), spectrum.size), [&](std::size_t step) {
        const std::size_t index = wrapped(lobe.at(step), spectrum.size);
        const Real rest = spectrum.power[index] -
                          static_cast<Real>(most_in(lobe.at(step)) * (1 + scatter));
        spectrum.power[index] =
            greater(rest, lesser(spectrum.power[index], spectrum.background[index]));
    });
    return share;
}

// In a dense plan, the residual is a hump that ends within some bins of the line. For one
// member. `power` is the line's squared amplitude.
template <class Real>
SPARSEFFT_LONG_STAGE double take_dense_modulation(const FrameWindow& window,
                                                  const Spectrum<Real>& spectrum,
                                                  ChannelRange bounds,
                                                  Channel home,
                                                  double power)
{
    // A lobe, around as many bins as the steadiness gate of the other plans looks at.
    constexpr Channel furthest = gate::segments / 2 + window::reach;

    ChannelRange hump = ChannelRange{ home, home }.widened(window::reach - 1);
    const auto is_raised = [&](Channel bin, Channel side) {
        return spectrum.power_at(bin + side) + spectrum.power_at(bin + 2 * side) >
               2 * gate::noise_margin * spectrum.background_at(bin);
    };
    const ChannelRange limits =
        ChannelRange{ home, home }.widened(furthest).within(bounds);
    while (hump.first > limits.first && is_raised(hump.first, -1)) {
        --hump.first;
    }
    while (hump.last < limits.last && is_raised(hump.last, 1)) {
        ++hump.last;
    }
    double excess = 0;
    for (Channel bin = hump.first; bin <= hump.last; ++bin) {
        excess += spectrum.power_at(bin) - spectrum.background_at(bin);
    }
    if (excess < static_cast<double>(hump.width()) * spectrum.background_at(home) ||
        is_raised(hump.first, -1) || is_raised(hump.last, 1)) {
        return 0;
    }
    for (Channel bin = hump.first; bin <= hump.last; ++bin) {
        const std::size_t index = wrapped(bin, spectrum.size);
        spectrum.power[index] = lesser(spectrum.power[index], spectrum.background[index]);
    }
    return excess / (window.noise_bandwidth * power);
}

} // namespace gr::sparsefft
