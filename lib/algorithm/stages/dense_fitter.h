// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/lobe_least_squares.h"
#include "algorithm/refinement.h"
#include "algorithm/stages/dense_candidates.h"
#include "algorithm/stages/fit_scratch.h"
#include "algorithm/stages/modulation.h"
#include "algorithm/stages/relaxation.h"

#include <cmath>

namespace gr::sparsefft {

// Fits a group's lines between the bins of a chunk's one frame, by the shape of the
// window's lobe. Their power is taken out of the spectrum. The team looks for candidates,
// and one member fits them. Until then an amplitude has the phase at the chunk's middle,
// where it does not depend on the position.
template <class Real, class Team>
class DenseFitter
{
public:
    SPARSEFFT_STAGE DenseFitter(const Team& team,
                                const Plan& plan,
                                const Thresholds& thresholds,
                                const Frames<Real>& frames,
                                const Spectrum<Real>& spectrum,
                                GroupPlace place,
                                const FitScratch<Real>& scratch,
                                std::size_t allowed_fits)
        : d_team(team),
          d_window(plan.window),
          d_thresholds(thresholds),
          d_seeks_drift(plan.max_drift_bins > 0),
          d_frames(frames),
          d_spectrum(spectrum),
          d_bins(reinterpret_cast<Phasor<Real>*>(scratch.residual)),
          d_place(place),
          d_fits{ scratch.fitted + line_room(plan, place.offset()), 0 },
          d_room(line_room(plan, place.with_margins().count())),
          d_allowed_fits(allowed_fits)
    {
    }

    // One member calls emit(line) for each line. Returns the fits spent.
    template <class Emit>
    SPARSEFFT_STAGE std::size_t fit(Emit emit)
    {
        // Each round finds the lines that the last round's lobes were hiding.
        constexpr int most_rounds = 3;
        SPARSEFFT_ROLLED
        for (int round = 0; round < most_rounds; ++round) {
            const std::size_t known = d_fits.size;
            add_candidates();
            if (d_fits.size == known) {
                break;
            }
            if (round == 0) {
                load_bins();
            }
            d_fits.size = lead(d_team, [&] {
                subtract_from(known);
                do {
                    refit_until_converged();
                } while (
                    remove_if([this](std::size_t index) { return is_crowded(index); }));
                return d_fits.size;
            });
        }
        return lead(d_team, [&] {
            // What a removed line gives back can bring its neighbours down too.
            while (
                remove_if([this](std::size_t index) { return !passes_gates(index); })) {
                refit_until_converged();
            }
            for (std::size_t index = 0; index < d_fits.size; ++index) {
                emit(finished(index));
            }
            return d_refits;
        });
    }

    // For relax(), which only the member that fits calls.
    SPARSEFFT_STAGE bool is_over_budget() const { return d_refits >= d_allowed_fits; }
    SPARSEFFT_STAGE bool needs_refit(std::size_t index) const
    {
        return d_fits[index].needs_refit;
    }

    SPARSEFFT_STAGE void refit(std::size_t index)
    {
        FittedLine& fit = d_fits[index];
        ++d_refits;
        const Line before = fit.line;
        restore(before);
        estimate_and_subtract(fit.line);
        fit.needs_refit = false;

        const double change =
            (fit.line.amplitude - before.amplitude).power() +
            fit.line.amplitude.power() * squared(fit.line.position - before.position);
        const Channel home = nearest_channel(fit.line.position);
        const Real left =
            greater(d_spectrum.power_at(home - 2), d_spectrum.power_at(home + 2));
        if (change > convergence_share * greater(left, d_spectrum.background_at(home))) {
            flag_neighbours_for_refit(index);
        }
    }

private:
    // Within this, one line's lobe touches the bins that another is estimated from.
    static constexpr double coupled_bins = window::reach + 2;

    SPARSEFFT_STAGE Phasor<Real>& residual(Channel bin) const
    {
        return d_bins[d_place.index_of(bin, d_spectrum.size)];
    }

    SPARSEFFT_STAGE void load_bins()
    {
        const ChannelRange reach = d_place.with_margins();
        const std::size_t count = lesser(reach.count(), d_spectrum.size);
        const std::size_t first = wrapped(reach.first, d_spectrum.size);
        const std::size_t kept = d_place.index_of(reach.first, d_spectrum.size);
        if (first + count <= d_frames.columns && kept + count <= d_spectrum.size) {
            for_each(d_team,
                     count,
                     [from = d_frames.row(0) + first, to = d_bins + kept](
                         std::size_t index) { to[index] = from[index]; });
            return;
        }
        for_each(d_team, count, [&](std::size_t index) {
            residual(reach.at(index)) =
                d_frames.at(0, wrapped(reach.at(index), d_spectrum.size));
        });
    }

    SPARSEFFT_VECTOR_STAGE void add_candidates()
    {
        vectorised([&] {
            const auto take = [&](std::size_t nth, Channel bin) {
                if (d_fits.size + nth < d_room) {
                    d_fits[d_fits.size + nth] = {
                        { { static_cast<double>(bin), 0 } }, 0, 0, false, false, true
                    };
                }
            };
            const std::size_t found = DenseCandidates(d_spectrum, d_thresholds)
                                          .select(d_team, d_place.range, take);
            d_fits.size = lesser(d_fits.size + found, d_room);
        });
    }

    // Subtracts the new fits, and puts all in order of position. Of those that are
    // coupled, the strongest goes first.
    SPARSEFFT_STAGE void subtract_from(std::size_t first)
    {
        const auto is_lower = [](const FittedLine& one, const FittedLine& other) {
            return one.line.position < other.line.position;
        };
        while (first < d_fits.size) {
            List<FittedLine> coupled{ d_fits.items + first, 1 };
            for (++first; first < d_fits.size &&
                          d_fits[first].line.position - coupled.back().line.position <
                              coupled_bins;
                 ++first) {
                ++coupled.size;
            }
            coupled.sort([this](const FittedLine& one, const FittedLine& other) {
                return d_spectrum.power_at(nearest_channel(one.line.position)) >
                       d_spectrum.power_at(nearest_channel(other.line.position));
            });
            for (FittedLine& fit : coupled) {
                estimate_and_subtract(fit.line);
            }
            coupled.sort(is_lower);
        }
        d_fits.sort(is_lower);
        for (std::size_t index = 0; index < d_fits.size; ++index) {
            d_fits[index].needs_refit = has_neighbour(index, coupled_bins);
        }
    }

    SPARSEFFT_VECTOR_STAGE void estimate_and_subtract(Line& line)
    {
        vectorised([&] {
            const auto value = [this](Channel bin) {
                return residual(bin).template as<double>() * window::channel_sign(bin);
            };
            const Channel home = nearest_channel(line.position);
            const Phasor<double> difference = value(home + 1) - value(home - 1);
            const Phasor<double> total =
                value(home - 1) + value(home) * 2 + value(home + 1);
            const double balance =
                total.power() > 0 ? (difference * total.conjugate()).re / total.power()
                                  : 0;
            line.position = d_place.confined(static_cast<double>(home) +
                                             d_window.offset_from_balance(balance));

            const window::Lobe lobe = d_window.lobe(line.position);
            line.amplitude = value(lobe.home) * (1 / lobe.gain(0));
            add(lobe, line.amplitude * -1);
        });
    }

    SPARSEFFT_STAGE void restore(const Line& line)
    {
        add(d_window.lobe(line.position), line.amplitude);
    }

    SPARSEFFT_STAGE void add(const window::Lobe& lobe, Phasor<double> amplitude)
    {
        const Channel first = lobe.home - window::reach;
        const Phasor<double> weight = amplitude * window::channel_sign(first);
        const auto add_at = [&](int step, Phasor<Real>& value, Real& power) {
            value = value +
                    (weight * (lobe.gains[step] * window::channel_sign(step))).as<Real>();
            power = value.power();
        };
        const std::size_t index = wrapped(first, d_spectrum.size);
        const std::size_t kept = d_place.index_of(first, d_spectrum.size);
        if (greater(index, kept) + window::lobe_channels <= d_spectrum.size) {
            Phasor<Real>* values = d_bins + kept;
            Real* powers = d_spectrum.power + index;
            SPARSEFFT_INDEPENDENT
            for (int step = 0; step < window::lobe_channels; ++step) {
                add_at(step, values[step], powers[step]);
            }
            return;
        }
        SPARSEFFT_ROLLED
        for (int step = 0; step < window::lobe_channels; ++step) {
            add_at(step,
                   residual(first + step),
                   d_spectrum.power[wrapped(first + step, d_spectrum.size)]);
        }
    }

    template <class Visit>
    SPARSEFFT_STAGE void
    for_each_neighbour(std::size_t index, double bins, Visit visit) const
    {
        const auto circle = static_cast<double>(d_spectrum.size);
        SPARSEFFT_ROLLED
        for (Channel direction = -1; direction <= 1; direction += 2) {
            for (Channel step = 1; step < static_cast<Channel>(d_fits.size); ++step) {
                FittedLine& other = d_fits[wrapped(
                    static_cast<Channel>(index) + direction * step, d_fits.size)];
                const double apart =
                    std::abs(other.line.position - d_fits[index].line.position);
                if (lesser(apart, std::abs(circle - apart)) >= bins) {
                    break;
                }
                if (!other.removed) {
                    visit(other);
                }
            }
        }
    }

    SPARSEFFT_STAGE bool has_neighbour(std::size_t index, double bins) const
    {
        bool any = false;
        for_each_neighbour(index, bins, [&](const FittedLine&) { any = true; });
        return any;
    }

    SPARSEFFT_STAGE void flag_neighbours_for_refit(std::size_t index)
    {
        for_each_neighbour(
            index, coupled_bins, [](FittedLine& other) { other.needs_refit = true; });
    }

    SPARSEFFT_STAGE void refit_until_converged()
    {
        // Lines 3 bins apart and 90 dB above the noise take about twenty.
        constexpr int most_sweeps = 40;
        relax(*this, most_sweeps, [this](auto visit) {
            for (std::size_t index = 0; index < d_fits.size; ++index) {
                visit(index);
            }
        });
    }

    SPARSEFFT_STAGE bool is_crowded(std::size_t index) const
    {
        bool crowded = false;
        for_each_neighbour(
            index, gate::closest_dense_lines_bins, [&](const FittedLine& other) {
                crowded |=
                    other.line.amplitude.power() >= d_fits[index].line.amplitude.power();
            });
        return crowded;
    }

    // Far enough to each side to catch the skirts of a broad peak.
    SPARSEFFT_STAGE double misfit_around(Channel home) const
    {
        constexpr int count = window::lobe_channels + 2;
        return sum_around<count>(d_spectrum.power,
                                 d_spectrum.size,
                                 home - count / 2,
                                 [](Real power) { return power; }) *
               (1.0 / count);
    }

    // With its best position, its errors, and the phase at the chunk's first sample.
    SPARSEFFT_VECTOR_STAGE Line finished(std::size_t index) const
    {
        return vectorised([=] {
            Line line = d_fits[index].line;
            const Channel home = nearest_channel(line.position);
            const double power = line.amplitude.power();
            const double background = d_spectrum.background_at(home);
            const double misfit = misfit_around(home);
            const bool is_clean = misfit <= gate::noise_margin * background;
            // Whitening magnifies whatever is not white noise.
            const bool is_alone = is_clean && !has_neighbour(index, 2 * window::reach);
            if (is_alone) {
                const Phasor<double> inverse = line.amplitude.conjugate() * (1 / power);
                line.position =
                    d_thresholds.least_squares.refined(line.position, [&](int step) {
                        return (residual(home + step).template as<double>() * inverse)
                                   .re *
                               window::channel_sign(home + step);
                    });
            }
            const double error = std::sqrt((is_clean ? background : misfit) / power);
            line.position_error_bins =
                static_cast<float>(error * (is_alone ? LobeLeastSquares::standard_error
                                                     : d_window.offset_error));
            line.drift_error_bins = static_cast<float>(error * d_window.drift_error);
            if (misfit > background) {
                line.modulation = take_dense_modulation(
                    d_window, d_spectrum, d_place.with_margins(), home, power);
            }
            line.amplitude = line.amplitude * phasor<double>(-line.position / 2);
            return line;
        });
    }

    SPARSEFFT_VECTOR_STAGE bool passes_gates(std::size_t index) const
    {
        return vectorised([=] {
            // Within this, two lobes run into each other.
            constexpr double overlapping_bins = 5;

            const Channel home = nearest_channel(d_fits[index].line.position);
            const double power = d_fits[index].line.amplitude.power();
            const double background = d_spectrum.background_at(home);
            const double misfit = misfit_around(home);
            return power > d_thresholds.active * background && !is_crowded(index) &&
                   gate::fits_lobe(power,
                                   misfit,
                                   background,
                                   has_neighbour(index, overlapping_bins)) &&
                   stands_clear(d_spectrum, d_thresholds.trusts_floor, power, home) &&
                   !is_sideband(index) &&
                   !(d_seeks_drift && misfit > background && sweeps(index));
        });
    }

    // As in GroupLines: it has a twin, or the stronger line leaves a residual.
    SPARSEFFT_LONG_STAGE bool is_sideband(std::size_t index) const
    {
        const Line& line = d_fits[index].line;
        const auto circle = static_cast<double>(d_spectrum.size);
        bool is_one = false;
        for_each_neighbour(index, gate::sideband_bins, [&](const FittedLine& carrier) {
            if (line.amplitude.power() >=
                gate::sideband_share * carrier.line.amplitude.power()) {
                return;
            }
            const double image = 2 * carrier.line.position - line.position;
            for_each_neighbour(index,
                               2 * gate::sideband_bins + gate::twin_bins,
                               [&](const FittedLine& twin) {
                                   is_one |= std::abs(circular_offset(
                                                 image, twin.line.position, circle)) <
                                             gate::twin_bins;
                               });
            const Channel bin = nearest_channel(image);
            is_one |= d_spectrum.power_at(bin) >
                      greater<double>(gate::sideband_share * line.amplitude.power(),
                                      gate::noise_margin * d_spectrum.background_at(bin));
        });
        return is_one;
    }

    // Whether a drift of a bin or more explains most of what a line leaves. To first
    // order it adds the window's second derivative, in quadrature.
    SPARSEFFT_LONG_STAGE bool sweeps(std::size_t index) const
    {
        constexpr double least_share = 0.75;
        const Line& line = d_fits[index].line;
        const window::Lobe lobe = d_window.lobe(line.position);
        const ChirpedWindow one_bin(d_window, { 0, 1 }, 1);
        // The amplitude has taken up the home bin's part.
        const double taken_up = one_bin.gain(lobe, 0).im / lobe.gain(0);
        double projection = 0;
        double norm = 0;
        double left = 0;
        SPARSEFFT_ROLLED
        for (int step = 1 - window::reach; step < window::reach; ++step) {
            const Channel bin = lobe.home + step;
            const Phasor<double> value =
                residual(bin).template as<double>() * window::channel_sign(bin);
            const double shape = one_bin.gain(lobe, step).im - taken_up * lobe.gain(step);
            projection += shape * (value * line.amplitude.conjugate()).im;
            norm += shape * shape;
            left += value.power();
        }
        const double power = line.amplitude.power();
        const double drift_bins = projection / (norm * power);
        return std::abs(drift_bins) >= 1 &&
               squared(drift_bins) * norm * power > least_share * left &&
               squared(drift_bins / d_window.drift_error) * power >
                   gate::drift_chi_squared * d_spectrum.background_at(lobe.home);
    }

    // Returns whether it removed any.
    template <class Predicate>
    SPARSEFFT_STAGE bool remove_if(Predicate is_bad)
    {
        bool has_removed = false;
        for (std::size_t index = 0; index < d_fits.size; ++index) {
            if (is_bad(index)) {
                restore(d_fits[index].line);
                d_fits[index].removed = has_removed = true;
                flag_neighbours_for_refit(index);
            }
        }
        if (has_removed) {
            d_fits.filter([](const FittedLine& fit) { return !fit.removed; });
        }
        return has_removed;
    }

    const Team& d_team;
    const FrameWindow& d_window;
    const Thresholds& d_thresholds;
    bool d_seeks_drift;
    const Frames<Real>& d_frames;
    Spectrum<Real> d_spectrum;
    Phasor<Real>* d_bins;
    GroupPlace d_place;
    List<FittedLine> d_fits;
    std::size_t d_room;
    std::size_t d_allowed_fits;
    // Only the member that fits counts them.
    std::size_t d_refits = 0;
};

} // namespace gr::sparsefft
