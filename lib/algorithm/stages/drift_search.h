// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/stages/group_residual.h"
#include "algorithm/stages/lag_search.h"

#include <cmath>

namespace gr::sparsefft {

// Finds a line that drifts too far for a steady fit to start from, coarse to fine. A
// regression of each frame's centroid on its time gives the frequency and the drift to a
// small part of a channel. Lag products then narrow them down to under a bin.
template <class Real, class Team>
class DriftSearch
{
public:
    SPARSEFFT_STAGE
    DriftSearch(const Team& team, const Plan& plan, GroupResidual<Real, Team>& residual)
        : d_team(team),
          d_plan(plan),
          d_residual(residual),
          d_bins_per_channel(plan.bins_per_channel())
    {
    }

    struct Result {
        bool is_found;
        Chirp chirp;
        // Its work, in steady fits.
        std::size_t fits;
    };

    SPARSEFFT_LONG_STAGE Result find(Channel peak)
    {
        // A steady line's lobe stays within 6 dB of its top over this many channels, with
        // one to spare for noise.
        constexpr double lobe_channels = 5;
        // In standard errors of the regression.
        constexpr double search_errors = 3;
        constexpr std::size_t grid_points_per_fit = 16;

        const ChannelRange hump = hump_around(peak);
        const double least_sweep = static_cast<double>(hump.width()) - lobe_channels;
        if (least_sweep * d_bins_per_channel > d_plan.max_drift_bins) {
            return {};
        }
        Ridge ridge{ { static_cast<double>(hump.first + hump.last) / 2, 0 }, 0, true };
        const int rounds = least_sweep > 0 ? 3 : 2;
        SPARSEFFT_ROLLED
        for (int round = 0; round < rounds && ridge.holds_its_level; ++round) {
            ridge = regress(ridge.chirp, corridor + (round == 0 ? hump.width() / 2 : 0));
        }
        // The slope of a regression has this many times the error of its mean.
        const double reach = search_errors * ridge.error_bins;
        const double drift_reach = reach / std::sqrt(frames().weights->times.variance);
        if (!ridge.holds_its_level ||
            least_sweep * d_bins_per_channel >
                std::abs(ridge.chirp.drift_bins) + drift_reach) {
            return { false, {}, 1 };
        }

        d_residual.mix_down(ridge.chirp);
        const LagEstimate coarse =
            search_lag_products(d_team,
                                d_team.baseband(),
                                frames().offsets,
                                1,
                                reach,
                                lesser(drift_reach, 2 * d_plan.max_drift_bins),
                                d_team.spare(),
                                d_residual.borrow_oscillator());
        Chirp chirp = moved(ridge.chirp, coarse.bins, coarse.drift_bins);
        // Each lag leaves an error that is small enough for one three times as long.
        SPARSEFFT_ROLLED
        for (std::size_t lag = 1; 2 * lag < frames().count; lag *= 3) {
            chirp = refined(chirp, lag);
        }
        return { true, chirp, 8 + coarse.grid_points / grid_points_per_fit };
    }

private:
    // A centroid takes this many channels to each side, which hold 99.8% of a lobe.
    static constexpr Channel corridor = 2;

    struct Ridge {
        Chirp chirp;
        // Of its position.
        double error_bins;
        bool holds_its_level;
    };

    SPARSEFFT_STAGE const Frames<Real>& frames() const { return d_residual.frames(); }

    SPARSEFFT_STAGE Chirp moved(Chirp chirp, double bins, double drift_bins) const
    {
        return d_residual.place().confined(
            { chirp.position + bins / d_bins_per_channel, chirp.drift_bins + drift_bins },
            d_plan);
    }

    // The channels whose power above the background is within 6 dB of the peak's.
    SPARSEFFT_STAGE ChannelRange hump_around(Channel peak) const
    {
        const Spectrum<Real>& spectrum = d_residual.spectrum();
        const ChannelRange group = d_residual.place().range;
        const auto excess = [&](Channel channel) {
            return spectrum.power_at(channel) - spectrum.background_at(channel);
        };
        // Further than the widest sweep, it makes no difference.
        const auto furthest =
            static_cast<Channel>(d_plan.max_drift_bins / d_bins_per_channel) +
            window::lobe_channels;
        const auto reach = [&](Channel side, Channel room) {
            return static_cast<Channel>(find_first(
                d_team,
                static_cast<std::size_t>(lesser(room, furthest)),
                [&](std::size_t step) {
                    return 4 * excess(peak + side * static_cast<Channel>(step + 1)) <
                           excess(peak);
                }));
        };
        return { peak - reach(-1, peak - group.first),
                 peak + reach(1, group.last - peak) };
    }

    // Takes the centroids of the channels up to `reach` from a guess.
    SPARSEFFT_VECTOR_STAGE Ridge regress(const Chirp guess, Channel reach)
    {
        return vectorised([=]() -> Ridge {
            enum : std::size_t {
                total,
                by_time,
                by_square,
                moment,
                moment_by_time,
                squares,
                by_gain,
                gain_squares,
                count
            };
            const Real background =
                d_residual.spectrum().background_at(nearest_channel(guess.position));
            // Each frame's power, and its first moment about the guess.
            const Series<Real> centroids = d_team.spare();
            const ChannelRange passed = d_residual.load_around(guess, reach);
            for_each(d_team, centroids.size, [=](std::size_t frame) {
                centroids.set(frame, {});
            });
            const Real* offsets = frames().offsets;
            const auto sweep = static_cast<Real>(guess.drift_bins / d_bins_per_channel);
            const Real furthest = static_cast<Real>(reach) + Real{ 0.5 };
            SPARSEFFT_ROLLED
            for (Channel channel = passed.first; channel <= passed.last; ++channel) {
                const Series<Real> values = d_residual.row(channel);
                const auto middle =
                    static_cast<Real>(static_cast<double>(channel) - guess.position);
                for_each(d_team, centroids.size, [=](std::size_t frame) {
                    const Real distance = middle - sweep * offsets[frame];
                    const Real excess =
                        (values[frame].power() - background) *
                        (std::abs(distance) <= furthest ? Real{ 1 } : Real{ 0 });
                    centroids.set(frame,
                                  centroids[frame] +
                                      Phasor<Real>{ excess, excess * distance });
                });
            }
            const Sums<count> sums = sum(d_team, frames().count, [&](std::size_t frame) {
                const double power = centroids.re[frame];
                const double first = centroids.im[frame];
                const double time = offsets[frame];
                const double gain = squared(frames().gains[frame]);
                return Sums<count>{ power,        power * time, power * time * time,
                                    first,        first * time, power * power,
                                    power * gain, gain * gain };
            });
            const double determinant =
                sums[total] * sums[by_square] - squared(sums[by_time]);
            if (!(sums[total] > 0 && determinant > 0)) {
                return { guess, 0, false };
            }
            const double shift =
                (sums[by_square] * sums[moment] - sums[by_time] * sums[moment_by_time]) /
                determinant;
            const double slope =
                (sums[total] * sums[moment_by_time] - sums[by_time] * sums[moment]) /
                determinant;

            // The variance of the frames' powers over their squared mean, and what noise
            // alone makes it for a line. Narrow noise has 1 more, and two equal lines
            // 0.5.
            const auto frame_count = static_cast<double>(frames().count);
            const double mean = sums[total] / frame_count;
            const double ripple =
                (sums[squares] - squared(sums[by_gain]) / sums[gain_squares]) /
                (frame_count * mean * mean);
            const double noise_share = d_plan.window.noise_bandwidth * background / mean;
            const double noise_ripple =
                d_plan.window.correlation_channels * noise_share * (1 + noise_share);
            constexpr double most_ripple = 0.3;
            // Whatever ripples a frame's power moves its centroid, by this many channels.
            constexpr double centroid_error = 0.55;
            return { moved(guess, shift * d_bins_per_channel, slope * d_bins_per_channel),
                     centroid_error * d_bins_per_channel *
                         std::sqrt(greater(ripple, noise_ripple) / frame_count),
                     ripple < most_ripple + 2 * noise_ripple };
        });
    }

    // The products' phase is the gap times the frequency's error at the gap's middle.
    SPARSEFFT_LONG_STAGE Chirp refined(const Chirp chirp, std::size_t lag)
    {
        d_residual.mix_down(chirp);
        const std::size_t count = frames().count - lag;
        const Series<Real> values = d_team.baseband();
        const Moments<double> sums = d_team.moments(
            values.part(lag, count), values.part(0, count), frames().offsets);
        const double gap = static_cast<double>(lag) / static_cast<double>(frames().count);
        const TimeSpread& times = frames().weights->times;
        const double drift_bins =
            PhaseTrend(sums).slope / (2 * pi * gap * times.variance * squared(1 - gap));
        return moved(
            chirp, sums.zeroth.turns() / gap - drift_bins * times.mean, drift_bins);
    }

    const Team& d_team;
    const Plan& d_plan;
    GroupResidual<Real, Team>& d_residual;
    double d_bins_per_channel;
};

} // namespace gr::sparsefft
