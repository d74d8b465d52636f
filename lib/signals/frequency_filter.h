// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cmath>

namespace gr::sparsefft {

// Noise alone passes this many standard errors once in 16,000 times.
inline constexpr double gate_errors = 4;

struct Estimate {
    bool is_significant() const { return std::abs(value) > gate_errors * error; }

    double value = 0;
    double error = 0;
};

// A Kalman filter on frequency and drift. Its process noise is a random walk of the
// drift, whose size follows the innovations (Jazwinski 1969): a steady carrier is
// averaged for long, and one that curves is followed closely.
class FrequencyFilter
{
public:
    FrequencyFilter(double time, Estimate frequency, Estimate drift);

    // Of a measurement over `seconds` around `time`, which may lie a little in the past.
    // A drift with an infinite error is left out.
    void update(double time, double seconds, Estimate frequency, Estimate drift);
    // The frequency may have stepped, with this standard deviation, at the same drift.
    void allow_jump(double hz) { d_variance += hz * hz; }

    double time() const { return d_time; }
    Estimate frequency_at(double time) const;
    Estimate drift() const { return { d_drift, std::sqrt(d_drift_variance) }; }

private:
    void advance(double time);
    void add_process_noise(double seconds);
    void measure_frequency(Estimate frequency);
    void measure_drift(Estimate drift);

    double d_time;
    double d_frequency;
    double d_drift;
    double d_variance;
    double d_covariance = 0;
    double d_drift_variance;
    // What the drift's variance gains in a second.
    double d_process_noise = 0;
};

} // namespace gr::sparsefft
