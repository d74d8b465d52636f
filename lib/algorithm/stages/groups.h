// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/chirp.h"
#include "algorithm/list.h"
#include "algorithm/plan.h"
#include "algorithm/stages/spectrum.h"
#include "algorithm/stages/team.h"
#include "algorithm/window.h"

// A group is a run of active channels, whose lines are fitted together.
namespace gr::sparsefft {

// A line stays this close to its group, in channels, and so its lobe within the margin.
inline constexpr double line_leeway = 2.4;
inline constexpr Channel group_margin = window::reach + 2;

// A group has room for this many lines in each channel of its range and margins. In a
// dense plan it has room for one in every two.
inline constexpr std::size_t lines_per_channel = 2;

constexpr std::size_t line_room(const Plan& plan, std::size_t channels)
{
    return plan.algorithm == Algorithm::dense ? channels / 2
                                              : channels * lines_per_channel;
}

constexpr std::size_t most_lines(const Plan& plan)
{
    return line_room(plan, plan.frame_size + 2 * group_margin);
}

constexpr std::size_t most_groups(const Plan& plan)
{
    return plan.frame_size / (2 * group_margin) + 1;
}

template <class Team>
SPARSEFFT_STAGE std::size_t channels_in(const Team& team, List<ChannelRange> groups)
{
    return sum(team, groups.size, [=](std::size_t index) {
        return static_cast<unsigned>(groups[index].count());
    });
}

// Where a group keeps its state. Groups with the same `origin` share no memory, and can
// be fitted side by side. One that is fitted alone takes its own, and stays in the cache.
struct GroupPlace {
    ChannelRange range;
    // The first channel of some group, this one or a lower one.
    Channel origin;

    SPARSEFFT_PORTABLE ChannelRange with_margins() const
    {
        return range.widened(group_margin);
    }
    SPARSEFFT_PORTABLE std::size_t offset() const
    {
        return static_cast<std::size_t>(range.first - origin);
    }
    SPARSEFFT_PORTABLE std::size_t index_of(Channel channel, std::size_t channels) const
    {
        return wrapped(channel + group_margin - origin, channels);
    }
    SPARSEFFT_PORTABLE double confined(double position) const
    {
        return clamped(position,
                       static_cast<double>(range.first) - line_leeway,
                       static_cast<double>(range.last) + line_leeway);
    }
    // With both of its ends.
    SPARSEFFT_PORTABLE Chirp confined(Chirp chirp, const Plan& plan) const
    {
        const double position = confined(chirp.position);
        const double room =
            line_leeway + lesser(position - static_cast<double>(range.first),
                                 static_cast<double>(range.last) - position);
        const double most =
            clamped(2 * room * plan.bins_per_channel(), 0.0, plan.max_drift_bins);
        return { position, clamped(chirp.drift_bins, -most, most) };
    }
};

} // namespace gr::sparsefft
