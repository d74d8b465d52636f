// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/phase.h"
#include "core/buffer.h"
#include "core/vector_code.h"
#include "cpu/column_fft.h"

#include <cstddef>
#include <vector>

namespace gr::sparsefft::cpu {

struct FrameWork {
    const float* samples = nullptr;
    bool is_real = false;
    // Null for none.
    const float* window = nullptr;
    // Real samples give size / 2 + 1. Null if only their powers are wanted.
    Phasor<float>* channels = nullptr;
    // If set, each channel's power is added here.
    float* power_sums = nullptr;
    // If set, a frame that is fetched from memory while this one is transformed.
    const void* upcoming = nullptr;
    // For 2 * size numbers, aligned to a cache line. It may be complex `samples`
    // themselves.
    float* scratch = nullptr;
    // The powers take the place of what `power_sums` held.
    bool starts_sums = false;
};

// Windows a frame, takes its unscaled forward FFT and sums the powers, in float32. A
// library's FFT would make these three passes, and then wait for the next frame to come
// from memory. Any number of threads can run it at once.
class LaneFft
{
public:
    static bool takes(std::size_t size);

    explicit LaneFft(std::size_t size, std::size_t most_width = vector_lanes());
    void run(const FrameWork& work) const;

private:
    template <std::size_t Width>
    friend class LaneKernel;

    std::size_t d_width;
    ColumnFft d_down;
    // The twiddles before the transform across the lanes are each the product of one that
    // is the same for every square of rows, and one for the square.
    Buffer<float> d_within_square;
    std::vector<Phasor<float>> d_of_square;
};

} // namespace gr::sparsefft::cpu
