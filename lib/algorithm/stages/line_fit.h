// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/stages/group_residual.h"

#include <cmath>

// The maximum-likelihood fit of one line to a group's residual, from a start within about
// a bin of it. The line itself must not be subtracted.
namespace gr::sparsefft {

struct LineFit {
    Line line;
    // Mean powers: what it explains, and what it leaves in the channels that it passes.
    double power;
    double left;
};

namespace line_fit {

inline constexpr int most_steps = 8;
// Newton's error is about the cube of its last step, so after one this short the line
// subtracts down to the rounding error of float32.
inline constexpr double converged_step_bins = 3e-3;

} // namespace line_fit

// Sets the Cramer-Rao bounds for a line of this mean power in that noise.
template <class Real>
SPARSEFFT_STAGE void
set_errors(Line& line, const Frames<Real>& frames, double power, double noise)
{
    const TimeSpread& times = frames.weights->times;
    const double snr = static_cast<double>(frames.count) * power / noise;
    line.position_error_bins = static_cast<float>(
        std::sqrt(position_variance(times, snr, line.drift_bins != 0)));
    line.drift_error_bins = static_cast<float>(std::sqrt(drift_variance(times, snr)));
}

// Wald's test, which for a fit is as good as the likelihood ratio's.
template <class Real>
SPARSEFFT_STAGE bool
is_significant(double drift_bins, const Frames<Real>& frames, double power, double noise)
{
    return squared(drift_bins) >
           gate::drift_chi_squared *
               drift_variance(frames.weights->times,
                              static_cast<double>(frames.count) * power / noise);
}

// By Newton's method, on the nearest channel. Also gives the step in drift that the
// phase's curvature asks for, which costs nothing more.
template <class Real, class Team>
SPARSEFFT_INNER_STAGE LineFit fit_steady(GroupResidual<Real, Team>& residual,
                                         const Plan& plan,
                                         double position,
                                         double& drift_step)
{
    // The step's sixth power, times the SNR of all frames together, at which Newton's
    // error is a tenth of what noise causes.
    constexpr double lost_in_noise = 2e-4;

    const Channel home = nearest_channel(position);
    const auto frames = static_cast<double>(plan.frame_count);
    const double noise = residual.spectrum().background_at(home) * frames;
    const double bins_per_channel = plan.bins_per_channel();
    const double channels_per_bin = 1 / bins_per_channel;
    Moments<double> sums{};
    Phasor<double> total{};
    bool has_converged = false;
    SPARSEFFT_ROLLED
    for (int steps = 0;; ++steps) {
        sums = residual.moments(home, position);
        total = sums.zeroth;
        if (has_converged || steps == line_fit::most_steps) {
            break;
        }
        const double step = newton_step_bins(sums);
        const double before = position;
        position = residual.place().confined(position + step * channels_per_bin);
        // The error of Taylor's series is then lost too, so no sum is taken again.
        if (squared(step * step * step) * total.power() < lost_in_noise * noise) {
            total = sum_after_step(sums, (position - before) * bins_per_channel);
            break;
        }
        has_converged = std::abs(step) < line_fit::converged_step_bins;
    }
    drift_step = PhaseTrend(sums).drift_step(residual.frames().weights->times);
    const double gain = plan.window.gain_in(home, position) * window::channel_sign(home);
    const double power = total.power() / squared(frames);
    return { { { position, 0 }, total * (1 / (gain * frames)) },
             power,
             residual.spectrum().power_at(home) - power };
}

// Frequency and drift together, by Fisher scoring.
template <class Real, class Team>
SPARSEFFT_LONG_STAGE LineFit fit_chirp(GroupResidual<Real, Team>& residual,
                                       const Plan& plan,
                                       Chirp chirp)
{
    // Beyond these the phase is no longer small.
    constexpr double longest_step = 0.25;
    constexpr double longest_drift_step = 1.5;
    // Scoring converges in proportion, so it goes on until a step would gain this share
    // of one frame's noise.
    constexpr double lost_in_noise = 0.05;

    const TimeSpread& times = residual.frames().weights->times;
    SPARSEFFT_ROLLED
    for (int steps = 0;; ++steps) {
        chirp = residual.place().confined(chirp, plan);
        const Correlation found = residual.follow(chirp);
        const Phasor<double> amplitude = found.amplitude(plan.frame_count);
        const double power = amplitude.power() * found.model_power;
        const PhaseTrend trend(found.sums);
        const double step = trend.position_step(times);
        const double drift_step = trend.drift_step(times);
        const double gain = static_cast<double>(plan.frame_count) * power *
                            (power_per_squared_bin * squared(step) +
                             power_per_squared_drift * squared(drift_step));
        if (steps == line_fit::most_steps ||
            gain < lost_in_noise * residual.spectrum().background_at(
                                       nearest_channel(chirp.position))) {
            return { { chirp, amplitude }, power, found.power - power };
        }
        chirp.position +=
            clamped(step, -longest_step, longest_step) / plan.bins_per_channel();
        chirp.drift_bins += clamped(drift_step, -longest_drift_step, longest_drift_step);
    }
}

// The line has a drift only if one is significant against what the line leaves.
template <class Real, class Team>
SPARSEFFT_VECTOR_STAGE LineFit fit_line(GroupResidual<Real, Team>& residual,
                                        const Plan& plan,
                                        Chirp start,
                                        bool may_drift = true)
{
    return vectorised([=, &residual, &plan] {
        const auto shows_drift = [&](const LineFit& fit, double drift_bins) {
            const double background =
                residual.spectrum().background_at(nearest_channel(fit.line.position));
            return may_drift && plan.max_drift_bins > 0 &&
                   is_significant(drift_bins,
                                  residual.frames(),
                                  fit.power,
                                  greater(fit.left, background));
        };
        // A steady fit counts what the drift would explain as noise, so its test is
        // lenient.
        constexpr double leniency = 1.3;

        // A start with a drift tries the chirp first, and one without it the steady line.
        LineFit steady{};
        SPARSEFFT_ROLLED
        for (int turn = 0; turn < 2; ++turn) {
            if ((turn == 0) == (start.drift_bins == 0)) {
                double drift_step = 0;
                steady = fit_steady(residual, plan, start.position, drift_step);
                if (!shows_drift(steady, leniency * drift_step)) {
                    break;
                }
            } else {
                const LineFit chirp = fit_chirp(
                    residual, plan, turn == 0 ? start : Chirp{ steady.line.position, 0 });
                if (shows_drift(chirp, chirp.line.drift_bins)) {
                    return chirp;
                }
            }
        }
        return steady;
    });
}

} // namespace gr::sparsefft
