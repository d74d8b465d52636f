// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/stages/series.h"
#include "core/buffer.h"
#include "cpu/fft.h"
#include "cpu/lane_fft.h"

#include <cstdint>
#include <memory>
#include <type_traits>
#include <vector>

namespace gr::sparsefft::cpu {

// The FFT across the frames, at every size that a search can have.
template <class Real>
class LineSearch
{
public:
    explicit LineSearch(const Plan& plan);

    GridPeak transform(Series<Real> values,
                       const double* times,
                       double slots_per_frame,
                       std::size_t size);

private:
    void fill_grid(Series<Real> values,
                   const double* times,
                   double slots_per_frame,
                   std::size_t size);
    void set_powers(std::size_t size);

    using Transform = std::conditional_t<std::is_same_v<Real, float>, LaneFft, Fft<Real>>;
    // The narrowest first, and each twice the last.
    std::vector<std::shared_ptr<const Transform>> d_ffts;
    Buffer<std::uint32_t> d_slots;
    Buffer<Phasor<Real>> d_grid;
    // Empty for float32, whose FFT gives the powers by itself.
    Buffer<std::complex<Real>> d_outputs;
    Buffer<Real> d_powers;
};

} // namespace gr::sparsefft::cpu
