// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/portable.h"

#include <cmath>

namespace gr::sparsefft {

// A complex number, laid out as std::complex, whose arithmetic kernels cannot call.
template <class Real>
struct alignas(2 * sizeof(Real)) Phasor {
    Real re;
    Real im;

    SPARSEFFT_PORTABLE Phasor operator+(Phasor other) const
    {
        return { re + other.re, im + other.im };
    }
    SPARSEFFT_PORTABLE Phasor operator-(Phasor other) const
    {
        return { re - other.re, im - other.im };
    }
    SPARSEFFT_PORTABLE Phasor operator*(Real scale) const
    {
        return { re * scale, im * scale };
    }
    SPARSEFFT_PORTABLE Phasor operator*(Phasor other) const
    {
        return { re * other.re - im * other.im, re * other.im + im * other.re };
    }
    SPARSEFFT_PORTABLE Phasor conjugate() const { return { re, -im }; }
    SPARSEFFT_PORTABLE Real power() const { return re * re + im * im; }

    template <class Other>
    SPARSEFFT_PORTABLE Phasor<Other> as() const
    {
        return { static_cast<Other>(re), static_cast<Other>(im) };
    }
};

// exp(2 pi i turns). A phase reaches millions of turns, which float32 cannot hold, so the
// whole turns come off in float64 first. It has no branch or call, so loops vectorise.
template <class Real>
SPARSEFFT_PORTABLE Phasor<Real> phasor(double turns)
{
    const auto half_angle = static_cast<Real>(pi * (turns - std::rint(turns)));
    const Real square = half_angle * half_angle;
    // Taylor's series in nested form, to the type's rounding error at pi / 2.
    constexpr int terms = sizeof(Real) == sizeof(float) ? 6 : 11;
    Real sine = 1;
    Real cosine = 1;
#ifndef __CUDACC__
#pragma GCC unroll 11
#endif
    for (int k = terms; k > 0; --k) {
        sine = 1 - sine * (square * static_cast<Real>(1.0 / (2 * k * (2 * k + 1))));
        cosine = 1 - cosine * (square * static_cast<Real>(1.0 / (2 * k * (2 * k - 1))));
    }
    sine *= half_angle;
    return { (cosine - sine) * (cosine + sine), 2 * sine * cosine };
}

} // namespace gr::sparsefft
