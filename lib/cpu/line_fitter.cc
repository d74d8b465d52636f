// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/line_fitter.h"

#include "algorithm/stages/coherent_fitter.h"
#include "algorithm/stages/dense_fitter.h"
#include "cpu/series.h"

namespace gr::sparsefft::cpu {
namespace {

template <class Real>
struct FittingTeam : Solo, SeriesLoops<Real> {
    FittingTeam(LineSearch<Real>& its_search,
                const SearchAhead* its_ahead,
                Real* its_storage,
                std::size_t frame_count)
        : search(its_search), ahead(its_ahead), storage(its_storage), frames(frame_count)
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

    const SearchResult* searched_ahead(const Spectrum<Real>& spectrum, Channel peak) const
    {
        if constexpr (std::is_same_v<Real, float>) {
            return ahead->result_at(spectrum, peak);
        }
        return nullptr;
    }

    LineSearch<Real>& search;
    // Null for float64.
    const SearchAhead* ahead;
    Real* storage;
    std::size_t frames;
};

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
        if (std::is_same_v<Real, float>) {
            d_ahead = std::make_unique<SearchAhead>(plan, thresholds);
        }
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
    const auto fit_each = [&](auto make_fitter) {
        for (const ChannelRange group : groups) {
            spent += make_fitter(GroupPlace{ group, group.first },
                                 FitBudget::for_group(fits_per_channel, group.count()))
                         .fit(emit);
        }
    };
    if (!d_search) {
        const Solo team;
        fit_each([&](GroupPlace place, std::size_t allowed) {
            return DenseFitter(
                team, d_plan, d_thresholds, frames, spectrum, place, d_scratch, allowed);
        });
        return spent;
    }
    if constexpr (std::is_same_v<Real, float>) {
        d_ahead->run(frames, spectrum, groups);
    }
    const FittingTeam<Real> team(
        *d_search, d_ahead.get(), d_series.data(), d_plan.frame_count);
    vectorised([&] {
        fit_each([&](GroupPlace place, std::size_t allowed) {
            return CoherentFitter(
                team, d_plan, d_thresholds, frames, spectrum, place, d_scratch, allowed);
        });
    });
    return spent;
}

template class LineFitter<float>;
template class LineFitter<double>;

} // namespace gr::sparsefft::cpu
