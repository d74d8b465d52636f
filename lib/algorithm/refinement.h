// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/phase.h"
#include "algorithm/portable.h"

namespace gr::sparsefft {

// Sums over the frames of z, u z and u^2 z, where z is a channel's value mixed down by
// a trial frequency, and u the frame's time in chunks from the middle.
template <class Real>
struct Moments {
    Phasor<Real> zeroth;
    Phasor<Real> first;
    Phasor<Real> second;

    SPARSEFFT_PORTABLE static Moments of(Phasor<Real> value, Real time)
    {
        return { value, value * time, value * (time * time) };
    }

    template <class Other>
    SPARSEFFT_PORTABLE Moments operator+(const Moments<Other>& other) const
    {
        return { zeroth + other.zeroth.template as<Real>(),
                 first + other.first.template as<Real>(),
                 second + other.second.template as<Real>() };
    }
};

// Newton's step towards the frequency that maximises |sum z|^2, in bins.
SPARSEFFT_PORTABLE double newton_step_bins(const Moments<double>& sums)
{
    // Further than this from its top, the peak is no longer close to a parabola.
    constexpr double longest_step = 0.25;
    const Phasor<double> sum = sums.zeroth;
    const double slope = sum.re * sums.first.im - sum.im * sums.first.re;
    const double curvature = sum.re * sums.second.re + sum.im * sums.second.im -
                             squared(sums.first.re) - squared(sums.first.im);
    if (curvature <= 0) {
        return slope < 0 ? -longest_step : longest_step;
    }
    return clamped(slope / (2 * pi * curvature), -longest_step, longest_step);
}

// The sum of z for a trial frequency that is a small step higher, by Taylor's series.
SPARSEFFT_PORTABLE Phasor<double> sum_after_step(const Moments<double>& sums, double bins)
{
    const double angle = 2 * pi * bins;
    const Phasor<double> in_mid_chunk =
        sums.zeroth + Phasor<double>{ sums.first.im, -sums.first.re } * angle -
        sums.second * (angle * angle / 2);
    const double square = squared(angle / 2);
    return in_mid_chunk * Phasor<double>{ 1 - square * (0.5 - square * (1.0 / 24)),
                                          angle * (square * (1.0 / 12) - 0.5) };
}

// How the frames' times u are spread, each weighted as in a fit. It is the Fisher
// information of the phase's slope and curvature.
struct TimeSpread {
    double mean;
    // Of u, of u^2, and between the two.
    double variance;
    double square_variance;
    double covariance;

    SPARSEFFT_PORTABLE double determinant() const
    {
        return variance * square_variance - squared(covariance);
    }
};

// The covariances of u and of u^2 with the phase of z, while that is small.
struct PhaseTrend {
    SPARSEFFT_PORTABLE explicit PhaseTrend(const Moments<double>& sums)
    {
        const double scale = sums.zeroth.power() > 0 ? 1 / sums.zeroth.power() : 0;
        slope = (sums.first * sums.zeroth.conjugate()).im * scale;
        curvature = (sums.second * sums.zeroth.conjugate()).im * scale;
    }

    // The least-squares steps in frequency and in drift (Fisher scoring), in bins.
    SPARSEFFT_PORTABLE double position_step(const TimeSpread& times) const
    {
        return (times.square_variance * slope - times.covariance * curvature) /
               (2 * pi * times.determinant());
    }
    SPARSEFFT_PORTABLE double drift_step(const TimeSpread& times) const
    {
        return (times.variance * curvature - times.covariance * slope) /
               (pi * times.determinant());
    }

    double slope;
    double curvature;
};

// The Cramer-Rao bounds in squared bins, for a line whose frames add up to this SNR.
SPARSEFFT_PORTABLE double
position_variance(const TimeSpread& times, double snr, bool drifts)
{
    return (drifts ? times.square_variance / times.determinant() : 1 / times.variance) /
           (8 * pi * pi * snr);
}

SPARSEFFT_PORTABLE double drift_variance(const TimeSpread& times, double snr)
{
    return times.variance / (times.determinant() * 2 * pi * pi * snr);
}

// The top of the parabola through three equally spaced values, from the middle one.
SPARSEFFT_PORTABLE double parabola_top(double before, double middle, double after)
{
    const double curvature = 2 * middle - before - after;
    return curvature > 0 ? (after - before) / (2 * curvature) : 0;
}

// A fit has converged when it moves by less than this share of what is left around it.
inline constexpr double convergence_share = 3e-3;

// The mean power that a line's model moves by when its frequency moves by one bin, over
// the line's power: the variance of a phase that runs through one turn.
inline constexpr double power_per_squared_bin = pi * pi / 3;
// The same for its drift.
inline constexpr double power_per_squared_drift = pi * pi / 180;

} // namespace gr::sparsefft
