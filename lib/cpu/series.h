// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/gates.h"
#include "algorithm/refinement.h"

#include <complex>
#include <cstddef>

namespace gr::sparsefft::cpu {

// A complex value for each frame. The parts lie apart, so that loops need no shuffles.
template <class Real>
struct Series {
    Real* re = nullptr;
    Real* im = nullptr;
    std::size_t size = 0;
};

// The loops over frames that fitting a line is made of.
template <class Real>
struct SeriesMath {
    // exp(2 pi i position time), for times in frames.
    static void turn(double position, const double* times, Series<Real> out);

    // out = values + weight * turning, where `out` may be `values`. Returns its mean
    // power.
    static double add(Series<Real> values,
                      std::complex<double> weight,
                      Series<Real> turning,
                      Series<Real> out);

    // out = values * conj(turning), where `out` may be `turning`.
    static void unturn(Series<Real> values, Series<Real> turning, Series<Real> out);

    // Of values * conj(turning).
    static Moments
    moments(Series<Real> values, Series<Real> turning, const Real* offsets);

    // Of a residual that has been unturned, and whose mean power is `power`.
    static gate::Scatter scatter(Series<Real> values, double power, std::size_t segments);
};

} // namespace gr::sparsefft::cpu
