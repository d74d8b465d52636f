// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/stages/groups.h"
#include "algorithm/stages/series.h"
#include "algorithm/thresholds.h"

#include <cmath>

// A zoom FFT: finds a line's frequency from the periodogram of one channel's values
// across the frames. They are first mixed down by a guess. The better the guess, the
// coarser the grid of times can be, and the shorter the FFT.
namespace gr::sparsefft {

// A shorter FFT takes no less time.
inline constexpr std::size_t narrowest_search = 64;
// A slot for each half frame reaches one channel.
inline constexpr double widest_slots_per_frame = 2;

// From the narrowest search to one of this size.
inline std::size_t doublings_of(std::size_t size)
{
    return static_cast<std::size_t>(__builtin_ctzll(size / narrowest_search));
}

struct SearchResult {
    // In channels, to a small part of a bin.
    double position;
    // The mean power of the values at that frequency.
    double power;
    // How far it looked to each side: 1 channel, or a power of two less.
    double reach;
    // Near the end of its range, a peak may be the alias of one just beyond the other
    // end.
    bool may_be_alias;
};

// From the powers around a peak, in channels.
struct FirstGuess {
    double position;
    // How far a narrow search has to look.
    double reach;
};

template <class Real>
SPARSEFFT_STAGE FirstGuess first_guess(const Plan& plan,
                                       const Spectrum<Real>& spectrum,
                                       Channel peak)
{
    constexpr double standard_errors = 4;

    const double power = spectrum.power_at(peak);
    const double noise = spectrum.background_at(peak);
    const auto magnitude = [&](Channel channel) {
        return std::sqrt(greater(spectrum.power_at(channel) - noise, 1e-3 * power));
    };
    const double below = magnitude(peak - 1);
    const double above = magnitude(peak + 1);
    const double offset = plan.window.offset_from_balance(
        (above - below) / (below + 2 * magnitude(peak) + above));
    return { static_cast<double>(peak) + clamped(offset, -0.5, 0.5),
             standard_errors * plan.window.offset_error *
                 std::sqrt(noise / (power * static_cast<double>(plan.frame_count))) };
}

// Above the channels beyond its main lobe, on one side at least: a band may lie on the
// other.
template <class Real>
SPARSEFFT_STAGE bool
stands_out(const Spectrum<Real>& spectrum, const Thresholds& thresholds, Channel peak)
{
    constexpr int nearest = 2;
    constexpr int count = group_margin - nearest + 1;
    const auto sum_from = [&](Channel first) {
        return sum_around<count>(
            spectrum.power, spectrum.size, first, [](double power) { return power; });
    };
    return spectrum.power_at(peak) * count >
           thresholds.standing_out *
               lesser(sum_from(peak - group_margin), sum_from(peak + nearest));
}

struct SearchGrid {
    std::size_t size;
    double slots_per_frame;
};

// One that looks at least `reach` channels to each side, and at most one.
SPARSEFFT_PORTABLE SearchGrid grid_for(std::size_t widest, double reach)
{
    SearchGrid grid{ widest, widest_slots_per_frame };
    while (grid.size > narrowest_search && grid.slots_per_frame >= 4 * reach) {
        grid = { grid.size / 2, grid.slots_per_frame / 2 };
    }
    return grid;
}

SPARSEFFT_PORTABLE SearchResult result_of(const GridPeak& peak,
                                          SearchGrid grid,
                                          double guess,
                                          std::size_t frames)
{
    // The alias of anything further out keeps under a fifth of its power.
    constexpr double safe_turns_per_slot = 0.35;

    const double output =
        static_cast<double>(peak.index) + parabola_top(std::sqrt(peak.before),
                                                       std::sqrt(peak.power),
                                                       std::sqrt(peak.after));
    const double turns_per_slot =
        circular_offset(0, output / static_cast<double>(grid.size), 1);
    return { guess + turns_per_slot * grid.slots_per_frame,
             peak.power / squared(static_cast<double>(frames)),
             grid.slots_per_frame / widest_slots_per_frame,
             std::abs(turns_per_slot) > safe_turns_per_slot };
}

template <class Real, class Team>
SPARSEFFT_STAGE SearchResult search_line(const Team& team,
                                         SearchGrid grid,
                                         Series<Real> values,
                                         const Frames<Real>& frames,
                                         double guess)
{
    const Series<Real> baseband = team.baseband();
    team.set_tone(guess, frames, baseband);
    team.mix_down(values, baseband, baseband);
    return result_of(
        team.transform(baseband, frames.times, grid.slots_per_frame, grid.size),
        grid,
        guess,
        values.size);
}

} // namespace gr::sparsefft
