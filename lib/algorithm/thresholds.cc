// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/thresholds.h"

#include "algorithm/gates.h"
#include "algorithm/statistics.h"
#include "algorithm/window.h"

#include <algorithm>
#include <cmath>

namespace gr::sparsefft {
namespace {

// For each of the searches: channels, bands and bursts.
constexpr double false_alarms_per_chunk = 5e-4;

// The running median spans an eighth of the rate, to follow a receiver's roll-off, but
// enough channels to outvote a few lines. Single frames are noisier and need more.
constexpr std::size_t floor_windows_per_spectrum = 8;
constexpr std::size_t fewest_floor_channels = 48;
constexpr std::size_t fewest_floor_bins = 192;
// More values would not make the floor usefully more precise.
constexpr std::size_t most_floor_values = most_median_values / 2;

// The mean of this many independent powers is never 6 dB low by chance. The least of a
// few dozen such means is low by about this many standard deviations.
constexpr double valley_shape = 24;
constexpr double valley_bias = 3;
constexpr std::size_t fewest_valley_runs = 8;

// With thousands of frames the floor's own error, not the noise, limits detection.
constexpr double lowest_active_level = 1.25;

// 130 dB and 180 dB. A pure tone's rounding errors gather in a few channels, some 20 dB
// under these. Float64 samples seldom come with a phase any cleaner.
constexpr double float32_rounding = 1e-13;
constexpr double float64_rounding = 1e-18;

// Standard deviations of margin for a line at the worst place between two channels.
constexpr double detection_margin = 2.6;
// The coherence gates need this much signal, summed over the frames, in 99 cases of 100.
constexpr double coherent_snr = 70;

// The signal that lifts a dense plan's bin past the threshold. Noise moves its magnitude,
// and the floor's error moves the threshold.
double dense_snr(const Thresholds& thresholds)
{
    // Few lines lie at the worst place, where a second bin gives them another chance.
    constexpr double margin = 2.1;
    const double variance = 0.5 + thresholds.active * squared(thresholds.floor_error / 2);
    return squared(std::sqrt(thresholds.active) + margin * std::sqrt(variance));
}

double stream_snr_db(const Plan& plan, double channel_snr)
{
    // Half of a real cosine's power is in its mirror image.
    const double gain = static_cast<double>(plan.frame_size) /
                        (plan.window.noise_bandwidth * (plan.real_input() ? 2 : 1));
    return 10 * std::log10(channel_snr * plan.window.worst_scalloping / gain);
}

// All that planning needs.
Thresholds levels_for(const Plan& plan)
{
    const auto channels = static_cast<double>(plan.frame_size);
    const auto frames = static_cast<double>(plan.frame_count);
    Thresholds result;

    const std::size_t fewest =
        plan.frame_count == 1 ? fewest_floor_bins : fewest_floor_channels;
    const std::size_t span = std::min(
        plan.frame_size, std::max(plan.frame_size / floor_windows_per_spectrum, fewest));
    // Neighbouring channels say much the same. An odd stride cannot lock on to a comb
    // whose spacing is a power of two.
    result.floor_stride = span < fewest_floor_bins
                              ? 1
                              : std::max<std::size_t>(3, span / most_floor_values) | 1U;
    result.floor_reach = (span / result.floor_stride - 1) / 2;
    result.floor_scale = 1 / gamma_median(frames);

    const double run_channels =
        std::ceil(valley_shape * plan.window.correlation_channels / frames);
    if (const auto runs = static_cast<std::size_t>(channels / run_channels);
        runs >= fewest_valley_runs) {
        result.valley_runs = std::min(runs, most_valley_runs);
        const double values = channels / static_cast<double>(result.valley_runs);
        result.valley_scale =
            1 + valley_bias /
                    std::sqrt(frames *
                              std::max(1.0, values / plan.window.correlation_channels));
    }

    // A median is as precise as the mean of half as many values.
    const double independent_values =
        static_cast<double>(span) / std::max(static_cast<double>(result.floor_stride),
                                             plan.window.correlation_channels);
    const double floor_shape = frames * independent_values / 2;
    result.floor_error = 1 / std::sqrt(floor_shape);
    const double per_channel = false_alarms_per_chunk / channels;

    result.active = std::max(lowest_active_level,
                             power_ratio_quantile(frames, floor_shape, per_channel));
    result.burst = power_ratio_quantile(1, floor_shape, per_channel / frames);
    result.band_score =
        -std::log(per_channel) /
        excursion_rate(frames / plan.window.correlation_channels, band_contrast);
    if (plan.frame_count > 1) {
        result.coherent_residual =
            gate::residual_limit(plan.independent_frames(), 2 * plan.bins_per_channel());
    }
    result.rounding = plan.double_precision && is_double(plan.sample_type)
                          ? float64_rounding
                          : float32_rounding;
    result.standing_out = 1 + 3 / std::sqrt(frames);
    result.trusts_floor = plan.algorithm == Algorithm::dense &&
                          plan.dynamic_range_db < max_dynamic_range_db;
    return result;
}

} // namespace

Thresholds thresholds_for(const Plan& plan)
{
    Thresholds result = levels_for(plan);
    result.budget = FitBudget(plan);
    if (plan.algorithm == Algorithm::dense) {
        result.least_squares = LobeLeastSquares(plan.window);
    }
    return result;
}

double line_sensitivity_db(const Plan& plan)
{
    const Thresholds thresholds = levels_for(plan);
    if (plan.algorithm == Algorithm::dense) {
        // In so few bins, the line's own lobes raise the floor.
        return !thresholds.trusts_floor || plan.columns() < fewest_floor_bins
                   ? prominent_sensitivity_db(plan)
                   : stream_snr_db(plan, dense_snr(thresholds));
    }
    const double active = thresholds.active;
    // Solves 1 + snr - margin * sqrt((1 + 2 snr) / frames) = active.
    const auto frames = static_cast<double>(plan.frame_count);
    const double spread = squared(detection_margin) / frames;
    const double snr =
        active - 1 + spread + std::sqrt(spread * (2 * active - 1 + spread));
    return stream_snr_db(plan, std::max(snr, coherent_snr / plan.independent_frames()));
}

double prominent_sensitivity_db(const Plan& plan)
{
    // The medians' scatter raises the prominence gate by a seventh.
    const double level = std::max(levels_for(plan).burst, gate::prominence * 8 / 7);
    return stream_snr_db(plan, squared(std::sqrt(level) + detection_margin / 2));
}

} // namespace gr::sparsefft
