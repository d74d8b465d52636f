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

    SPARSEFFT_PORTABLE Real turns() const
    {
        return std::atan2(im, re) / static_cast<Real>(2 * pi);
    }

    template <class Other>
    SPARSEFFT_PORTABLE Phasor<Other> as() const
    {
        return { static_cast<Other>(re), static_cast<Other>(im) };
    }
};

template <int Number>
inline constexpr double inverse_factorial = inverse_factorial<Number - 1> / Number;
template <>
inline constexpr double inverse_factorial<0> = 1;

// The terms of Taylor's series from x^First on, every fourth, over x^First.
template <class Real, int First, int Last>
SPARSEFFT_PORTABLE Real every_fourth_term(Real fourth_power)
{
    constexpr auto factor = static_cast<Real>(inverse_factorial<First>);
    if constexpr (First + 4 > Last) {
        return factor;
    } else {
        return factor +
               fourth_power * every_fourth_term<Real, First + 4, Last>(fourth_power);
    }
}

// exp(i angle), for up to pi / 2 to either side.
template <class Real>
SPARSEFFT_PORTABLE Phasor<Real> small_turn(Real angle)
{
    const Real square = angle * angle;
    // To the type's rounding error, in four short chains that run side by side.
    constexpr int last = sizeof(Real) == sizeof(float) ? 12 : 21;
    const Real fourth = square * square;
    return { every_fourth_term<Real, 0, last>(fourth) -
                 square * every_fourth_term<Real, 2, last>(fourth),
             angle * (every_fourth_term<Real, 1, last>(fourth) -
                      square * every_fourth_term<Real, 3, last>(fourth)) };
}

// exp(2 pi i turns). A phase reaches millions of turns, which float32 cannot hold, so the
// whole turns come off in float64 first. It has no branch or call, so loops vectorise.
template <class Real, class Turns = double>
SPARSEFFT_PORTABLE Phasor<Real> phasor(Turns turns)
{
    const Phasor<Real> half = small_turn(
        static_cast<Real>(static_cast<Turns>(pi) * (turns - std::rint(turns))));
    return { (half.re - half.im) * (half.re + half.im), 2 * half.im * half.re };
}

} // namespace gr::sparsefft
