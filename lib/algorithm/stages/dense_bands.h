// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/stages/band_rows.h"
#include "algorithm/stages/band_scratch.h"
#include "algorithm/stages/spectrogram.h"
#include "algorithm/stages/stretches.h"

#include <cmath>

namespace gr::sparsefft {

// Measures one band of a dense plan. With one frame, time is in the bins' phases: their
// autocorrelation over frequency is the Fourier series of the band's power over time. The
// window hides the chunk's outer sixths, so a signal that reaches them is taken to go on.
template <class Real, class Team>
class DenseBand
{
public:
    // The lines must be out of the frame, and out of `power`.
    SPARSEFFT_STAGE DenseBand(const Team& team,
                              const Plan& plan,
                              const Frames<Real>& frames,
                              const Real* power,
                              const BandSite<Real>& site,
                              const BandScratch<Real>& scratch,
                              BandRows<Team>& rows)
        : d_team(team),
          d_window(plan.window),
          d_frames(frames),
          d_power(power),
          d_site(site),
          d_scratch(scratch),
          d_rows(rows),
          d_length(static_cast<double>(plan.fft_size)),
          d_range(site.range.widened(window::reach).within(site.window)),
          d_bins(d_range.widened(-greater<Channel>(0, (d_range.width() - most_bins) / 2)))
    {
    }

    SPARSEFFT_LONG_STAGE void add_rows()
    {
        // A steady signal's neighbouring bins differ from the window's correlation by
        // more than this log-likelihood ratio in one band of thirty.
        constexpr double worth_a_look = 3.5;

        const auto excess = [this](Channel bin) { return excess_in(bin); };
        Occupancy occupancy =
            measure_occupancy(d_team, d_window, d_range, 1, excess, [this](Channel bin) {
                return noise_in(bin);
            });
        if (!(occupancy.power > 0)) {
            return;
        }
        const double steady = d_window.noise_correlation(1);
        const Phasor<double> correlation = lag_sum(1) * (1 / lag_sum(0).re);
        const double shape = signal_shape(d_team, d_window, d_bins, excess);
        const double surprise = d_window.correlation_channels * shape *
                                std::log((1 + steady * (steady - 2 * correlation.re)) /
                                         greater(1 - correlation.power(), 1e-9));
        if (widen_to_sweep(occupancy, correlation) || !(surprise > worth_a_look)) {
            d_rows.add(occupancy, { 0, d_length, 0 });
        } else {
            cut_in_time(occupancy, shape);
        }
    }

private:
    // Half of the main lobe of the window over the lags.
    static constexpr Channel blurred_slots = window::reach / 2;
    // This many in its middle tell a band's times.
    static constexpr Channel most_bins = 512;
    static constexpr auto slots = static_cast<Channel>(dense_slots);

    SPARSEFFT_STAGE double noise_in(Channel bin) const
    {
        return d_site.noise[d_frames.column_at(bin)];
    }

    SPARSEFFT_STAGE double excess_in(Channel bin) const
    {
        const std::size_t column =
            d_frames.column_at(d_site.stand_in_for(bin, d_frames.channels));
        return d_power[column] - d_site.noise[column];
    }

    // With its phase at the chunk's middle.
    SPARSEFFT_STAGE Phasor<double> value_of(Channel bin) const
    {
        const bool is_own = d_site.stand_in_for(bin, d_frames.channels) == bin;
        return d_frames.at(0, wrapped(bin, d_frames.channels)).template as<double>() *
               (is_own ? window::channel_sign(bin) : 0);
    }

    // Cutting a band off abruptly would spread the last bins' power over all times.
    SPARSEFFT_STAGE double taper_at(Channel bin) const
    {
        const Channel depth = lesser(bin - d_bins.first, d_bins.last - bin) + 1;
        return d_bins == d_range || depth >= slots ? 1
                                                   : static_cast<double>(depth) / slots;
    }

    SPARSEFFT_STAGE Phasor<double> tapered(Channel bin) const
    {
        return value_of(bin) * taper_at(bin);
    }

    SPARSEFFT_LONG_STAGE Phasor<double> lag_sum(Channel lag) const
    {
        return sum_over(d_team, { d_bins.first, d_bins.last - lag }, [&](Channel bin) {
            return tapered(bin + lag) * tapered(bin).conjugate();
        });
    }

    // The window leaves only the middle of a sweep. Its group delay rises evenly with
    // frequency, and the slope gives the whole. Returns whether the band is one.
    SPARSEFFT_LONG_STAGE bool widen_to_sweep(Occupancy& occupancy,
                                             Phasor<double> correlation) const
    {
        // A signal that lasts has a correlation under the first, and a mean time within
        // the second of the middle. The delay of a sweep follows frequency at least this
        // well.
        constexpr double most_correlation = 0.9;
        constexpr double furthest_time = 0.08;
        constexpr double least_fit = 0.7;
        // Only of all its bins: a few of a wide sweep's are a short burst.
        if ((d_bins == d_range && correlation.power() > squared(most_correlation)) ||
            std::abs(correlation.turns()) > furthest_time) {
            return false;
        }

        enum : std::size_t {
            total,
            offset,
            time,
            offset_square,
            time_square,
            product,
            count
        };
        const Channel stride = 1 + d_range.width() / 64;
        const Sums<count> sums =
            sum_over(d_team, { 0, (d_range.width() - 2) / stride }, [&](Channel step) {
                const Channel bin = d_range.first + step * stride;
                const Phasor<double> pair = value_of(bin) * value_of(bin + 1).conjugate();
                const double weight =
                    greater(std::sqrt(pair.power()) - noise_in(bin), 0.0);
                const double x = static_cast<double>(bin) + 0.5 - occupancy.centre;
                const double delay = pair.turns();
                return Sums<count>{ weight,
                                    weight * x,
                                    weight * delay,
                                    weight * x * x,
                                    weight * delay * delay,
                                    weight * x * delay };
            });
        const auto mean = [&](std::size_t term) { return sums[term] / sums[total]; };
        const double variance = mean(offset_square) - squared(mean(offset));
        const double covariance = mean(product) - mean(offset) * mean(time);
        const double fit =
            squared(covariance) / (variance * (mean(time_square) - squared(mean(time))));
        if (!(fit > least_fit)) {
            return false;
        }
        const double sweep = greater(variance - d_window.lobe_variance, 0.0) / covariance;
        if (!(std::abs(sweep) < static_cast<double>(3 * d_range.width()))) {
            return false;
        }
        occupancy.centre += mean(offset) - sweep * mean(time);
        occupancy.width = greater(occupancy.width, std::abs(sweep));
        occupancy.width_error =
            occupancy.width *
            std::sqrt((1 / fit - 1) * d_window.correlation_channels *
                      static_cast<double>(stride) / static_cast<double>(d_range.width()));
        occupancy.centre_error = occupancy.width_error / 4;
        return true;
    }

    SPARSEFFT_STAGE static double time_of(Channel slot)
    {
        return (static_cast<double>(slot) + 0.5) / slots;
    }

    // The window's squared weight in a slot, over its mean.
    SPARSEFFT_STAGE double share_in(Channel slot) const
    {
        return squared(d_window.weight(time_of(slot), 1)) / d_window.noise_bandwidth;
    }

    SPARSEFFT_LONG_STAGE void cut_in_time(const Occupancy& whole, double shape)
    {
        // Where every window is within 35 dB of its top.
        const ChannelRange seen{ slots / 6, slots - 1 - slots / 6 };
        const auto bins = static_cast<double>(d_bins.width());
        const double noise = sum_over(d_team, d_bins, [this](Channel bin) {
            return noise_in(bin) * squared(taper_at(bin));
        });
        const Channel lags = lesser(slots, d_bins.width());
        // The series of the band's power and of the noise's, each under a window.
        constexpr FrameWindow lag_window = four_term_window();
        Phasor<double>* terms = d_scratch.lags;
        Real* ratios = d_scratch.by_frame;
        Real* gains = ratios + slots;
        Real* levels = gains + slots;
        Real* noise_terms = levels + slots;
        SPARSEFFT_ROLLED
        for (Channel lag = 0; lag < lags; ++lag) {
            const auto order = static_cast<double>(lag);
            const double taper = (lag == 0 ? 1 : 2) *
                                 lag_window.weight(0.5 + order / (2 * slots), 1) /
                                 lag_window.weight(0.5, 1);
            const Phasor<double> term = lag_sum(lag) * taper;
            lead(d_team, [&] {
                terms[lag] = term;
                noise_terms[lag] = static_cast<Real>(
                    taper * d_window.noise_correlation(lag) * (1 - order / bins));
            });
        }
        // Cutting the bins off spreads those at the ends over all times, and so does
        // cutting the series off. Where that outweighs the noise, a slot says little.
        // Both shares have 5 dB to spare.
        constexpr double end_leakage = 2;
        constexpr double series_leakage = 1e-4;
        const double at_ends = sum_over(d_team,
                                        { 0, window::reach - 1 },
                                        [this](Channel step) {
                                            return tapered(d_bins.first + step).power() +
                                                   tapered(d_bins.last - step).power();
                                        }) /
                               window::reach;
        const double leakage =
            (end_leakage * at_ends + series_leakage * terms[0].re) / noise;
        const double best_gain = 1 / (1 + leakage / share_in(slots / 2));
        for_each(d_team, dense_slots, [&](std::size_t slot) {
            const Phasor<double> step =
                phasor<double>(time_of(static_cast<Channel>(slot)) - 0.5);
            Phasor<double> turn{ 1, 0 };
            double power = 0;
            double expected = 0;
            SPARSEFFT_ROLLED
            for (Channel lag = 0; lag < lags; ++lag, turn = turn * step) {
                power += (terms[lag] * turn).re;
                expected += noise_terms[lag] * turn.re;
            }
            const double level = power / noise - expected;
            const double doubt = greater(expected, 0.0) + leakage;
            ratios[slot] = static_cast<Real>(clamped(1 + level / doubt, 0.0, 1e30));
            gains[slot] = static_cast<Real>(
                lesser(share_in(static_cast<Channel>(slot)) / (doubt * best_gain), 1.0));
            levels[slot] = static_cast<Real>(level);
        });

        const double per_slot = d_window.correlation_channels / slots;
        Stretches search(
            d_team,
            seen,
            Shapes{ bins / slots, lesser(bins / slots, shape * per_slot), blurred_slots },
            [=](Channel slot) -> double { return ratios[slot]; },
            [=](Channel slot) -> double { return gains[slot]; });
        const List<ChannelRange> stretches =
            search.find(search.cautious_snr() + search.typical_snr(seen),
                        d_scratch.cuts,
                        d_rows.room_for(most_cuts));
        d_rows.count_cut(stretches.size);
        const double total =
            sum_over(d_team, { 0, slots - 1 }, [=](Channel slot) -> double {
                return levels[slot];
            });
        for (std::size_t index = 0; index < stretches.size; ++index) {
            ChannelRange on = stretches[index];
            on.first = index > 0 || search.stops_short(on, seen, -1) ? on.first : 0;
            on.last = index + 1 < stretches.size ||
                              search.stops_short(stretches[index], seen, 1)
                          ? on.last
                          : slots - 1;
            const double energy = sum_over(
                d_team, on, [=](Channel slot) -> double { return levels[slot]; });
            on = at_half_level(on, seen, ratios);
            Occupancy occupancy = whole;
            occupancy.power *=
                clamped(energy / total, 0.0, 1.0) * slots /
                sum_over(d_team, on, [this](Channel slot) { return share_in(slot); });
            const double slot_length = d_length / slots;
            d_rows.add(occupancy,
                       { slot_length * static_cast<double>(on.first),
                         slot_length * static_cast<double>(on.last + 1),
                         on.width() == slots ? 0 : slot_length });
        }
    }

    // The series is cut short, which smears each edge over a few slots.
    SPARSEFFT_STAGE ChannelRange at_half_level(ChannelRange on,
                                               ChannelRange seen,
                                               const Real* ratios) const
    {
        const ChannelRange known = on.within(seen);
        const Sums<2> sums = sum_over(d_team, known, [=](Channel slot) {
            return Sums<2>{ ratios[slot], squared<double>(ratios[slot]) };
        });
        // The mean weighted by itself, which the smeared edges hardly lower.
        const double half = sums[1] / (2 * sums[0]);
        const auto steps = [&](Channel from, Channel side) {
            return static_cast<Channel>(
                find_first(d_team, known.count() - 1, [&](std::size_t step) {
                    return ratios[from + side * static_cast<Channel>(step)] >= half;
                }));
        };
        return { on.first == 0 ? 0 : on.first + steps(on.first, 1),
                 on.last == slots - 1 ? on.last : on.last - steps(on.last, -1) };
    }

    const Team& d_team;
    const FrameWindow& d_window;
    const Frames<Real>& d_frames;
    const Real* d_power;
    const BandSite<Real>& d_site;
    const BandScratch<Real>& d_scratch;
    BandRows<Team>& d_rows;
    double d_length;
    ChannelRange d_range;
    ChannelRange d_bins;
};

} // namespace gr::sparsefft
