// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/group_lines.h"

#include "algorithm/gates.h"
#include "algorithm/window.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gr::sparsefft::cpu {
namespace {

// Lines 2 bins apart and 90 dB above the noise take about twenty.
constexpr int most_sweeps = 30;
// A line has settled when it moves by less than this share of what is left around it.
constexpr double settled_share = 3e-3;

// A frequency and an amplitude use up this many frames' worth of freedom.
constexpr double frames_per_line = 1.5;

// Many frames also allow a look between the segments' view and the whole channel.
constexpr std::size_t fine_segments = 48;

// A fit under this share of the background is made of leakage or rounding errors.
constexpr double faintest_line = 0.05;

} // namespace

template <class Real>
GroupLines<Real>::GroupLines(const Plan& plan,
                             GroupResidual<Real>& residual,
                             const Spectrum<Real>& spectrum)
    : d_channels(plan.frame_size),
      d_frames(plan.frame_count),
      d_bins_per_channel(plan.bins_per_channel()),
      d_residual(residual),
      d_spectrum(spectrum),
      d_last_at(plan.frame_size)
{
    d_entries.reserve(plan.frame_size);
    d_by_strength.reserve(plan.frame_size);
}

template <class Real>
void GroupLines<Real>::clear()
{
    for (const Entry& entry : d_entries) {
        d_last_at[wrapped(entry.anchor, d_channels)] = 0;
    }
    d_entries.clear();
}

template <class Real>
template <class Visit>
void GroupLines<Real>::for_each_near(Channel channel, Channel reach, Visit visit) const
{
    for (Channel near = channel - reach; near <= channel + reach; ++near) {
        for (std::uint32_t link = d_last_at[wrapped(near, d_channels)]; link != 0;
             link = d_entries[link - 1].previous) {
            if (!d_entries[link - 1].removed) {
                visit(std::size_t{ link - 1 });
            }
        }
    }
}

template <class Real>
double GroupLines<Real>::bins_between(double position, double other) const
{
    return std::abs(circular_offset(position, other, static_cast<double>(d_channels))) *
           d_bins_per_channel;
}

template <class Real>
int GroupLines<Real>::count_near(double position, double bins) const
{
    int count = 0;
    for_each_near(nearest_channel(position), 2, [&](std::size_t index) {
        count += bins_between(position, d_entries[index].line.position) < bins;
    });
    return count;
}

template <class Real>
bool GroupLines<Real>::has_line_near(double position, double bins) const
{
    return count_near(position, bins) > 0;
}

template <class Real>
void GroupLines<Real>::add(const Line& line)
{
    const Channel anchor = nearest_channel(line.position);
    int neighbours = 0;
    for_each_near(anchor, window::reach, [&](std::size_t) { ++neighbours; });

    std::uint32_t& last = d_last_at[wrapped(anchor, d_channels)];
    d_entries.push_back({ line, anchor, last });
    last = static_cast<std::uint32_t>(d_entries.size());
    d_residual.subtract(line);
    if (neighbours > 0) {
        settle(anchor);
    }
}

template <class Real>
void GroupLines<Real>::remove(std::size_t index)
{
    d_residual.restore(d_entries[index].line);
    d_entries[index].removed = true;
}

template <class Real>
void GroupLines<Real>::truncate(std::size_t count)
{
    if (size() == count) {
        return;
    }
    const Channel first_anchor = d_entries[count].anchor;
    while (size() > count) {
        remove(size() - 1);
        d_last_at[wrapped(d_entries.back().anchor, d_channels)] =
            d_entries.back().previous;
        d_entries.pop_back();
    }
    settle(first_anchor);
}

template <class Real>
double GroupLines<Real>::refit(Line& line)
{
    const Line before = line;
    d_residual.restore(line);
    line = d_residual.fit(line.position);
    d_residual.subtract(line);

    // Amplitudes refer to the first sample. In mid-chunk the two errors are independent.
    const double moved_bins = (line.position - before.position) * d_bins_per_channel;
    const Phasor<double> turn = phasor<double>(moved_bins / 2);
    return std::norm(line.amplitude * std::complex(turn.re, turn.im) - before.amplitude) +
           std::norm(line.amplitude) * power_per_squared_bin * squared(moved_bins);
}

template <class Real>
void GroupLines<Real>::settle(Channel channel)
{
    bool moving = true;
    for (int sweep = 0; moving && sweep < most_sweeps; ++sweep) {
        moving = false;
        for_each_near(channel, window::reach, [&](std::size_t index) {
            const double change = refit(d_entries[index].line);
            const Channel home = d_entries[index].anchor;
            moving |= change > settled_share * std::max(d_spectrum.power_at(home),
                                                        d_spectrum.background_at(home));
        });
    }
}

template <class Real>
bool GroupLines<Real>::is_crowded(std::size_t index) const
{
    return count_near(d_entries[index].line.position, gate::closest_lines_bins) > 1;
}

template <class Real>
bool GroupLines<Real>::is_sound(std::size_t index)
{
    const Line& line = d_entries[index].line;
    const window::Lobe lobe = window::lobe(line.position);
    const double power = std::norm(line.amplitude) * squared(lobe.gain(0));
    const double left = d_spectrum.power_at(lobe.home);
    if (power < faintest_line * d_spectrum.background_at(lobe.home) ||
        is_crowded(index)) {
        return false;
    }

    const double searched = 2 * d_bins_per_channel;
    const auto is_coherent = [&](double scatter, double values) {
        return values > 2 &&
               scatter < (power + scatter) * gate::residual_limit(values, searched);
    };
    const int sharing = count_near(line.position, 1.5 * d_bins_per_channel) - 1;
    if (!is_coherent(left, static_cast<double>(d_frames) - frames_per_line * sharing)) {
        return false;
    }

    const int neighbours = count_near(line.position, gate::segments / 2.0) - 1;
    // The segments cannot scatter by more than all that is left.
    if (gate::is_steady(power, { left, 0 }, neighbours)) {
        return true;
    }
    return gate::is_steady(power, d_residual.scatter(line, gate::segments), neighbours) &&
           (d_frames < 2 * fine_segments ||
            is_coherent(d_residual.scatter(line, fine_segments).between, fine_segments));
}

template <class Real>
void GroupLines<Real>::harvest(std::vector<Line>& lines)
{
    d_by_strength.resize(size());
    std::iota(d_by_strength.begin(), d_by_strength.end(), 0);
    std::sort(d_by_strength.begin(), d_by_strength.end(), [this](auto one, auto other) {
        return std::norm(d_entries[one].line.amplitude) <
               std::norm(d_entries[other].line.amplitude);
    });
    // What a removed line gives back can bring its neighbours down too.
    for (bool removing = true; removing;) {
        removing = false;
        for (const std::size_t index : d_by_strength) {
            if (!d_entries[index].removed && !is_sound(index)) {
                remove(index);
                settle(d_entries[index].anchor);
                removing = true;
            }
        }
    }
    for (const Entry& entry : d_entries) {
        if (!entry.removed) {
            lines.push_back(entry.line);
        }
    }
}

template class GroupLines<float>;
template class GroupLines<double>;

} // namespace gr::sparsefft::cpu
