// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/wide_bands.h"

#include "cpu/narrow_bands.h"
#include "cpu/noise_floor.h"

#include <algorithm>

namespace gr::sparsefft::cpu {
namespace {

// 6 dB. In real captures, receivers' noise stood under 2 dB above the baseline.
constexpr double wide_contrast = 4;
// Between the noise and the weakest such signal.
constexpr double edge_contrast = 2.5;
// The median finds an edge to within half of its window.
constexpr Channel edge_knots = floor_knots / 16;
// A weak burst shows in only some of its blocks of channels.
constexpr Channel burst_gap_channels = 100;

template <class Real>
class WideBands
{
public:
    WideBands(const FloorCurve& floor, Spectrum<Real>& spectrum)
        : d_floor(floor), d_baseline(baseline_of(floor)), d_spectrum(spectrum)
    {
    }

    void add_to(std::vector<ChannelRange>& ranges)
    {
        // The baseline touches the floor at its lowest knot, so no run crosses that one.
        const Channel origin =
            std::min_element(d_floor.begin(), d_floor.end()) - d_floor.begin();
        const Channel end = origin + static_cast<Channel>(floor_knots);
        for (Channel knot = origin; knot < end; ++knot) {
            const Channel first = knot;
            while (knot < end && is_raised(knot)) {
                ++knot;
            }
            if (knot > first) {
                const Channel middle = (channel_at(first) + channel_at(knot - 1)) / 2;
                const ChannelRange range{
                    edge(middle, channel_at(first - edge_knots), -1),
                    edge(middle, channel_at(knot - 1 + edge_knots), 1)
                };
                // Between two strong lines, their sidelobes alone can raise the median.
                if (range.width() > channel_at(edge_knots / 2)) {
                    ranges.push_back(range);
                }
            }
        }
        for (const ChannelRange& range : ranges) {
            for (Channel channel = range.first; channel <= range.last; ++channel) {
                Real& floor = d_spectrum.floor[wrapped(channel, d_spectrum.size)];
                floor = std::min(floor, static_cast<Real>(baseline_at(channel)));
            }
        }
    }

private:
    Channel channel_at(Channel knot) const
    {
        return knot * static_cast<Channel>(d_spectrum.size) /
               static_cast<Channel>(floor_knots);
    }

    double baseline_at(Channel channel) const
    {
        return d_baseline[wrapped(channel, d_spectrum.size) * floor_knots /
                          d_spectrum.size];
    }

    // What would be here without a wide signal. A strong line's sidelobes are none.
    double noise_at(Channel channel) const
    {
        const std::size_t index = wrapped(channel, d_spectrum.size);
        return baseline_at(channel) +
               (d_spectrum.background[index] - d_spectrum.floor[index]);
    }

    bool is_raised(Channel knot) const
    {
        const std::size_t index = wrapped(knot, floor_knots);
        return d_floor[index] > wide_contrast * d_baseline[index] &&
               d_floor[index] > wide_contrast * noise_at(channel_at(knot));
    }

    // The channel, from `from` to `limit`, that best parts raised channels from the rest.
    Channel edge(Channel from, Channel limit, Channel step) const
    {
        Channel best = from;
        double lead = 0;
        for (Channel channel = from; (limit - channel) * step >= 0; channel += step) {
            const double level = edge_contrast * noise_at(channel);
            // The cap keeps one strong, narrow neighbour from pulling the edge to itself.
            lead +=
                level > 0 ? std::min(d_spectrum.power_at(channel) / level, 3.0) - 1 : -1;
            if (lead > 0) {
                lead = 0;
                best = channel;
            }
        }
        return best;
    }

    const FloorCurve& d_floor;
    FloorCurve d_baseline;
    Spectrum<Real>& d_spectrum;
};

template <class Real>
void add_wide_bursts(const std::vector<Real>& powers, std::vector<ChannelRange>& ranges)
{
    const std::size_t before = ranges.size();
    for (Channel channel = 0; channel < static_cast<Channel>(powers.size()); ++channel) {
        if (powers[static_cast<std::size_t>(channel)] == 0) {
            continue;
        }
        if (ranges.size() == before ||
            channel - ranges.back().last > burst_gap_channels) {
            ranges.push_back({ channel, channel });
        }
        ranges.back().last = channel;
    }
}

} // namespace

template <class Real>
void find_wide_bands(const FloorCurve& floor,
                     const Bursts<Real>* bursts,
                     Spectrum<Real>& spectrum,
                     std::vector<ChannelRange>& ranges)
{
    ranges.clear();
    const auto [lowest, highest] = std::minmax_element(floor.begin(), floor.end());
    if (*highest > wide_contrast * *lowest) {
        WideBands<Real>(floor, spectrum).add_to(ranges);
    }

    if (bursts != nullptr) {
        add_wide_bursts(bursts->wide, ranges);
    }

    for (ChannelRange& range : ranges) {
        const auto first = static_cast<Channel>(wrapped(range.first, spectrum.size));
        range = { first, first + range.width() - 1 };
    }
    std::sort(ranges.begin(), ranges.end(), [](ChannelRange one, ChannelRange other) {
        return one.first < other.first;
    });
    join_across_gaps(ranges, spectrum.size);
}

template void find_wide_bands(const FloorCurve&,
                              const Bursts<float>*,
                              Spectrum<float>&,
                              std::vector<ChannelRange>&);
template void find_wide_bands(const FloorCurve&,
                              const Bursts<double>*,
                              Spectrum<double>&,
                              std::vector<ChannelRange>&);

} // namespace gr::sparsefft::cpu
