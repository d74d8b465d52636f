// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/track_sums.h"

#include "algorithm/line.h"
#include "signals/boxes.h"

namespace gr::sparsefft {

void TrackSums::add(const Glimpse& glimpse, double seconds)
{
    if (seconds <= 0) {
        return;
    }
    const bool has_drift = std::isfinite(glimpse.drift_error);
    const double sweep = std::abs(glimpse.drift) * box::seconds(glimpse);
    TrackSums one;
    one.d_seconds = seconds;
    one.d_count = 1;
    one.d_artefact_seconds[static_cast<std::size_t>(glimpse.artefact)] = seconds;
    one.d_low = box::low(glimpse) - sweep / 2;
    one.d_high = box::high(glimpse) + sweep / 2;
    one.d_resolution = glimpse.resolution;
    one.d_energy = seconds * box::power(glimpse);
    one.d_noise = seconds * std::pow(10, glimpse.noise_density_db / 10);
    one.d_variance = seconds * squared(glimpse.frequency_error);
    one.d_width = one.d_energy * glimpse.bandwidth;
    one.d_smear_seconds =
        has_drift || box::is_line(glimpse) ? 0 : one.d_energy * box::seconds(glimpse);
    one.d_time = glimpse.middle();
    one.d_frequency = glimpse.frequency;
    one.d_sweep = seconds * glimpse.drift;
    one.d_drift_squares = seconds * squared(glimpse.drift);
    one.d_sweep_variance = squared(seconds * glimpse.drift_error);
    add(one);
}

// Pools the moments about their own means, since squares of real frequencies would
// cancel.
void TrackSums::add(const TrackSums& other)
{
    if (other.d_count == 0) {
        return;
    }
    const double share = other.d_seconds / (d_seconds + other.d_seconds);
    const double weight = d_seconds * share;
    const double later = other.d_time - d_time;
    const double higher = other.d_frequency - d_frequency;
    d_time += share * later;
    d_frequency += share * higher;
    d_time_spread += other.d_time_spread + weight * later * later;
    d_joint_spread += other.d_joint_spread + weight * later * higher;
    d_frequency_spread += other.d_frequency_spread + weight * higher * higher;

    d_seconds += other.d_seconds;
    d_count += other.d_count;
    for (std::size_t kind = 0; kind < d_artefact_seconds.size(); ++kind) {
        d_artefact_seconds[kind] += other.d_artefact_seconds[kind];
    }
    d_low = std::min(d_low, other.d_low);
    d_high = std::max(d_high, other.d_high);
    d_resolution = std::min(d_resolution, other.d_resolution);
    d_energy += other.d_energy;
    d_noise += other.d_noise;
    d_variance += other.d_variance;
    d_width += other.d_width;
    d_smear_seconds += other.d_smear_seconds;
    d_sweep += other.d_sweep;
    d_drift_squares += other.d_drift_squares;
    d_sweep_variance += other.d_sweep_variance;
}

// Drifts that disagree, as a wobbling carrier's do, say little about their mean.
Estimate TrackSums::own_drift() const
{
    const double mean = d_sweep / d_seconds;
    const double spread = d_drift_squares / d_seconds - squared(mean);
    const double scatter = d_count > 1 ? spread / static_cast<double>(d_count - 1) : 0;
    return { mean, std::sqrt(std::max(d_sweep_variance / squared(d_seconds), scatter)) };
}

// The slope between the glimpses, or their own where they lie too close to show it.
Estimate TrackSums::drift(double bandwidth) const
{
    const Estimate own = own_drift();
    if (d_time_spread <= 0) {
        return own;
    }
    const auto count = static_cast<double>(d_count);
    const double slope = d_joint_spread / d_time_spread;
    // Two points always fit a line, so a band's usual scatter counts as one residual
    // more.
    const double residuals =
        std::max(d_frequency_spread - slope * d_joint_spread, 0.0) / d_seconds * count;
    const double scatter =
        (residuals + squared(centre_scatter * bandwidth)) / (count - 1);
    const double variance = std::max(d_variance / d_seconds, scatter);
    const Estimate between{ slope,
                            std::sqrt(variance * d_seconds / (count * d_time_spread)) };
    return own.is_significant() && !between.is_significant() && own.error < between.error
               ? own
               : between;
}

void TrackSums::describe(TrackEvent& event) const
{
    const double bandwidth = d_width / d_energy;
    const Estimate slope = drift(bandwidth);
    // No drift is a finding too, if one that matters would have shown.
    const bool has_drift =
        slope.is_significant() ||
        (bandwidth < d_resolution && slope.error * event.duration < d_resolution);
    const double moving = has_drift ? slope.value : 0;
    event.drift = has_drift ? slope.value : NAN;
    event.frequency =
        std::clamp(d_frequency + moving * (event.start + event.duration / 2 - d_time),
                   d_low,
                   d_high);
    const double smear =
        slope.is_significant() ? std::abs(slope.value) * d_smear_seconds / d_energy : 0;
    event.bandwidth = std::max(bandwidth - smear, std::min(bandwidth, d_resolution));
    event.power_db = to_db(d_energy / d_seconds);
    event.snr_db = event.power_db -
                   to_db(d_noise / d_seconds * std::max(event.bandwidth, d_resolution));
    event.low = d_low;
    event.high = d_high;
    event.artefact = static_cast<Artefact>(
        std::max_element(d_artefact_seconds.begin(), d_artefact_seconds.end()) -
        d_artefact_seconds.begin());
}

} // namespace gr::sparsefft
