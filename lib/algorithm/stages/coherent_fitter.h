// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/stages/drift_search.h"
#include "algorithm/stages/group_lines.h"
#include "algorithm/stages/line_search.h"
#include "algorithm/thresholds.h"

#include <cmath>

namespace gr::sparsefft {

// Fits a group's lines by their phase from frame to frame, strongest first, and subtracts
// each, as in CLEAN: the sublinear and the pruned plan. Their power is taken out of the
// spectrum.
template <class Real, class Team>
class CoherentFitter
{
public:
    SPARSEFFT_STAGE CoherentFitter(const Team& team,
                                   const Plan& plan,
                                   const Thresholds& thresholds,
                                   const Frames<Real>& frames,
                                   const Spectrum<Real>& spectrum,
                                   GroupPlace place,
                                   const FitScratch<Real>& scratch,
                                   std::size_t allowed_fits)
        : d_team(team),
          d_plan(plan),
          d_thresholds(thresholds),
          d_frames(frames),
          d_spectrum(spectrum),
          d_place(place),
          d_widest_search(plan.widest_search()),
          d_residual(team, plan, frames, spectrum, place, scratch.residual),
          d_lines(
              team, plan, thresholds, spectrum, scratch, place, d_residual, allowed_fits),
          d_peaks{ scratch.queued_peaks + place.offset(), 0 }
    {
    }

    // One member calls emit(line) for each line. Returns the fits spent.
    template <class Emit>
    SPARSEFFT_STAGE std::size_t fit(Emit emit)
    {
        d_lines.clear_states();

        // After this many peaks without a line, the group is taken for a modulated
        // signal.
        constexpr int most_failures = 4;
        int failures = 0;
        for (ChannelRange changed = d_place.range;
             !d_lines.is_over_budget() && queue_peaks(changed);) {
            const QueuedPeak<Real> queued = pop_peak();
            const Channel peak = queued.channel;
            if (failures >= most_failures &&
                !stands_out(d_spectrum, d_thresholds, peak)) {
                store(d_team, d_lines.state(peak).exhausted, true);
                changed = { peak, peak };
                continue;
            }
            // A peak that has shrunk since waits for its new turn.
            if (d_spectrum.power_at(peak) >= queued.power / 2) {
                // What is left here may only be the error of fits yet to converge.
                d_lines.refit_until_converged(peak);
                if (is_open_peak(peak)) {
                    const bool has_more = fit_lines_at(peak);
                    failures = has_more ? greater(0, failures - 1) : failures + 1;
                    store(d_team, d_lines.state(peak).exhausted, !has_more);
                }
            }
            changed = channels_to_rescan(d_residual.take_changed(peak));
        }
        d_lines.emit_lines(emit);
        return d_lines.fits_spent();
    }

private:
    struct Weaker {
        SPARSEFFT_STAGE bool operator()(QueuedPeak<Real> one,
                                        QueuedPeak<Real> other) const
        {
            return one.power < other.power;
        }
    };

    SPARSEFFT_STAGE bool is_open_peak(Channel channel) const
    {
        return d_spectrum.is_active_peak(d_thresholds.active, channel) &&
               !d_lines.state(channel).exhausted;
    }

    // In a group that fills the circle, a change beyond one end lies at the other.
    SPARSEFFT_STAGE ChannelRange channels_to_rescan(ChannelRange changed) const
    {
        const ChannelRange around = changed.widened(1);
        const bool wraps = d_place.with_margins().count() > d_spectrum.size &&
                           !(around.within(d_place.range) == around);
        return wraps ? d_place.range : around;
    }

    // Returns whether any peak is waiting.
    SPARSEFFT_STAGE bool queue_peaks(ChannelRange range)
    {
        d_peaks.size = lead(d_team, [&] {
            const Spectrum<Real> spectrum = d_spectrum;
            const double active = d_thresholds.active;
            range = range.within(d_place.range);
            for (Channel channel = range.first; channel <= range.last; ++channel) {
                if (spectrum.is_active_peak(active, channel)) {
                    ChannelState& state = d_lines.state(channel);
                    if (!state.exhausted && !state.queued) {
                        state.queued = true;
                        d_peaks.push_heap({ spectrum.power_at(channel),
                                            static_cast<std::int32_t>(channel) },
                                          Weaker{});
                    }
                }
            }
            return d_peaks.size;
        });
        return d_peaks.size > 0;
    }

    SPARSEFFT_STAGE QueuedPeak<Real> pop_peak()
    {
        const QueuedPeak<Real> strongest = d_peaks[0];
        lead(d_team, [&] {
            List<QueuedPeak<Real>>(d_peaks).pop_heap(Weaker{});
            d_lines.state(strongest.channel).queued = false;
        });
        --d_peaks.size;
        return strongest;
    }

    // Adds one line at a peak, or a few together. False if the peak has no more to give.
    SPARSEFFT_STAGE bool fit_lines_at(Channel peak)
    {
        // Equal lines in one channel each explain too little to pass alone, so this many
        // are fitted and gated together.
        constexpr std::size_t most_joint_lines = 4;
        // A line that explains under this share of what the gate asks is no better than
        // noise.
        constexpr double hopeless_share = 0.5;
        // A peak this near a fitted line is that line's own imperfection.
        constexpr double same_line_bins = 0.5;

        const double limit = d_thresholds.coherent_residual;
        const std::size_t first = d_lines.size();
        double allowed = d_spectrum.power_at(peak);
        while (d_lines.size() - first < most_joint_lines && !d_lines.is_full()) {
            const double before = d_spectrum.power_at(peak);
            const double position = search(peak);
            if (d_lines.count_near(position, same_line_bins) > 0) {
                break;
            }
            const LineFit fit = fit_line(d_residual, d_plan, { position, 0 });
            if (d_lines.size() == first && add_sweep_at(peak, fit)) {
                return may_hold_more_lines(peak);
            }
            d_lines.add(fit.line);
            const double after = d_spectrum.power_at(peak);
            if (d_lines.is_crowded(d_lines.size() - 1) ||
                before - after < before * (1 - limit) * hopeless_share) {
                break;
            }
            allowed *= limit;
            if (after < allowed) {
                return may_hold_more_lines(peak);
            }
        }
        d_lines.truncate(first);
        return false;
    }

    // Where a line has explained a peak poorly, adds one that drifts further, if that
    // does better. So steady scenes pay nothing for the search.
    SPARSEFFT_STAGE bool add_sweep_at(Channel peak, const LineFit& first)
    {
        // Under this share of the line, what it leaves cannot be a drift that it missed.
        constexpr double poor_share = 0.25;

        const double background = d_spectrum.background_at(peak);
        if (d_plan.max_drift_bins == 0 ||
            first.left <
                d_thresholds.standing_out * background + poor_share * first.power) {
            return false;
        }
        const auto found = DriftSearch(d_team, d_plan, d_residual).find(peak);
        d_lines.charge(found.fits);
        if (!found.is_found) {
            return false;
        }
        const LineFit fit = fit_line(d_residual, d_plan, found.chirp);
        const double limit = gate::residual_limit(
            d_plan.independent_frames(),
            2 * d_plan.bins_per_channel() * gate::drift_trials(fit.line.drift_bins));
        if (!fit.line.sweeps() || fit.left >= limit * (fit.left + fit.power) ||
            fit.line.amplitude.power() <= first.line.amplitude.power() ||
            d_lines.count_near(fit.line.position, gate::closest_lines_bins) > 0) {
            return false;
        }
        d_lines.add(fit.line);
        return true;
    }

    // A comb's lines look unsteady until their neighbours are fitted too. A burst or a
    // sweep would go on yielding such lines, so a channel is given up after a number of
    // them.
    SPARSEFFT_STAGE bool may_hold_more_lines(Channel peak)
    {
        constexpr std::uint8_t most_doubtful_lines = 12;
        // With the peak gone there is nothing more to fit, so the count is not needed.
        if (is_open_peak(peak) && !d_lines.passes_gates(d_lines.size() - 1)) {
            lead(d_team, [&] { ++d_lines.state(peak).doubtful_lines; });
        }
        return d_lines.state(peak).doubtful_lines < most_doubtful_lines;
    }

    // The position of the strongest line in a channel, to a small part of a bin.
    SPARSEFFT_STAGE double search(Channel peak)
    {
        // A narrow search is believed if it explains this share of the channel, which no
        // sidelobe does.
        constexpr double convincing_share = 0.5;
        // A weaker line beside the peak has most often moved the guess by less than this.
        constexpr double middle_reach = 0.2;

        const auto is_believed = [&](const SearchResult& found) {
            return found.reach == 1 ||
                   (!found.may_be_alias &&
                    found.power > convincing_share * d_spectrum.power_at(peak));
        };
        const SearchResult* known = d_team.searched_ahead(d_spectrum, peak);
        SearchResult found = known != nullptr ? *known : search_around(peak, 0);
        SPARSEFFT_ROLLED
        while (!is_believed(found)) {
            d_lines.charge(d_thresholds.budget.search(found.reach));
            found = search_around(peak, found.reach < middle_reach ? middle_reach : 1);
        }
        d_lines.charge(d_thresholds.budget.search(found.reach));
        return found.position;
    }

    SPARSEFFT_VECTOR_STAGE SearchResult search_around(Channel peak, double least_reach)
    {
        return vectorised([=] {
            const FirstGuess guess = first_guess(d_plan, d_spectrum, peak);
            return search_line(
                d_team,
                grid_for(d_widest_search, greater(guess.reach, least_reach)),
                d_residual.channel(peak),
                d_frames,
                guess.position);
        });
    }

    const Team& d_team;
    const Plan& d_plan;
    const Thresholds& d_thresholds;
    const Frames<Real>& d_frames;
    const Spectrum<Real>& d_spectrum;
    GroupPlace d_place;
    std::size_t d_widest_search;
    GroupResidual<Real, Team> d_residual;
    GroupLines<Real, Team> d_lines;
    // A heap of the peaks still to try, by their power when queued.
    List<QueuedPeak<Real>> d_peaks;
};

} // namespace gr::sparsefft
