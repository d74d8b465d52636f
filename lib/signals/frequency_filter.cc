// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/frequency_filter.h"

#include "algorithm/line.h"

#include <algorithm>

namespace gr::sparsefft {
namespace {

// An innovation within this many standard errors is put down to the measurement.
constexpr double quiet_errors = 2.5;
// The share of the process noise that outlasts a measurement: a memory of five.
constexpr double noise_memory = 0.8;

// The frequency's variance after so long, for a process noise of 1.
double spread_after(double seconds) { return std::abs(seconds) * squared(seconds) / 3; }

} // namespace

FrequencyFilter::FrequencyFilter(double time, Estimate frequency, Estimate drift)
    : d_time(time),
      d_frequency(frequency.value),
      d_drift(drift.value),
      d_variance(squared(frequency.error)),
      d_drift_variance(squared(drift.error))
{
}

Estimate FrequencyFilter::frequency_at(double time) const
{
    FrequencyFilter then = *this;
    then.advance(time);
    then.add_process_noise(time - d_time);
    return { then.d_frequency, std::sqrt(std::max(then.d_variance, 0.0)) };
}

void FrequencyFilter::update(double time,
                             double seconds,
                             Estimate frequency,
                             Estimate drift)
{
    // Two measurements with one middle still differ by what happened within them.
    const double step =
        std::copysign(std::max(std::abs(time - d_time), seconds / 2), time - d_time);
    advance(time);
    const double excess = squared(frequency.value - d_frequency) -
                          squared(quiet_errors) * (d_variance + squared(frequency.error));
    d_process_noise =
        std::max(noise_memory * d_process_noise, excess / spread_after(step));
    add_process_noise(step);
    measure_frequency(frequency);
    if (std::isfinite(drift.error)) {
        measure_drift(drift);
    }
}

void FrequencyFilter::advance(double time)
{
    const double step = time - d_time;
    d_time = time;
    d_frequency += d_drift * step;
    d_variance += step * (2 * d_covariance + step * d_drift_variance);
    d_covariance += step * d_drift_variance;
}

void FrequencyFilter::add_process_noise(double seconds)
{
    d_variance += d_process_noise * spread_after(seconds);
    d_covariance += d_process_noise * seconds * std::abs(seconds) / 2;
    d_drift_variance += d_process_noise * std::abs(seconds);
}

void FrequencyFilter::measure_frequency(Estimate frequency)
{
    const double total = d_variance + squared(frequency.error);
    const double innovation = frequency.value - d_frequency;
    const double kept = squared(frequency.error) / total;
    d_frequency += d_variance / total * innovation;
    d_drift += d_covariance / total * innovation;
    d_drift_variance = std::max(d_drift_variance - squared(d_covariance) / total, 0.0);
    d_covariance *= kept;
    d_variance *= kept;
}

void FrequencyFilter::measure_drift(Estimate drift)
{
    const double total = d_drift_variance + squared(drift.error);
    const double innovation = drift.value - d_drift;
    const double kept = squared(drift.error) / total;
    d_frequency += d_covariance / total * innovation;
    d_drift += d_drift_variance / total * innovation;
    d_variance = std::max(d_variance - squared(d_covariance) / total, 0.0);
    d_covariance *= kept;
    d_drift_variance *= kept;
}

} // namespace gr::sparsefft
