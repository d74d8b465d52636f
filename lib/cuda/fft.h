// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/runtime.h"

#include <gnuradio/sparsefft/engine/samples.h>

#include <cufft.h>

#include <cstddef>

namespace gr::sparsefft::cuda {

// Unscaled forward transforms of consecutive rows by cuFFT, between two different arrays.
// Real input gives size / 2 + 1 outputs a row. It belongs to the GPU that is current when
// it is made, and serves one stream.
class Fft
{
public:
    Fft(std::size_t size, std::size_t rows, SampleType type);

    std::size_t work_bytes() const { return d_work_bytes; }
    // Must come before run().
    void attach(const Stream& stream, void* work_area) const;
    void run(void* input, void* output) const;

private:
    struct Handle {
        Handle();
        Handle(const Handle&) = delete;
        Handle& operator=(const Handle&) = delete;
        ~Handle();
        cufftHandle plan = 0;
    };

    Handle d_handle;
    SampleType d_type;
    std::size_t d_work_bytes = 0;
};

} // namespace gr::sparsefft::cuda
