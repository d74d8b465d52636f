// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/coherent_fitter.h"

#include "algorithm/gates.h"
#include "algorithm/window.h"

#include <algorithm>
#include <cmath>

namespace gr::sparsefft::cpu {
namespace {

// Equal lines in one channel each explain too little to pass alone, so this many are
// fitted and gated together.
constexpr std::size_t most_joint_lines = 4;
// A line that explains under this share of what the gate asks is no better than noise.
constexpr double hopeless_share = 0.5;

// A comb's lines look unsteady until their neighbours are fitted too. A burst or a sweep
// would go on yielding such lines, so a channel is given up after this many.
constexpr std::uint8_t most_doubtful_lines = 12;

// A peak this near a fitted line is that line's own imperfection.
constexpr double same_line_bins = 0.5;

// A narrow search covers this many standard errors of the first guess, and is believed
// if it explains this share of the channel, which no sidelobe of the pattern does.
constexpr double guess_errors = 4;
constexpr double convincing_share = 0.5;

} // namespace

template <class Real>
CoherentFitter<Real>::CoherentFitter(const Plan& plan,
                                     const Thresholds& thresholds,
                                     const Frames<Real>& frames,
                                     Spectrum<Real>& spectrum)
    : d_plan(plan),
      d_active_level(thresholds.active),
      d_residual_limit(gate::residual_limit(static_cast<double>(plan.frame_count),
                                            2 * plan.bins_per_channel())),
      d_spectrum(spectrum),
      d_original_power(spectrum.size),
      d_residual(plan, frames, spectrum),
      d_lines(plan, d_residual, spectrum),
      d_search(plan),
      d_progress(spectrum.size)
{
    d_peaks.reserve(spectrum.size);
}

template <class Real>
void CoherentFitter<Real>::begin_chunk(std::uint64_t pattern)
{
    d_residual.begin_chunk(pattern);
    std::copy_n(d_spectrum.power.data(), d_spectrum.size, d_original_power.data());
}

template <class Real>
void CoherentFitter<Real>::undo()
{
    std::copy_n(d_original_power.data(), d_spectrum.size, d_spectrum.power.data());
}

template <class Real>
void CoherentFitter<Real>::fit(const std::vector<ChannelRange>& groups,
                               std::vector<Line>& lines)
{
    lines.clear();
    for (const ChannelRange& group : groups) {
        fit_group(group, lines);
    }
}

template <class Real>
typename CoherentFitter<Real>::Progress& CoherentFitter<Real>::progress(Channel channel)
{
    return d_progress[static_cast<std::size_t>(channel - d_group.first)];
}

template <class Real>
bool CoherentFitter<Real>::is_open_peak(Channel channel)
{
    return d_spectrum.power_at(channel) >
               d_active_level * d_spectrum.background_at(channel) &&
           d_spectrum.is_peak(channel) && !progress(channel).exhausted;
}

template <class Real>
void CoherentFitter<Real>::queue_peaks(ChannelRange range)
{
    const Channel last = std::min(range.last, d_group.last);
    for (Channel channel = std::max(range.first, d_group.first); channel <= last;
         ++channel) {
        if (is_open_peak(channel) && !progress(channel).queued) {
            progress(channel).queued = true;
            d_peaks.emplace_back(d_spectrum.power_at(channel), channel);
            std::push_heap(d_peaks.begin(), d_peaks.end());
        }
    }
}

template <class Real>
void CoherentFitter<Real>::fit_group(ChannelRange group, std::vector<Line>& lines)
{
    d_group = group;
    d_residual.begin_group();
    d_lines.clear();
    std::fill_n(d_progress.begin(), group.width(), Progress{});

    queue_peaks(group);
    while (!d_peaks.empty()) {
        std::pop_heap(d_peaks.begin(), d_peaks.end());
        const auto [queued_power, peak] = d_peaks.back();
        d_peaks.pop_back();
        progress(peak).queued = false;
        // A peak that has shrunk since waits for its new turn.
        if (d_spectrum.power_at(peak) >= queued_power / 2) {
            // What is left here may only be the error of lines that have not settled.
            d_lines.settle(peak);
            const bool was_open = is_open_peak(peak);
            if (!was_open || !pursue(peak)) {
                progress(peak).exhausted |= was_open;
            }
        }
        queue_peaks({ peak - 2 * window::reach, peak + 2 * window::reach });
    }
    d_lines.harvest(lines);
}

// Adds one line at a peak, or a few together. False if the peak has no more to give.
template <class Real>
bool CoherentFitter<Real>::pursue(Channel peak)
{
    const std::size_t first = d_lines.size();
    double allowed = d_spectrum.power_at(peak);
    while (d_lines.size() - first < most_joint_lines) {
        const double before = d_spectrum.power_at(peak);
        const double position = search(peak);
        if (d_lines.has_line_near(position, same_line_bins)) {
            break;
        }
        d_lines.add(d_residual.fit(position));
        const double after = d_spectrum.power_at(peak);
        if (d_lines.is_crowded(d_lines.size() - 1) ||
            before - after < before * (1 - d_residual_limit) * hopeless_share) {
            break;
        }
        allowed *= d_residual_limit;
        if (after < allowed) {
            // With the peak gone there is nothing more to pursue, so the count is idle.
            const bool doubtful =
                is_open_peak(peak) && !d_lines.is_sound(d_lines.size() - 1);
            progress(peak).doubtful_lines += static_cast<std::uint8_t>(doubtful);
            return progress(peak).doubtful_lines < most_doubtful_lines;
        }
    }
    d_lines.truncate(first);
    return false;
}

// The position of the strongest line in a channel, to a small part of a bin.
template <class Real>
double CoherentFitter<Real>::search(Channel peak)
{
    const double power = d_spectrum.power_at(peak);
    const double noise = d_spectrum.background_at(peak);
    const auto magnitude = [&](Channel channel) {
        return std::sqrt(std::max(d_spectrum.power_at(channel) - noise, 1e-3 * power));
    };
    const double below = magnitude(peak - 1);
    const double above = magnitude(peak + 1);
    const double offset = window::offset_from_balance(
        (above - below) / (below + 2 * magnitude(peak) + above));
    const double guess = static_cast<double>(peak) + clamped(offset, -0.5, 0.5);
    const double reach =
        guess_errors * window::offset_error *
        std::sqrt(noise / (power * static_cast<double>(d_plan.frame_count)));

    const Series<Real> values = d_residual.channel(peak);
    const auto narrow = d_search.find(values, d_residual.times(), guess, reach);
    if (narrow.power > convincing_share * power || d_search.is_widest(reach)) {
        return narrow.position;
    }
    return d_search.find(values, d_residual.times(), guess, 1).position;
}

template class CoherentFitter<float>;
template class CoherentFitter<double>;

} // namespace gr::sparsefft::cpu
