// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/frame_transform.h"

#include "algorithm/window.h"
#include "core/vector_code.h"
#include "cpu/shared_cache.h"

#include <algorithm>
#include <type_traits>

namespace gr::sparsefft::cpu {
namespace {

template <class Real>
void fill_window(const FrameWindow window, Real* weights, std::size_t size)
{
    // A 32-bit counter converts to a double in vector registers.
    vectorised([=] {
#pragma omp simd
        for (int index = 0; index < static_cast<int>(size); ++index) {
            weights[index] =
                static_cast<Real>(window.weight(index, static_cast<double>(size)));
        }
    });
}

// Not VOLK's kernel: without a profile it picks ORC's version, which is slower, and which
// leaves the caller's thread flushing subnormal numbers to zero.
template <class Real, class Input>
void multiply(
    const Input* samples, const Real* weights, std::size_t size, bool real, Real* out)
{
    vectorised([=] {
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
            out[2 * index + 1] =
                static_cast<Real>(samples[2 * index + 1]) * weights[index];
        }
    });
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

void narrow(const double* values, std::size_t count, float* out)
{
    vectorised([=] {
        std::transform(values, values + count, out, [](double value) {
            return static_cast<float>(value);
        });
    });
}

template <class Real>
void power_loop(const Phasor<Real>* channels, std::size_t count, Real* sums)
{
    vectorised([=] {
        const auto* parts = reinterpret_cast<const Real*>(channels);
#pragma omp simd
        for (std::size_t index = 0; index < count; ++index) {
            sums[index] += squared(parts[2 * index]) + squared(parts[2 * index + 1]);
        }
    });
}

} // namespace

template <class Real>
struct WindowTable {
    WindowTable(std::size_t size, double dynamic_range_db) : weights(size)
    {
        fill_window(window_for(dynamic_range_db), weights.data(), size);
    }

    Buffer<Real> weights;
};

template <class Real>
FrameTransform<Real>::FrameTransform(const Plan& plan)
    : d_plan(plan),
      d_window(
          shared<WindowTable<Real>>(plan.frame_size, plan.window.dynamic_range_db())),
      d_scratch(2 * plan.frame_size)
{
    if (std::is_same_v<Real, float> && LaneFft::takes(plan.frame_size)) {
        d_lane_fft = shared<LaneFft>(plan.frame_size);
    } else {
        d_fft = shared<Fft<Real>>(plan.frame_size,
                                  plan.real_input() ? FftInput::real : FftInput::complex);
    }
}

template <class Real>
void FrameTransform<Real>::run(const void* samples,
                               const void* upcoming,
                               Phasor<Real>* channels,
                               Real* power_sums,
                               bool starts_sums)
{
    if constexpr (std::is_same_v<Real, float>) {
        if (d_lane_fft) {
            if (is_double(d_plan.sample_type)) {
                // The FFT has read all its input before it writes a channel.
                auto* narrowed = reinterpret_cast<float*>(channels);
                narrow(static_cast<const double*>(samples),
                       d_plan.frame_size * (d_plan.real_input() ? 1 : 2),
                       narrowed);
                samples = narrowed;
            }
            d_lane_fft->run({ static_cast<const float*>(samples),
                              d_plan.real_input(),
                              d_window->weights.data(),
                              channels,
                              power_sums,
                              upcoming,
                              d_scratch.data(),
                              starts_sums });
            return;
        }
    }
    apply_window(samples,
                 d_plan.sample_type,
                 d_window->weights.data(),
                 d_plan.frame_size,
                 d_scratch.data());
    d_fft->run(d_scratch.data(), reinterpret_cast<std::complex<Real>*>(channels));
    if (power_sums != nullptr) {
        if (starts_sums) {
            std::fill_n(power_sums, d_plan.columns(), 0);
        }
        add_power(channels, power_sums);
    }
}

template <class Real>
void FrameTransform<Real>::add_power(const Phasor<Real>* channels, Real* power_sums) const
{
    power_loop(channels, d_plan.columns(), power_sums);
}

template class FrameTransform<float>;
template class FrameTransform<double>;

} // namespace gr::sparsefft::cpu
