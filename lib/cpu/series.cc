// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/series.h"

#include "algorithm/phase.h"
#include "cpu/vector_code.h"

#include <algorithm>

namespace gr::sparsefft::cpu {
namespace {

// Sums go over to float64 after this many terms, so that a fit to millions of frames
// still subtracts cleanly.
constexpr std::size_t sum_block = 512;

template <class Real>
SPARSEFFT_VECTORISED void
turn_loop(double position, const double* times, Series<Real> out)
{
    Real* __restrict re = out.re;
    Real* __restrict im = out.im;
    for (std::size_t frame = 0; frame < out.size; ++frame) {
        const Phasor<Real> value = phasor<Real>(position * times[frame]);
        re[frame] = value.re;
        im[frame] = value.im;
    }
}

template <class Real>
SPARSEFFT_VECTORISED double
add_loop(Series<Real> values, Phasor<Real> weight, Series<Real> turning, Series<Real> out)
{
    double total = 0;
    for (std::size_t first = 0; first < out.size; first += sum_block) {
        const std::size_t end = std::min(out.size, first + sum_block);
        Real energy = 0;
#pragma GCC ivdep
        for (std::size_t frame = first; frame < end; ++frame) {
            const Real cosine = turning.re[frame];
            const Real sine = turning.im[frame];
            const Real re = values.re[frame] + (weight.re * cosine - weight.im * sine);
            const Real im = values.im[frame] + (weight.re * sine + weight.im * cosine);
            out.re[frame] = re;
            out.im[frame] = im;
            energy += re * re + im * im;
        }
        total += energy;
    }
    return total / static_cast<double>(out.size);
}

template <class Real>
SPARSEFFT_PORTABLE Phasor<Real>
unturned(Series<Real> values, Series<Real> turning, std::size_t frame)
{
    return { values.re[frame] * turning.re[frame] + values.im[frame] * turning.im[frame],
             values.im[frame] * turning.re[frame] -
                 values.re[frame] * turning.im[frame] };
}

template <class Real>
SPARSEFFT_VECTORISED void
unturn_loop(Series<Real> values, Series<Real> turning, Series<Real> out)
{
#pragma GCC ivdep
    for (std::size_t frame = 0; frame < out.size; ++frame) {
        const Phasor<Real> value = unturned(values, turning, frame);
        out.re[frame] = value.re;
        out.im[frame] = value.im;
    }
}

template <class Real>
SPARSEFFT_VECTORISED Moments moments_loop(Series<Real> values,
                                          Series<Real> turning,
                                          const Real* offsets)
{
    Moments total{};
    for (std::size_t first = 0; first < values.size; first += sum_block) {
        const std::size_t end = std::min(values.size, first + sum_block);
        Phasor<Real> zeroth{};
        Phasor<Real> linear{};
        Phasor<Real> square{};
        for (std::size_t frame = first; frame < end; ++frame) {
            const Phasor<Real> value = unturned(values, turning, frame);
            const Real offset = offsets[frame];
            zeroth = { zeroth.re + value.re, zeroth.im + value.im };
            linear = { linear.re + offset * value.re, linear.im + offset * value.im };
            square = { square.re + offset * offset * value.re,
                       square.im + offset * offset * value.im };
        }
        total = { { total.zeroth.re + zeroth.re, total.zeroth.im + zeroth.im },
                  { total.first.re + linear.re, total.first.im + linear.im },
                  { total.second.re + square.re, total.second.im + square.im } };
    }
    return total;
}

template <class Real>
SPARSEFFT_VECTORISED double
sum_loop(const Real* values, std::size_t first, std::size_t end)
{
    Real total = 0;
    for (std::size_t index = first; index < end; ++index) {
        total += values[index];
    }
    return total;
}

} // namespace

template <class Real>
void SeriesMath<Real>::turn(double position, const double* times, Series<Real> out)
{
    turn_loop(position, times, out);
}

template <class Real>
double SeriesMath<Real>::add(Series<Real> values,
                             std::complex<double> weight,
                             Series<Real> turning,
                             Series<Real> out)
{
    const Phasor<Real> parts{ static_cast<Real>(weight.real()),
                              static_cast<Real>(weight.imag()) };
    return add_loop(values, parts, turning, out);
}

template <class Real>
void SeriesMath<Real>::unturn(Series<Real> values, Series<Real> turning, Series<Real> out)
{
    unturn_loop(values, turning, out);
}

template <class Real>
Moments
SeriesMath<Real>::moments(Series<Real> values, Series<Real> turning, const Real* offsets)
{
    return moments_loop(values, turning, offsets);
}

template <class Real>
gate::Scatter
SeriesMath<Real>::scatter(Series<Real> values, double power, std::size_t segments)
{
    double between = 0;
    for (std::size_t segment = 0; segment < segments; ++segment) {
        const std::size_t first = segment * values.size / segments;
        const std::size_t end = (segment + 1) * values.size / segments;
        between += (squared(sum_loop(values.re, first, end)) +
                    squared(sum_loop(values.im, first, end))) /
                   static_cast<double>(end - first);
    }
    const auto frames = static_cast<double>(values.size);
    between /= frames;
    const double within = std::max(0.0, power - between);
    return { between, within / (frames / static_cast<double>(segments) - 1) };
}

template struct SeriesMath<float>;
template struct SeriesMath<double>;

} // namespace gr::sparsefft::cpu
