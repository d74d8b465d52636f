// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/list.h"
#include "algorithm/stages/fit_scratch.h"
#include "algorithm/stages/line_fit.h"
#include "algorithm/stages/modulation.h"
#include "algorithm/stages/relaxation.h"
#include "algorithm/thresholds.h"

#include <cmath>
#include <cstdint>

namespace gr::sparsefft {

// The lines fitted so far in one group. Each is subtracted from the residual while it is
// in the set. A line is known by its index, which counts in the order of adding.
template <class Real, class Team>
class GroupLines
{
public:
    SPARSEFFT_STAGE GroupLines(const Team& team,
                               const Plan& plan,
                               const Thresholds& thresholds,
                               const Spectrum<Real>& spectrum,
                               const FitScratch<Real>& scratch,
                               GroupPlace place,
                               GroupResidual<Real, Team>& residual,
                               std::size_t allowed_fits)
        : d_team(team),
          d_plan(plan),
          d_spectrum(spectrum),
          d_states(scratch.channel_states),
          d_place(place),
          d_bins_per_channel(plan.bins_per_channel()),
          d_coherent_residual(thresholds.coherent_residual),
          d_residual(residual),
          d_entries{ scratch.fitted + line_room(plan, place.offset()), 0 },
          d_by_strength(scratch.by_strength + line_room(plan, place.offset())),
          d_room(line_room(plan, place.with_margins().count())),
          d_allowed_fits(allowed_fits)
    {
    }

    SPARSEFFT_STAGE std::size_t size() const { return d_entries.size; }
    SPARSEFFT_STAGE bool is_full() const { return size() == d_room; }

    SPARSEFFT_STAGE bool is_over_budget() const { return d_fits >= d_allowed_fits; }

    SPARSEFFT_STAGE std::size_t fits_spent() const { return d_fits; }
    SPARSEFFT_STAGE void charge(std::size_t fits) { d_fits += fits; }

    SPARSEFFT_STAGE ChannelState& state(Channel channel) const
    {
        return d_states[d_place.index_of(channel, d_spectrum.size)];
    }

    // Comes before all else.
    SPARSEFFT_STAGE void clear_states() const
    {
        const std::size_t size = d_spectrum.size;
        const std::size_t first = d_place.offset();
        for_each(d_team,
                 lesser(d_place.with_margins().count(), size),
                 [=, states = d_states](std::size_t step) {
                     states[wrapped(static_cast<Channel>(first + step), size)] = {};
                 });
    }

    // Also refits the lines around it.
    SPARSEFFT_STAGE void add(const Line& line)
    {
        const auto anchor = static_cast<std::int32_t>(nearest_channel(line.position));
        ++d_entries.size;
        // With its search and its gates.
        d_fits += 3 * cost_of(line);
        make_room_for(line);
        lead(d_team, [&] {
            d_entries.back() = { line,  anchor, state(anchor).last_line,
                                 false, false,  false };
            state(anchor).last_line = static_cast<std::uint32_t>(size());
        });
        d_residual.subtract(line);
        flag_neighbours_for_refit(size() - 1, line.amplitude.power());
        refit_until_converged(anchor);
    }

    // Removes the lines from index `count` on, and refits those around them.
    SPARSEFFT_STAGE void truncate(std::size_t count)
    {
        if (size() == count) {
            return;
        }
        const Channel first_anchor = d_entries[count].anchor;
        for (; size() > count; --d_entries.size) {
            remove(size() - 1);
            store(d_team,
                  state(d_entries.back().anchor).last_line,
                  d_entries.back().previous);
        }
        refit_until_converged(first_anchor);
    }

    // Refits the flagged lines that touch a channel, in turn, until they stop moving.
    SPARSEFFT_STAGE void refit_until_converged(Channel channel)
    {
        if (d_flagged > 0) {
            relax_around(channel);
        }
    }

    SPARSEFFT_STAGE bool needs_refit(std::size_t index) const
    {
        return d_entries[index].needs_refit;
    }

    SPARSEFFT_STAGE void refit(std::size_t index)
    {
        const Line before = d_entries[index].line;
        d_fits += cost_of(before);
        d_residual.restore(before);
        const Line line =
            fit_line(d_residual, d_plan, before, !d_entries[index].is_held_steady).line;
        make_room_for(line);
        d_residual.subtract(line);
        store(d_team, d_entries[index].line, line);

        // Amplitudes refer to the first sample. In mid-chunk the two errors are
        // independent.
        const double moved_bins = (line.position - before.position) * d_bins_per_channel;
        const double moved_drift = line.drift_bins - before.drift_bins;
        flag_neighbours_for_refit(
            index,
            (line.amplitude * phasor<double>(moved_bins / 2 - moved_drift / 12) -
             before.amplitude)
                    .power() +
                line.amplitude.power() *
                    (power_per_squared_bin * squared(moved_bins) +
                     power_per_squared_drift * squared(moved_drift)));
    }

    SPARSEFFT_STAGE int
    count_near(double position, double bins, std::size_t left_out = SIZE_MAX) const
    {
        int count = 0;
        for_each_near(nearest_channel(position), 2, [&](std::size_t index) {
            if (index != left_out) {
                count +=
                    bins_between(position, d_entries[index].line.position) < bins ? 1 : 0;
            }
        });
        return count;
    }

    // Whether another line is too close for both to be real.
    SPARSEFFT_STAGE bool is_crowded(std::size_t index) const
    {
        return count_others(index, gate::closest_lines_bins) > 0;
    }

    // Whether a line passes every gate against what is now left around it.
    SPARSEFFT_INNER_STAGE bool passes_gates(std::size_t index)
    {
        // A fit under this share of the background is made of leakage or rounding
        // errors.
        constexpr double faintest_line = 0.05;
        // A frequency and an amplitude use up this many frames' worth of freedom.
        constexpr double frames_per_line = 1.5;
        // Many frames also allow a look between the segments' view and the whole
        // channel.
        constexpr std::size_t fine_segments = 48;

        const Line line = d_entries[index].line;
        const Channel home = nearest_channel(line.position);
        const auto levels = d_residual.levels(line);
        const double power = levels.line;
        const double left = levels.left;
        const int sharing = count_others(index, 1.5 * d_bins_per_channel);
        if (power < faintest_line * d_spectrum.background_at(home) ||
            (sharing > 0 && is_crowded(index))) {
            return false;
        }

        const std::size_t frames = d_plan.frame_count;
        const auto is_coherent = [&](double scatter, double values) {
            return values > 2 &&
                   scatter <
                       (power + scatter) *
                           gate::residual_limit(values,
                                                2 * d_bins_per_channel *
                                                    gate::drift_trials(line.drift_bins));
        };
        const bool is_usual = sharing == 0 && line.drift_bins == 0;
        if (!(is_usual
                  ? left < (power + left) * d_coherent_residual
                  : is_coherent(
                        left, d_plan.independent_frames() - frames_per_line * sharing))) {
            return false;
        }

        if (d_residual.frames().weights->are_uneven &&
            d_residual.left_before_gains(line) > gate::wobble * power + left) {
            return false;
        }

        const int neighbours =
            sharing == 0 ? 0 : count_others(index, gate::segments / 2.0);
        // The segments cannot scatter by more than all that is left.
        if (gate::is_steady(power, { left, 0 }, neighbours)) {
            return true;
        }
        return gate::is_steady(
                   power, d_residual.scatter(line, gate::segments), neighbours) &&
               (frames < 2 * fine_segments ||
                is_coherent(d_residual.scatter(line, fine_segments).between,
                            fine_segments));
    }

    // Gives back the lines that fail a gate, weakest first. One member calls
    // emit(line) for each of the rest.
    template <class Emit>
    SPARSEFFT_STAGE void emit_lines(Emit emit)
    {
        const List<std::uint32_t> order{ d_by_strength, size() };
        lead(d_team, [&] {
            for (std::uint32_t index = 0; index < order.size; ++index) {
                order[index] = index;
            }
            order.sort([this](std::uint32_t one, std::uint32_t other) {
                return d_entries[one].line.amplitude.power() <
                       d_entries[other].line.amplitude.power();
            });
        });
        for (const std::size_t index : order) {
            drop_false_drift(index);
        }
        // What a removed line gives back can bring its neighbours down too.
        for (bool removing = true; removing;) {
            removing = false;
            for (const std::size_t index : order) {
                if (!d_entries[index].removed &&
                    (!passes_gates(index) || (size() > 1 && is_sideband(index)))) {
                    remove(index);
                    refit_until_converged(d_entries[index].anchor);
                    removing = true;
                }
            }
        }
        SPARSEFFT_ROLLED
        for (std::size_t rank = order.size; rank > 0; --rank) {
            if (!d_entries[order[rank - 1]].removed) {
                const Line line = finished(d_entries[order[rank - 1]].line);
                lead(d_team, [&] { emit(line); });
            }
        }
    }

private:
    SPARSEFFT_VECTOR_STAGE void relax_around(Channel channel)
    {
        vectorised([=] {
            // Lines 2 bins apart and 90 dB above the noise take about twenty.
            constexpr int most_sweeps = 30;
            relax(*this, most_sweeps, [&](auto visit) {
                if (d_flagged > 0) {
                    for_each_near(channel, d_reach, visit);
                }
            });
        });
    }

    SPARSEFFT_STAGE int count_others(std::size_t own, double bins) const
    {
        return count_near(d_entries[own].line.position, bins, own);
    }

    // In steady fits.
    SPARSEFFT_STAGE static std::size_t cost_of(const Line& line)
    {
        return line.drift_bins == 0 ? 1 : 8;
    }

    // Two sweeps can disturb each other from further apart than two steady lines.
    SPARSEFFT_STAGE void make_room_for(const Line& line)
    {
        d_reach = greater(d_reach,
                          window::reach +
                              nearest_channel(2 * line.half_sweep(d_bins_per_channel)));
    }

    // The white noise that would disturb a line's fit as much as its residual does. Phase
    // noise lies close to the line, and so counts for more than its power.
    SPARSEFFT_LONG_STAGE double noise_under(const Line& line, double left)
    {
        const double background =
            d_spectrum.background_at(nearest_channel(line.position));
        if (left <= background) {
            return background;
        }
        // What the segments show has so few degrees of freedom that a test needs a margin
        // of 1.75 (Student's t). The fit has used up two, and phase noise falls with
        // frequency, so about half of the rest hold it.
        constexpr double margin = 2 * 1.75;
        const gate::Scatter scatter = d_residual.scatter(line, gate::segments);
        return scatter.between > gate::white_margin * scatter.white
                   ? margin * scatter.between * static_cast<double>(d_plan.frame_count) /
                         (gate::segments - 2)
                   : left;
    }

    // Whether a line is only a part of a stronger one's fading or phase noise. That lies
    // on both sides of a carrier, and is no steady tone.
    SPARSEFFT_INNER_STAGE bool is_sideband(std::size_t index)
    {
        // A residual under this share of the line is the fit's own error.
        constexpr double least_residual = 0.02;

        const Line line = d_entries[index].line;
        const Line* carrier = nullptr;
        for_each_near(d_entries[index].anchor, 1, [&](std::size_t other) {
            const Line& stronger = d_entries[other].line;
            if (line.amplitude.power() <
                    gate::sideband_share * stronger.amplitude.power() &&
                bins_between(line.position, stronger.position) < gate::sideband_bins) {
                carrier = &stronger;
            }
        });
        if (carrier == nullptr) {
            return false;
        }
        if (std::abs(line.drift_bins - carrier->drift_bins) >= 1 ||
            count_near(2 * carrier->position - line.position, gate::twin_bins) > 0) {
            return true;
        }
        const gate::Scatter scatter = d_residual.scatter(*carrier, gate::segments);
        return scatter.between - gate::white_margin * scatter.white >
               least_residual * line.amplitude.power();
    }

    SPARSEFFT_STAGE double channels_between(double one, double other) const
    {
        return std::abs(
            circular_offset(one, other, static_cast<double>(d_spectrum.size)));
    }

    SPARSEFFT_STAGE double bins_between(double one, double other) const
    {
        return channels_between(one, other) * d_bins_per_channel;
    }

    // A fit took the residual for white. Phase noise can imitate a drift against that.
    SPARSEFFT_STAGE void drop_false_drift(std::size_t index)
    {
        const Line line = d_entries[index].line;
        if (line.drift_bins == 0) {
            return;
        }
        const auto levels = d_residual.levels(line);
        if (!is_significant(line.drift_bins,
                            d_residual.frames(),
                            levels.line,
                            noise_under(line, levels.left))) {
            d_flagged += needs_refit(index) ? 0 : 1;
            lead(d_team, [&] {
                d_entries[index].is_held_steady = d_entries[index].needs_refit = true;
            });
            refit_until_converged(d_entries[index].anchor);
        }
    }

    // With its errors and its modulation.
    SPARSEFFT_INNER_STAGE Line finished(Line line)
    {
        const auto levels = d_residual.levels(line);
        const double background =
            d_spectrum.background_at(nearest_channel(line.position));
        const bool is_clean =
            levels.left <
            background * (1 + 3 / std::sqrt(static_cast<double>(d_plan.frame_count)));
        set_errors(line,
                   d_residual.frames(),
                   levels.line,
                   is_clean ? background : noise_under(line, levels.left));
        if (!is_clean) {
            line.modulation = take_modulation(
                d_team, d_plan, d_spectrum, line, levels.line, levels.left);
        }
        return line;
    }

    template <class Visit>
    SPARSEFFT_STAGE void for_each_near(Channel channel, Channel reach, Visit visit) const
    {
        const ChannelRange range = ChannelRange{ channel, channel }.widened(reach).within(
            d_place.with_margins());
        const ChannelState* const states = d_states;
        const std::size_t size = d_spectrum.size;
        std::size_t kept = d_place.index_of(range.first, size);
        SPARSEFFT_ROLLED
        for (Channel left = range.width(); left > 0; --left) {
            for (std::uint32_t link = states[kept].last_line; link != 0;
                 link = d_entries[link - 1].previous) {
                if (!d_entries[link - 1].removed) {
                    visit(std::size_t{ link - 1 });
                }
            }
            kept = kept + 1 == size ? 0 : kept + 1;
        }
    }

    SPARSEFFT_STAGE void remove(std::size_t index)
    {
        d_residual.restore(d_entries[index].line);
        store(d_team, d_entries[index].removed, true);
        flag_neighbours_for_refit(index, d_entries[index].line.amplitude.power());
    }

    // A line's model has moved by this mean power. Flags the lines that this disturbs.
    SPARSEFFT_STAGE void flag_neighbours_for_refit(std::size_t moved, double power)
    {
        const Chirp chirp = d_entries[moved].line;
        d_flagged += lead(d_team, [&] {
            int change = needs_refit(moved) ? -1 : 0;
            d_entries[moved].needs_refit = false;
            for_each_near(d_entries[moved].anchor, d_reach, [&](std::size_t index) {
                FittedLine& other = d_entries[index];
                if (index != moved && !other.needs_refit) {
                    const Channel home = nearest_channel(other.line.position);
                    const double distance =
                        channels_between(static_cast<double>(home), chirp.position) -
                        chirp.half_sweep(d_bins_per_channel) -
                        other.line.half_sweep(d_bins_per_channel);
                    other.needs_refit =
                        power *
                            squared(d_plan.window.gain_in(0, greater(distance, 0.0))) >
                        convergence_share * greater(d_spectrum.power_at(home),
                                                    d_spectrum.background_at(home));
                    change += other.needs_refit ? 1 : 0;
                }
            });
            return change;
        });
    }

    const Team& d_team;
    const Plan& d_plan;
    const Spectrum<Real>& d_spectrum;
    ChannelState* d_states;
    GroupPlace d_place;
    double d_bins_per_channel;
    double d_coherent_residual;
    GroupResidual<Real, Team>& d_residual;
    List<FittedLine> d_entries;
    std::uint32_t* d_by_strength;
    std::size_t d_room;
    std::size_t d_allowed_fits;
    std::size_t d_fits = 0;
    // How many lines need a refit.
    int d_flagged = 0;
    // Between the channels under which two lines that touch are listed.
    Channel d_reach = window::reach;
};

} // namespace gr::sparsefft
