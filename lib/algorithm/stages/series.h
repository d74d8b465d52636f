// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/gates.h"
#include "algorithm/refinement.h"
#include "algorithm/sampling.h"
#include "algorithm/stages/spectrum.h"
#include "algorithm/stages/team.h"

#include <cstddef>

// Fitting a line is made of loops over the frames, which each kind of team runs in its
// own way. For the coherent fitter a team also offers:
//
//   load(frames, index, run)        run = the values of the channels from `index` on, of
//                                   which there are at most `channels_per_load`
//   set_tone(position, frames, out) out = gain * exp(2 pi i position time)
//   add(run, amplitude, gains, tone, powers)
//       adds amplitude * gains[n] * tone to the nth series, and sets its mean power
//   mix_down(values, tone, out)     out = values * conj(tone); out may be `tone`
//   moments(values, tone, offsets)  of values * conj(tone)
//   total(values, first, end)       the sum of some of them
//   transform(values, times, slots_per_frame, size)
//       adds each value to its slot in a zeroed grid, and returns the GridPeak of its FFT
//   searched_ahead(spectrum, peak)  the first SearchResult at a peak, if it is known
//   oscillator(), baseband(), spare()  series of the team's own
namespace gr::sparsefft {

inline constexpr std::size_t own_series_count = 3;

// A complex value for each frame. The parts lie apart, so that loops need no shuffles.
template <class Real>
struct Series {
    Real* re = nullptr;
    Real* im = nullptr;
    std::size_t size = 0;

    // In storage for 2 * size numbers.
    SPARSEFFT_PORTABLE static Series in(Real* storage, std::size_t size)
    {
        return { storage, storage + size, size };
    }

    SPARSEFFT_PORTABLE Series part(std::size_t first, std::size_t count) const
    {
        return { re + first, im + first, count };
    }

    SPARSEFFT_PORTABLE Phasor<Real> operator[](std::size_t frame) const
    {
        return { re[frame], im[frame] };
    }
    SPARSEFFT_PORTABLE void set(std::size_t frame, Phasor<Real> value) const
    {
        re[frame] = value.re;
        im[frame] = value.im;
    }
};

// Series that follow each other in storage.
template <class Real>
struct SeriesRun {
    Series<Real> first;
    std::size_t count;

    SPARSEFFT_PORTABLE Series<Real> operator[](std::size_t index) const
    {
        return Series<Real>::in(first.re + 2 * first.size * index, first.size);
    }
};

// The strongest output of a transform: its index, its power and its neighbours'.
struct GridPeak {
    std::size_t index;
    double before;
    double power;
    double after;
};

SPARSEFFT_PORTABLE std::size_t slot_of(double time, double slots_per_frame)
{
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): no time is negative
    return static_cast<std::size_t>(static_cast<Channel>(time * slots_per_frame + 0.5));
}

template <class Real, class Team>
SPARSEFFT_STAGE void set_frame_times(const Team& team,
                                     const Plan& plan,
                                     std::uint64_t pattern,
                                     const Frames<Real>& frames)
{
    const auto frame_size = static_cast<double>(plan.frame_size);
    for_each(team, plan.frame_count, [&](std::size_t frame) {
        const double time =
            static_cast<double>(frame_start(plan, pattern, frame)) / frame_size + 0.5;
        frames.times[frame] = time;
        frames.offsets[frame] = static_cast<Real>(time / plan.bins_per_channel() - 0.5);
    });
}

// Of a residual that has been mixed down, and whose mean power is `power`.
template <class Real, class Team>
SPARSEFFT_STAGE gate::Scatter
scatter_of(const Team& team, Series<Real> values, double power, std::size_t segments)
{
    const auto frames = static_cast<double>(values.size);
    const double between =
        sum(team,
            segments,
            [&](std::size_t segment) {
                const std::size_t first = segment * values.size / segments;
                const std::size_t end = (segment + 1) * values.size / segments;
                return team.total(values, first, end).power() /
                       static_cast<double>(end - first);
            }) /
        frames;
    const double within = greater(0.0, power - between);
    return { between, within / (frames / static_cast<double>(segments) - 1) };
}

} // namespace gr::sparsefft
