// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/buffer.h"
#include "cpu/fft.h"

#include <complex>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

namespace gr::sparsefft {

// The sum of the periodograms of successive frames.
struct WelchSegment {
    // The bins that share a noise level. Their median has a twentieth of one bin's
    // variance, and a receiver's passband is flat over so few.
    static constexpr std::size_t block_bins = 64;

    void add(const WelchSegment& later);

    // In samples from the first that was fed.
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    // Those that count: silence, NaN and infinity are left out.
    std::size_t frames = 0;
    // From 0 Hz up, in the DFT's order. A line of amplitude A adds A^2 to its bin.
    std::vector<float> power;
    // For each block, the sum over the frames of the square of its power.
    std::vector<double> block_squares;
};

// Welch's average over a sliding span, of Hann frames that overlap by half. The span is
// kept as a few segments, which tell when in it something was there. They begin as
// single frames and double in length, so that a short stream has several too.
class WelchAverage
{
public:
    // In bins.
    static constexpr double noise_bandwidth = 1.5;

    // The span grows to `frames` or a few more. `frame_size` is a power of two.
    WelchAverage(std::size_t frame_size, std::size_t frames, bool is_real);

    // Takes samples up to the end of a segment at most, and returns how many.
    std::size_t feed(const float* samples, std::size_t count);
    // Whether feed() has completed a segment since the last call.
    bool has_new_segment();
    // Completes the last segment early. Returns whether it had any frames.
    bool flush();

    const std::deque<WelchSegment>& segments() const { return d_segments; }
    std::size_t frame_size() const { return d_size; }

private:
    void add_frame();
    void close_segment();
    void open_segment(std::uint64_t start);

    const std::size_t d_size;
    const std::size_t d_floats_per_sample;
    const cpu::Fft<float> d_fft;
    std::vector<float> d_window;
    std::vector<float> d_samples;
    Buffer<float> d_frame;
    Buffer<std::complex<float>> d_spectrum;

    std::size_t d_final_hops = 1;
    std::size_t d_most_segments = 0;
    // Of each segment now, and of all frames so far.
    std::size_t d_hops = 1;
    std::uint64_t d_hops_done = 0;
    WelchSegment d_open;
    std::deque<WelchSegment> d_segments;
    bool d_has_new_segment = false;
};

} // namespace gr::sparsefft
