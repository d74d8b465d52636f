// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/line.h"
#include "algorithm/stages/groups.h"
#include "algorithm/stages/series.h"

#include <cmath>
#include <cstdint>

namespace gr::sparsefft {

// A line's values in every frame, beside a model of them with amplitude 1.
struct Correlation {
    // Of the values times the model's conjugate.
    Moments<double> sums;
    // Mean powers.
    double model_power;
    double power;

    SPARSEFFT_PORTABLE Phasor<double> amplitude(std::size_t frames) const
    {
        return sums.zeroth * (1 / (model_power * static_cast<double>(frames)));
    }
};

// The channels of one group in every frame, less the lines fitted so far. It keeps the
// spectrum's powers in step.
template <class Real, class Team>
class GroupResidual
{
public:
    SPARSEFFT_STAGE GroupResidual(const Team& team,
                                  const Plan& plan,
                                  const Frames<Real>& frames,
                                  const Spectrum<Real>& spectrum,
                                  GroupPlace place,
                                  Real* storage)
        : d_team(team),
          d_window(plan.window),
          d_frames(frames),
          d_spectrum(spectrum),
          d_storage(storage),
          d_place(place),
          d_bins_per_channel(plan.bins_per_channel())
    {
    }

    SPARSEFFT_STAGE const Frames<Real>& frames() const { return d_frames; }
    SPARSEFFT_STAGE const Spectrum<Real>& spectrum() const { return d_spectrum; }
    SPARSEFFT_STAGE const GroupPlace& place() const { return d_place; }

    // The channels whose power has changed since the last call, and `channel`.
    SPARSEFFT_STAGE ChannelRange take_changed(Channel channel)
    {
        const ChannelRange changed = d_changed.joined({ channel, channel });
        d_changed = none_changed();
        return changed;
    }

    // Copied out of the frames when it is first asked for.
    SPARSEFFT_STAGE Series<Real> channel(Channel channel)
    {
        ensure_loaded(channel);
        return row(channel);
    }

    // In the channel nearest to a steady line.
    SPARSEFFT_STAGE Moments<double> moments(Channel home, double position)
    {
        return d_team.moments(channel(home), oscillator_at(position), d_frames.offsets);
    }

    // The matched filter for a chirp, which takes the nearest channel of each frame. It
    // leaves the values in the team's baseband(), and the model in its oscillator().
    SPARSEFFT_VECTOR_STAGE Correlation follow(const Chirp chirp)
    {
        return vectorised([=]() -> Correlation {
            load_around(chirp, 0);
            const Series<Real> values = d_team.baseband();
            const Series<Real> model = chirp_tone(chirp);
            const Parabola gain =
                ChirpedWindow(d_window, chirp, d_bins_per_channel).home_gain();
            for_each(d_team, d_frames.count, [&](std::size_t frame) {
                const double position =
                    chirp.position_at(d_frames.times[frame], d_bins_per_channel);
                const Channel home = nearest_channel(position);
                const Phasor<double> weight =
                    gain(squared(position - static_cast<double>(home))) *
                    window::channel_sign(home);
                values.set(frame, row(home)[frame]);
                model.set(frame, model[frame] * weight.as<Real>());
            });
            return { d_team.moments(values, model, d_frames.offsets),
                     mean_power(model),
                     mean_power(values) };
        });
    }

    // The same, and then mixes the values down by the model.
    SPARSEFFT_STAGE Correlation mix_down(const Chirp chirp)
    {
        const Correlation correlation = follow(chirp);
        d_team.mix_down(d_team.baseband(), d_team.oscillator(), d_team.baseband());
        return correlation;
    }

    SPARSEFFT_STAGE void subtract(const Line& line) { add(line, -1); }
    SPARSEFFT_STAGE void restore(const Line& line) { add(line, 1); }

    // The mean power of a line that has been subtracted, and of what is left under it.
    struct Levels {
        double line;
        double left;
    };
    SPARSEFFT_STAGE Levels levels(const Line& line)
    {
        if (line.drift_bins != 0) {
            const Correlation correlation = follow(line);
            return { line.amplitude.power() * correlation.model_power,
                     correlation.power };
        }
        const Channel home = nearest_channel(line.position);
        return { line.amplitude.power() * squared(d_window.gain_in(home, line.position)),
                 d_spectrum.power_at(home) };
    }

    // The power that is surely left under a line that has been subtracted, as it was
    // before the frames' gains. A step of the receiver's gain leaves much, in frames that
    // the fit has given little weight.
    SPARSEFFT_LONG_STAGE double left_before_gains(const Line& line)
    {
        // In standard errors, and for the error of the frames' levels.
        constexpr double noise_margin = 3;
        constexpr double level_margin = 1.25;
        const Channel home = nearest_channel(line.position);
        if (line.drift_bins != 0) {
            follow(line);
        }
        const Series<Real> values =
            line.drift_bins != 0 ? d_team.baseband() : channel(home);
        const double noise = level_margin * d_spectrum.background_at(home);
        const Sums<2> sums = sum(d_team, values.size, [&](std::size_t frame) {
            const double level = 1 / squared<double>(d_frames.gains[frame]);
            return Sums<2>{ level * (values[frame].power() - noise),
                            squared(level * noise) };
        });
        return (sums[0] - noise_margin * std::sqrt(sums[1])) /
               static_cast<double>(values.size);
    }

    // Of what is left around a line that has been subtracted.
    SPARSEFFT_VECTOR_STAGE gate::Scatter scatter(const Line& line, std::size_t segments)
    {
        return vectorised([=, &line]() -> gate::Scatter {
            const Channel home = nearest_channel(line.position);
            Correlation correlation{ {}, 1, d_spectrum.power_at(home) };
            if (line.drift_bins != 0) {
                correlation = mix_down(line);
            } else {
                d_team.mix_down(
                    channel(home), oscillator_at(line.position), d_team.baseband());
            }
            const double scale = correlation.model_power;
            const gate::Scatter scaled = scatter_of(
                d_team, d_team.baseband(), correlation.power * scale, segments);
            return { scaled.between / scale, scaled.white / scale };
        });
    }

    // Loads the channels up to `reach` from those that a chirp passes, and returns them.
    SPARSEFFT_STAGE ChannelRange load_around(const Chirp chirp, Channel reach)
    {
        const double half_sweep = chirp.half_sweep(d_bins_per_channel);
        const ChannelRange range{ nearest_channel(chirp.position - half_sweep) - reach,
                                  nearest_channel(chirp.position + half_sweep) + reach };
        ensure_loaded(range.first);
        ensure_loaded(range.last);
        return range;
    }

    // Of a channel that has been loaded.
    SPARSEFFT_STAGE Series<Real> row(Channel channel) const
    {
        const std::size_t frames = d_frames.count;
        const std::size_t index = d_place.index_of(channel, d_spectrum.size);
        return Series<Real>::in(d_storage + 2 * frames * index, frames);
    }

    // For whoever uses the team's oscillator() as scratch.
    SPARSEFFT_STAGE Series<Real> borrow_oscillator()
    {
        d_is_oscillator_set = false;
        return d_team.oscillator();
    }

private:
    // It adds nothing to a range that it is joined with.
    SPARSEFFT_STAGE static ChannelRange none_changed()
    {
        return { INT64_MAX, INT64_MIN };
    }

    SPARSEFFT_STAGE void ensure_loaded(Channel channel)
    {
        if (channel < d_loaded.first || channel > d_loaded.last) {
            load_up_to(channel);
        }
    }

    // The team takes as many channels at a time as suits it, within the group's margins.
    SPARSEFFT_LONG_STAGE void load_up_to(Channel channel)
    {
        constexpr Channel most = Team::channels_per_load;
        const auto size = static_cast<Channel>(d_spectrum.size);
        const ChannelRange own = d_place.with_margins().joined({ channel, channel });
        if (d_loaded.width() == 0) {
            d_loaded.first = greater(own.first, channel - (most - 1) / 2);
            d_loaded.last = d_loaded.first - 1;
        }
        SPARSEFFT_ROLLED
        while ((channel < d_loaded.first || channel > d_loaded.last) &&
               d_loaded.width() < size) {
            const Channel count = lesser(most, size - d_loaded.width());
            const ChannelRange next =
                (channel < d_loaded.first
                     ? ChannelRange{ d_loaded.first - count, d_loaded.first - 1 }
                     : ChannelRange{ d_loaded.last + 1, d_loaded.last + count })
                    .within(own);
            for_each_run(next,
                         [&](Channel /*first*/, std::size_t index, SeriesRun<Real> run) {
                             d_team.load(d_frames, index, run);
                         });
            d_loaded = d_loaded.joined(next);
        }
    }

    // Calls visit(first, index, run) for the parts of a range that cross neither the
    // storage's seam nor the spectrum's, in which channel `first` has that index.
    template <class Visit>
    SPARSEFFT_STAGE void for_each_run(ChannelRange range, Visit visit) const
    {
        const std::size_t size = d_spectrum.size;
        SPARSEFFT_ROLLED
        while (range.width() > 0) {
            const std::size_t index = wrapped(range.first, size);
            const std::size_t kept = d_place.index_of(range.first, size);
            const std::size_t count = lesser(range.count(), size - greater(index, kept));
            visit(range.first, index, SeriesRun<Real>{ row(range.first), count });
            range.first = range.at(count);
        }
    }

    SPARSEFFT_STAGE double mean_power(Series<Real> values) const
    {
        return d_team.moments(values, values, d_frames.offsets).zeroth.re /
               static_cast<double>(values.size);
    }

    SPARSEFFT_STAGE Series<Real> chirp_tone(const Chirp chirp)
    {
        const Series<Real> tone = borrow_oscillator();
        const double* times = d_frames.times;
        const Real* gains = d_frames.gains;
        const double bins_per_channel = d_bins_per_channel;
        for_each(d_team, tone.size, [=](std::size_t frame) {
            tone.set(frame,
                     phasor<Real>(chirp.turns_at(times[frame], bins_per_channel)) *
                         gains[frame]);
        });
        return tone;
    }

    // The last one is kept: a refit starts where its line has just been put back.
    SPARSEFFT_STAGE Series<Real> oscillator_at(double position)
    {
        if (!d_is_oscillator_set || position != d_oscillator_position) {
            d_team.set_tone(position, d_frames, d_team.oscillator());
            d_oscillator_position = position;
            d_is_oscillator_set = true;
        }
        return d_team.oscillator();
    }

    SPARSEFFT_STAGE void add(const Line& line, double sign)
    {
        if (line.drift_bins == 0) {
            add_steady(line, sign);
        } else {
            add_chirp(line, sign);
        }
    }

    SPARSEFFT_VECTOR_STAGE void add_chirp(const Line line, double sign)
    {
        vectorised([=] {
            const ChannelRange range = load_around(line, window::reach);
            d_changed = d_changed.joined(range);
            const Series<Real> tone = chirp_tone(line);
            const ChirpedWindow chirped(d_window, line, d_bins_per_channel);
            for_each(d_team, d_frames.count, [&](std::size_t frame) {
                for_each_lobe_value(
                    chirped,
                    line.position_at(d_frames.times[frame], d_bins_per_channel),
                    line.amplitude * tone[frame].template as<double>() * sign,
                    [&](Channel target, Phasor<double> value) {
                        const Series<Real> values = row(target);
                        values.set(frame, values[frame] + value.as<Real>());
                    });
            });
            SPARSEFFT_ROLLED
            for (Channel target = range.first; target <= range.last; ++target) {
                store(d_team,
                      d_spectrum.power[wrapped(target, d_spectrum.size)],
                      static_cast<Real>(mean_power(row(target))));
            }
        });
    }

    SPARSEFFT_VECTOR_STAGE void add_steady(const Line line, double sign)
    {
        vectorised([=] {
            // A weak line has nothing to take from the ends of its lobe.
            constexpr double unnoticed_share = 2e-2;

            const Series<Real> tone = oscillator_at(line.position);
            const window::Lobe lobe = d_window.signed_lobe(line.position);
            const auto is_noticed = [&](int step) {
                return line.amplitude.power() * squared(lobe.gain(step)) >=
                       unnoticed_share * d_spectrum.background_at(lobe.home + step);
            };
            int reach = window::reach;
            SPARSEFFT_ROLLED
            while (reach > 2 && !is_noticed(-reach) && !is_noticed(reach)) {
                --reach;
            }
            const ChannelRange range =
                ChannelRange{ lobe.home, lobe.home }.widened(reach);
            d_changed = d_changed.joined(range);
            ensure_loaded(range.first);
            ensure_loaded(range.last);
            const Phasor<Real> amplitude =
                (line.amplitude * (sign * window::channel_sign(lobe.home))).as<Real>();
            for_each_run(
                range, [&](Channel first, std::size_t index, SeriesRun<Real> run) {
                    d_team.add(run,
                               amplitude,
                               lobe.gains.data() + (first - lobe.home + window::reach),
                               tone,
                               d_spectrum.power + index);
                });
        });
    }

    const Team& d_team;
    const FrameWindow& d_window;
    const Frames<Real>& d_frames;
    const Spectrum<Real>& d_spectrum;
    Real* d_storage;
    GroupPlace d_place;
    double d_bins_per_channel;
    ChannelRange d_loaded{ 0, -1 };
    ChannelRange d_changed = none_changed();
    double d_oscillator_position = 0;
    bool d_is_oscillator_set = false;
};

} // namespace gr::sparsefft
