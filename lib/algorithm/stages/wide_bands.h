// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/stages/band_scratch.h"
#include "algorithm/stages/joining.h"
#include "algorithm/stages/morphology.h"
#include "algorithm/thresholds.h"

#include <limits>

namespace gr::sparsefft {

// Finds the signals that are wide enough to have become the local floor, and wide bursts.
// Where the floor was a signal, it lowers the spectrum's floor to the noise underneath.
template <class Real, class Team>
class WideBands
{
public:
    SPARSEFFT_STAGE
    WideBands(const Team& team,
              const FloorCurve& floor,
              const Spectrum<Real>& spectrum,
              const Real* bursts,
              const BandScratch<Real>& scratch)
        : d_team(team),
          d_floor(floor),
          d_baseline((*scratch.curves)[0]),
          d_scratch((*scratch.curves)[1]),
          d_spectrum(spectrum),
          d_bursts(bursts),
          d_ranges{ scratch.wide_ranges, 0 },
          d_knots_per_channel(floor_knots / static_cast<double>(spectrum.size))
    {
    }

    // Ranges that rise and do not overlap.
    SPARSEFFT_STAGE List<ChannelRange> find()
    {
        const double lowest = extreme_of(d_team, d_floor, Least{});
        if (extreme_of(d_team, d_floor, Greatest{}) > wide_contrast * lowest) {
            set_baseline();
            add_plateaus(lowest);
            lower_floor();
        }
        if (d_bursts != nullptr) {
            add_bursts();
        }
        d_ranges.size = lead(d_team, [this] {
            for (ChannelRange& range : d_ranges) {
                const auto first =
                    static_cast<Channel>(wrapped(range.first, d_spectrum.size));
                range = { first, first + range.width() - 1 };
            }
            d_ranges.sort([](ChannelRange one, ChannelRange other) {
                return one.first < other.first;
            });
            join_across_gaps(d_ranges, d_spectrum.size);
            return d_ranges.size;
        });
        return d_ranges;
    }

private:
    SPARSEFFT_STAGE void set_baseline()
    {
        // 40% of the rate in all. Anything wider cannot be told from a receiver's filter.
        constexpr std::size_t reach = floor_knots * 2 / 10 + 1;
        for_each(d_team, floor_knots, [this](std::size_t knot) {
            d_baseline[knot] = d_floor[knot];
        });
        morphological_opening(d_team, d_baseline, reach, d_scratch);
    }

    // The baseline touches the floor at its lowest knot, so no run crosses that one.
    SPARSEFFT_STAGE void add_plateaus(double lowest_level)
    {
        // The median finds an edge to within half of its window.
        constexpr Channel edge_knots = floor_knots / 16;

        const auto lowest_knot =
            static_cast<Channel>(find_first(d_team, floor_knots, [&](std::size_t knot) {
                return d_floor[knot] <= lowest_level;
            }));
        const Channel end = lowest_knot + static_cast<Channel>(floor_knots);
        const auto next_that_is = [&](bool raised, Channel from) {
            return from + static_cast<Channel>(find_first(
                              d_team,
                              static_cast<std::size_t>(end - from),
                              [&](std::size_t step) {
                                  return is_raised(from + static_cast<Channel>(step)) ==
                                         raised;
                              }));
        };
        for (Channel first = next_that_is(true, lowest_knot); first < end;) {
            const Channel last = next_that_is(false, first) - 1;
            const Channel middle = (channel_at(first) + channel_at(last)) / 2;
            const Channel low = lesser(middle, channel_at(first + edge_knots));
            const Channel high = greater(middle, channel_at(last - edge_knots));
            const ChannelRange range{ edge(low, channel_at(first - edge_knots), -1),
                                      edge(high, channel_at(last + edge_knots), 1) };
            // Between two strong lines, their sidelobes alone can raise the median.
            if (range.width() > channel_at(edge_knots / 2)) {
                store(d_team, d_ranges[d_ranges.size++], range);
            }
            first = next_that_is(true, last + 1);
        }
    }

    SPARSEFFT_STAGE void lower_floor()
    {
        for (const ChannelRange range : d_ranges) {
            for_each(
                d_team, lesser(range.count(), d_spectrum.size), [&](std::size_t step) {
                    Real& floor =
                        d_spectrum.floor[wrapped(range.at(step), d_spectrum.size)];
                    floor = lesser(floor, static_cast<Real>(baseline_at(range.at(step))));
                });
        }
    }

    // The nth burst with a gap before it starts the range that the nth with a gap after
    // it ends.
    SPARSEFFT_STAGE void add_bursts()
    {
        const auto size = static_cast<Channel>(d_spectrum.size);
        std::size_t count = 1;
        SPARSEFFT_ROLLED
        for (Channel side = -1; side <= 1 && count > 0; side += 2) {
            const auto is_edge = [&](std::size_t index) {
                bool has_gap = d_bursts[index] > 0;
                for (Channel step = 1; has_gap && step <= burst_gap_channels; ++step) {
                    const Channel other = static_cast<Channel>(index) + side * step;
                    has_gap = other < 0 || other >= size || d_bursts[other] == 0;
                }
                return has_gap;
            };
            count = select(d_team,
                           d_spectrum.size,
                           is_edge,
                           [&](std::size_t nth, std::size_t index) {
                               ChannelRange& range = d_ranges[d_ranges.size + nth];
                               (side < 0 ? range.first : range.last) =
                                   static_cast<Channel>(index);
                           });
        }
        d_ranges.size += count;
    }

    SPARSEFFT_STAGE Channel channel_at(Channel knot) const
    {
        return knot * static_cast<Channel>(d_spectrum.size) /
               static_cast<Channel>(floor_knots);
    }

    SPARSEFFT_STAGE double baseline_at(Channel channel) const
    {
        // The nudge keeps a channel that is on a knot from rounding down.
        const auto index = static_cast<Channel>(wrapped(channel, d_spectrum.size));
        const auto knot = static_cast<Channel>((static_cast<double>(index) + 1e-3) *
                                               d_knots_per_channel);
        return d_baseline[static_cast<std::size_t>(knot)];
    }

    // What would be here without a wide signal. A strong line's sidelobes are none.
    SPARSEFFT_STAGE double noise_at(Channel channel) const
    {
        const std::size_t index = wrapped(channel, d_spectrum.size);
        return baseline_at(channel) +
               (d_spectrum.background[index] - d_spectrum.floor[index]);
    }

    SPARSEFFT_STAGE bool is_raised(Channel knot) const
    {
        const std::size_t index = wrapped(knot, floor_knots);
        return d_floor[index] >
               wide_contrast * greater(d_baseline[index], noise_at(channel_at(knot)));
    }

    // The channel, from `from` to `limit`, that best parts raised channels from the rest.
    SPARSEFFT_VECTOR_STAGE Channel edge(Channel from, Channel limit, Channel step) const
    {
        return vectorised([=]() -> Channel {
            // Between the noise and the weakest such signal.
            constexpr double edge_contrast = 2.5;

            struct Top {
                double gain;
                Channel steps;
            };
            // Each member sums a slice, and finds where that sum is greatest.
            const Channel count = greater(Channel{ 0 }, (limit - from) * step + 1);
            const auto slice_start = [&](std::size_t rank) {
                return static_cast<Channel>(rank) * count /
                       static_cast<Channel>(d_team.size());
            };
            const Channel end = slice_start(d_team.rank() + 1);
            Top top{ std::numeric_limits<double>::lowest(), 0 };
            double gain = 0;
            for (Channel steps = slice_start(d_team.rank()); steps < end; ++steps) {
                const Channel channel = from + steps * step;
                const double level = edge_contrast * noise_at(channel);
                // The cap keeps one strong, narrow neighbour from pulling the edge to
                // itself.
                gain += level > 0 ? lesser(d_spectrum.power_at(channel) / level, 3.0) - 1
                                  : -1;
                top = gain > top.gain ? Top{ gain, steps } : top;
            }
            top.gain += d_team.sum_before(gain);
            top = d_team.reduce(top, [](Top one, Top other) {
                return other.gain > one.gain ||
                               (other.gain == one.gain && other.steps < one.steps)
                           ? other
                           : one;
            });
            return from + (top.gain > 0 ? top.steps * step : 0);
        });
    }

    const Team& d_team;
    const FloorCurve& d_floor;
    FloorCurve& d_baseline;
    FloorCurve& d_scratch;
    Spectrum<Real> d_spectrum;
    const Real* d_bursts;
    List<ChannelRange> d_ranges;
    double d_knots_per_channel;
};

} // namespace gr::sparsefft
