// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/phase.h"

#include <complex>
#include <cstddef>
#include <vector>

namespace gr::sparsefft::cpu {

enum class FftInput { complex, real, complex_in_place };

// An unscaled forward transform by FFTW, on arrays that are aligned to a cache line. They
// differ, unless it is in place. It may overwrite its input. Any number of threads can
// run it at once.
template <class Real>
class Fft
{
public:
    Fft(std::size_t size, FftInput input);
    Fft(const Fft&) = delete;
    Fft& operator=(const Fft&) = delete;
    ~Fft();

    // Real input is packed, and gives size / 2 + 1 outputs.
    void run(Real* input, std::complex<Real>* output) const;

private:
    void* d_plan = nullptr;
    FftInput d_input;
    // For each pass that joins FFTW's parts, if it transforms parts.
    std::vector<std::vector<Phasor<Real>>> d_twiddles;
};

} // namespace gr::sparsefft::cpu
