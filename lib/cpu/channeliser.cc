// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/channeliser.h"

#include "algorithm/sampling.h"
#include "algorithm/window.h"
#include "cpu/mirror.h"
#include "cpu/shared_cache.h"
#include "cpu/vector_code.h"

#include <volk/volk.h>

#include <algorithm>
#include <cmath>
#include <type_traits>

namespace gr::sparsefft::cpu {
namespace {

template <class Real>
SPARSEFFT_VECTORISED void fill_window(Real* weights, std::size_t size)
{
    // A 32-bit counter converts to a double in vector registers.
#pragma omp simd
    for (int index = 0; index < static_cast<int>(size); ++index) {
        weights[index] =
            static_cast<Real>(window::weight(index, static_cast<double>(size)));
    }
}

// Not VOLK's kernel: without a profile it picks ORC's version, which is slower, and which
// leaves the caller's thread flushing subnormal numbers to zero.
template <class Real, class Input>
SPARSEFFT_VECTORISED void multiply(
    const Input* samples, const Real* weights, std::size_t size, bool real, Real* out)
{
    if (real) {
#pragma omp simd
        for (std::size_t index = 0; index < size; ++index) {
            out[index] = static_cast<Real>(samples[index]) * weights[index];
        }
        return;
    }
#pragma omp simd
    for (std::size_t index = 0; index < size; ++index) {
        out[2 * index] = static_cast<Real>(samples[2 * index]) * weights[index];
        out[2 * index + 1] = static_cast<Real>(samples[2 * index + 1]) * weights[index];
    }
}

template <class Real>
void apply_window(const void* samples,
                  SampleType type,
                  const Real* weights,
                  std::size_t size,
                  Real* out)
{
    if (is_double(type)) {
        multiply(static_cast<const double*>(samples), weights, size, is_real(type), out);
    } else {
        multiply(static_cast<const float*>(samples), weights, size, is_real(type), out);
    }
}

template <class Real>
SPARSEFFT_VECTORISED void
add_power(const Phasor<Real>* channels, std::size_t count, Real* sums)
{
    const auto* parts = reinterpret_cast<const Real*>(channels);
#pragma omp simd
    for (std::size_t index = 0; index < count; ++index) {
        sums[index] += squared(parts[2 * index]) + squared(parts[2 * index + 1]);
    }
}

template <class Real>
void store_power(const Phasor<Real>* channels, std::size_t count, Real* powers)
{
    if constexpr (std::is_same_v<Real, float>) {
        volk_32fc_magnitude_squared_32f(powers,
                                        reinterpret_cast<const lv_32fc_t*>(channels),
                                        static_cast<unsigned>(count));
    } else {
        std::fill_n(powers, count, 0);
        add_power(channels, count, powers);
    }
}

template <class Real>
SPARSEFFT_VECTORISED void
add_scaled(const Real* terms, Real scale, std::size_t count, Real* sums)
{
#pragma omp simd
    for (std::size_t index = 0; index < count; ++index) {
        sums[index] += scale * terms[index];
    }
}

// For a large power of two, FFTW's estimated plan takes a quarter less time in place.
FftInput input_of(const Plan& plan)
{
    constexpr std::size_t large_frame = 1U << 18U;
    const std::size_t size = plan.frame_size;
    if (plan.real_input()) {
        return FftInput::real;
    }
    return size >= large_frame && (size & (size - 1)) == 0 ? FftInput::complex_in_place
                                                           : FftInput::complex;
}

// An odd number of cache lines, so that one channel's values spread over a cache's sets.
template <class Real>
std::size_t row_stride(std::size_t columns)
{
    constexpr std::size_t line = cache_line_bytes / sizeof(Phasor<Real>);
    return (divided_up(columns, line) | 1U) * line;
}

} // namespace

template <class Real>
struct WindowTable {
    explicit WindowTable(std::size_t size) : weights(size)
    {
        fill_window(weights.data(), size);
    }

    Buffer<Real> weights;
};

template <class Real>
Channeliser<Real>::Channeliser(const Plan& plan)
    : d_plan(plan),
      d_window(shared<WindowTable<Real>>(plan.frame_size)),
      d_fft(shared<Fft<Real>>(plan.frame_size, input_of(plan))),
      d_channels(plan.frame_count * row_stride<Real>(plan.columns())),
      d_windowed(input_of(plan) == FftInput::complex_in_place ? 0 : 2 * plan.frame_size),
      d_partial_power(plan.frame_size)
{
    d_frames.values = d_channels.data();
    d_frames.count = plan.frame_count;
    d_frames.channels = plan.frame_size;
    d_frames.columns = plan.columns();
    d_frames.stride = row_stride<Real>(d_frames.columns);
}

template <class Real>
void Channeliser<Real>::transform(const Task& task, std::size_t frame)
{
    const bool packed = task.gathered && d_plan.algorithm == Algorithm::sublinear;
    const std::size_t start =
        packed ? frame * d_plan.frame_size : frame_start(d_plan, task.pattern, frame);
    Phasor<Real>* row = d_frames.row(frame);
    Real* windowed =
        d_windowed.size() > 0 ? d_windowed.data() : reinterpret_cast<Real*>(row);
    apply_window(static_cast<const std::byte*>(task.samples) +
                     start * sample_bytes(d_plan.sample_type),
                 d_plan.sample_type,
                 d_window->weights.data(),
                 d_plan.frame_size,
                 windowed);
    d_fft->run(windowed, reinterpret_cast<std::complex<Real>*>(row));
}

template <class Real>
void Channeliser<Real>::run(const Task& task, Real* power)
{
    average(power, [&](std::size_t frame) { transform(task, frame); });
}

template <class Real>
void Channeliser<Real>::restore(Real* power)
{
    average(power, [](std::size_t /*frame*/) {});
}

template <class Real>
template <class Prepare>
void Channeliser<Real>::average(Real* power, Prepare prepare_frame)
{
    const std::size_t count = d_frames.count;
    const std::size_t columns = d_frames.columns;
    if (count == 1) {
        prepare_frame(0);
        store_power(d_frames.row(0), columns, power);
    } else {
        // Summing in two levels keeps float32 accurate over millions of frames.
        const auto run_length = static_cast<std::size_t>(std::ceil(std::sqrt(count)));
        const Real share = 1 / static_cast<Real>(count);
        std::fill_n(power, columns, 0);
        for (std::size_t first = 0; first < count; first += run_length) {
            std::fill_n(d_partial_power.data(), columns, 0);
            const std::size_t end = std::min(count, first + run_length);
            for (std::size_t frame = first; frame < end; ++frame) {
                prepare_frame(frame);
                add_power(d_frames.row(frame), columns, d_partial_power.data());
            }
            add_scaled(d_partial_power.data(), share, columns, power);
        }
    }
    mirror(d_frames, power);
}

template class Channeliser<float>;
template class Channeliser<double>;

} // namespace gr::sparsefft::cpu
