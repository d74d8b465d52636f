// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <complex>

namespace gr::sparsefft {

// A frame that has just been transformed, and where it is kept. Its channels are a power
// of two from 128. All but `samples` and `groups` are aligned to a cache line.
struct FrameStore {
    int channels;
    const std::complex<float>* values;
    const float* powers;
    // As many numbers as there are channels.
    const float* samples;

    std::complex<float>* kept_values;
    float* kept_powers;
    // For the sums of the powers, as by add_groups().
    int group_size;
    float* groups;
    // For the powers plus the earlier sums, which may lie in the same place.
    const float* earlier_sums;
    float* sums;
    // Each is raised to its channel's power.
    float* peaks;
};

// Writes the frame straight to memory, since it is seldom read again and should evict
// nothing. The time that the writes take is used for the sums and peaks, and to find the
// largest magnitude among the samples, which it returns.
float store(const FrameStore& frame);

} // namespace gr::sparsefft
