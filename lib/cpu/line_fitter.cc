// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/line_fitter.h"

#include "algorithm/stages/coherent_fitter.h"
#include "algorithm/stages/dense_fitter.h"
#include "cpu/series.h"

namespace gr::sparsefft::cpu {
namespace {

template <class Real>
struct FittingTeam : Solo, SeriesLoops<Real> {
    FittingTeam(LineSearch<Real>& its_search, Real* its_storage, std::size_t frame_count)
        : search(its_search), storage(its_storage), frames(frame_count)
    {
    }

    Series<Real> oscillator() const { return Series<Real>::in(storage, frames); }
    Series<Real> baseband() const
    {
        return Series<Real>::in(storage + 2 * frames, frames);
    }

    Series<Real> spare() const { return Series<Real>::in(storage + 4 * frames, frames); }

    GridPeak transform(Series<Real> values,
                       const double* times,
                       double slots_per_frame,
                       std::size_t size) const
    {
        return search.transform(values, times, slots_per_frame, size);
    }

    LineSearch<Real>& search;
    Real* storage;
    std::size_t frames;
};

// A channel's values lie a frame apart, where the processor does not look ahead.
template <class Real>
void fetch(const Frames<Real>& frames, ChannelRange group)
{
    constexpr std::size_t most_frames = 64;
    const Channel middle = (group.first + group.last) / 2;
    for (const Channel channel : { middle - window::reach, middle + window::reach }) {
        const std::size_t column = frames.column_of(wrapped(channel, frames.channels));
        for (std::size_t frame = 0; frame < lesser(frames.count, most_frames); ++frame) {
            __builtin_prefetch(frames.row(frame) + column, 0, 3);
        }
    }
}

} // namespace

template <class Real>
LineFitter<Real>::LineFitter(const Plan& plan,
                             const Thresholds& thresholds,
                             const FitScratch<Real>& scratch)
    : d_plan(plan),
      d_thresholds(thresholds),
      d_scratch(scratch),
      d_series(own_series_count * 2 * plan.frame_count)
{
    if (plan.algorithm != Algorithm::dense) {
        d_search.emplace(plan);
    }
}

template <class Real>
std::size_t LineFitter<Real>::fit(const Frames<Real>& frames,
                                  const Spectrum<Real>& spectrum,
                                  List<ChannelRange> groups,
                                  double fits_per_channel,
                                  Line* lines,
                                  std::atomic<std::size_t>& line_count)
{
    const auto emit = [&](const Line& line) { lines[line_count++] = line; };
    std::size_t spent = 0;
    for (const ChannelRange& group : groups) {
        const std::size_t allowed = FitBudget::for_group(fits_per_channel, group.count());
        const GroupPlace place{ group, group.first };
        if (d_search) {
            if (&group + 1 != groups.end()) {
                fetch(frames, (&group)[1]);
            }
            const FittingTeam<Real> team(*d_search, d_series.data(), d_plan.frame_count);
            spent += CoherentFitter(team,
                                    d_plan,
                                    d_thresholds,
                                    frames,
                                    spectrum,
                                    place,
                                    d_scratch,
                                    allowed)
                         .fit(emit);
        } else {
            spent += DenseFitter(Solo{},
                                 d_plan,
                                 d_thresholds,
                                 frames,
                                 spectrum,
                                 place,
                                 d_scratch,
                                 allowed)
                         .fit(emit);
        }
    }
    return spent;
}

template class LineFitter<float>;
template class LineFitter<double>;

} // namespace gr::sparsefft::cpu
