// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/gates.h"
#include "algorithm/list.h"
#include "algorithm/stages/floor_median.h"
#include "algorithm/stages/groups.h"
#include "algorithm/stages/team.h"
#include "algorithm/thresholds.h"

#include <cmath>
#include <limits>

// Constant false-alarm rate (CFAR) detection: a channel is active if its power exceeds a
// fixed multiple of its background, which is the floor plus what strong signals leak.
namespace gr::sparsefft {

// Sums over the frames, and thresholds times a power, must not overflow either.
template <class Real>
SPARSEFFT_PORTABLE bool is_workable(Real power)
{
    return power < std::numeric_limits<Real>::max() / Real{ 1e9 };
}

// What the background holds beyond the floor, everywhere.
template <class Real>
SPARSEFFT_PORTABLE double rounding_level(const Thresholds& thresholds, double strongest)
{
    return greater<double>(strongest * thresholds.rounding,
                           std::numeric_limits<Real>::min());
}

// Adds the sidelobes of strong peaks to the background. No line may be subtracted yet.
// The scratch has room for half of the channels.
template <class Real, class Team>
SPARSEFFT_STAGE void add_leakage(const Team& team,
                                 const FrameWindow& window,
                                 const Spectrum<Real> spectrum,
                                 double lowest_background,
                                 double strongest,
                                 std::uint32_t* peak_scratch)
{
    // Leakage under this share of the background changes no decision.
    constexpr double negligible_share = 0.05;

    const double leaking = negligible_share * lowest_background / window.highest_sidelobe;
    if (strongest < leaking) {
        return;
    }
    const std::size_t peaks = select(
        team,
        spectrum.size,
        [&](std::size_t index) {
            return spectrum.power[index] >= leaking &&
                   spectrum.is_peak(static_cast<Channel>(index));
        },
        [&](std::size_t nth, std::size_t index) {
            peak_scratch[nth] = static_cast<std::uint32_t>(index);
        });

    for (const Channel peak : List<std::uint32_t>{ peak_scratch, peaks }) {
        const double power = spectrum.power_at(peak);
        const std::size_t reach =
            lesser(static_cast<std::size_t>(window.sidelobe_reach(power / leaking)),
                   spectrum.size - 1);
        // One side at a time, since the two can meet.
        SPARSEFFT_ROLLED
        for (Channel side = -1; side <= 1; side += 2) {
            for_each(team, side < 0 ? reach : reach + 1, [&](std::size_t step) {
                const auto distance = static_cast<Channel>(side < 0 ? step + 1 : step);
                spectrum.background[wrapped(peak + side * distance, spectrum.size)] +=
                    static_cast<Real>(
                        power * window.sidelobe_bound(static_cast<double>(distance)));
            });
        }
    }
}

// Active channels this close are one group, since the fit of either could read what the
// other's writes. So neither the groups' order nor their device changes a result.
constexpr Channel group_gap(const Plan& plan)
{
    return 2 * group_margin +
           (plan.algorithm == Algorithm::dense ? gate::prominence_channels : 0);
}

// Finishes groups that were found from channel 0 up. One that crosses 0 Hz comes to start
// below 0, and those that only mirror another are left out.
SPARSEFFT_STAGE void close_circle(const Plan& plan, List<ChannelRange>& groups)
{
    const auto size = static_cast<Channel>(plan.frame_size);
    if (groups.size > 1 &&
        groups[0].first + size <= groups.back().last + group_gap(plan)) {
        groups[0].first = groups.back().first - size;
        --groups.size;
    }
    while (plan.real_input() && groups.size > 0 && 2 * groups.back().first > size) {
        --groups.size;
    }
}

// Whether `power` passes the prominence gate against the `size` values around `channel`.
template <class Real>
SPARSEFFT_STAGE bool
is_prominent(double power, const Real* values, std::size_t size, Channel channel)
{
    // The median is under a level if half of the values are, so nothing is sorted.
    const auto level = static_cast<Real>(power * (1 / gate::prominence));
    const auto median_is_lower = [&](Channel first) {
        return 2 * sum_around<gate::prominence_channels>(
                       values,
                       size,
                       first,
                       [=](Real value) { return static_cast<int>(value < level); }) >=
               gate::prominence_channels;
    };
    return median_is_lower(channel - gate::prominence_channels) &&
           median_is_lower(channel + 1);
}

// Puts the background on a floor that was measured without the lines. Returns whether a
// channel of what they have left is then active.
template <class Real, class Team>
SPARSEFFT_STAGE bool move_to_floor(const Team& team,
                                   const Plan& plan,
                                   const Thresholds& thresholds,
                                   const FloorCurve& curve,
                                   const Spectrum<Real> spectrum)
{
    for_each(team, floor_knots, [&](std::size_t knot) {
        const auto level = static_cast<Real>(level_after(curve, knot));
        const std::size_t end = knot_start(knot + 1, spectrum.size);
        SPARSEFFT_INDEPENDENT
        for (std::size_t index = knot_start(knot, spectrum.size); index < end; ++index) {
            const Real leakage = spectrum.background[index] - spectrum.floor[index];
            spectrum.background[index] =
                level + greater(leakage, std::numeric_limits<Real>::min());
            spectrum.floor[index] = level;
        }
    });
    const auto active = static_cast<Real>(thresholds.active);
    return sum(team, plan.columns(), [=](std::size_t index) {
               return spectrum.power[index] > active * spectrum.background[index] ? 1U
                                                                                  : 0U;
           }) > 0;
}

} // namespace gr::sparsefft
