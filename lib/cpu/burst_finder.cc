// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/burst_finder.h"

#include "cpu/detector.h"
#include "cpu/vector_code.h"

#include <algorithm>

namespace gr::sparsefft::cpu {
namespace {

// A wide burst lifts half of a block's channels by 8 dB. Noise does not, even while a
// receiver's gain is 3 dB above its mean.
constexpr std::size_t block_channels = 32;
constexpr int wide_level = 6;

template <class Real>
SPARSEFFT_VECTORISED void invert_norm(const Spectrum<Real>& spectrum, Real* out)
{
    const Real* power = spectrum.power.data();
    const Real* background = spectrum.background.data();
#pragma omp simd
    for (std::size_t index = 0; index < spectrum.size; ++index) {
        out[index] =
            1 / (power[index] > background[index] ? power[index] : background[index]);
    }
}

template <class Real>
SPARSEFFT_VECTORISED void scale_powers(const std::complex<Real>* channels,
                                       const Real* scales,
                                       std::size_t count,
                                       Real* out)
{
    const auto* parts = reinterpret_cast<const Real*>(channels);
#pragma omp simd
    for (std::size_t index = 0; index < count; ++index) {
        out[index] =
            (squared(parts[2 * index]) + squared(parts[2 * index + 1])) * scales[index];
    }
}

// The start of the next block that may hold a burst of either kind, or `end`.
template <class Real>
SPARSEFFT_VECTORISED std::size_t
next_suspect(const Real* ratios, std::size_t first, std::size_t end, Real burst_level)
{
    constexpr int half = block_channels / 2;
    for (; first + block_channels <= end; first += block_channels) {
        int votes = 0;
        for (std::size_t index = first; index < first + block_channels; ++index) {
            votes += (ratios[index] > wide_level ? 1 : 0) +
                     (ratios[index] > burst_level ? half : 0);
        }
        if (votes >= half) {
            break;
        }
    }
    return first;
}

} // namespace

template <class Real>
BurstFinder<Real>::BurstFinder(const Plan& plan, const Thresholds& thresholds)
    : d_real_input(plan.real_input()),
      d_burst_level(static_cast<Real>(thresholds.burst)),
      d_inverse_norm(plan.frame_size),
      d_ratios(plan.frame_size),
      d_bursts{ std::vector<Real>(plan.frame_size), std::vector<Real>(plan.frame_size) }
{
}

template <class Real>
void BurstFinder<Real>::find(const Frames<Real>& frames, const Spectrum<Real>& spectrum)
{
    const std::size_t size = spectrum.size;
    const Real share = 1 / static_cast<Real>(frames.count);
    std::fill(d_bursts.narrow.begin(), d_bursts.narrow.end(), 0);
    std::fill(d_bursts.wide.begin(), d_bursts.wide.end(), 0);
    invert_norm(spectrum, d_inverse_norm.data());
    if (d_real_input) {
        // These two channels are real, so their noise reaches twice as high.
        d_inverse_norm[0] /= 2;
        d_inverse_norm[size / 2] /= 2;
    }

    for (std::size_t frame = 0; frame < frames.count; ++frame) {
        scale_powers(
            frames.row(frame), d_inverse_norm.data(), frames.columns, d_ratios.data());
        if (d_real_input) {
            mirror(d_ratios.data(), size);
        }
        for (std::size_t first = next_suspect(d_ratios.data(), 0, size, d_burst_level);
             first < size;
             first = next_suspect(
                 d_ratios.data(), first + block_channels, size, d_burst_level)) {
            examine_block(first, std::min(block_channels, size - first), share);
        }
    }
}

template <class Real>
void BurstFinder<Real>::examine_block(std::size_t first, std::size_t count, Real share)
{
    const Real* ratios = d_ratios.data();
    const auto lifted = std::count_if(ratios + first,
                                      ratios + first + count,
                                      [](Real ratio) { return ratio > wide_level; });
    const bool is_wide = 2 * static_cast<std::size_t>(lifted) >= block_channels;
    for (std::size_t index = first; index < first + count; ++index) {
        const Real power = share * ratios[index] / d_inverse_norm[index];
        if (is_wide) {
            d_bursts.wide[index] += power;
        }
        if (ratios[index] > d_burst_level &&
            is_prominent(
                ratios[index], ratios, d_ratios.size(), static_cast<Channel>(index))) {
            d_bursts.narrow[index] += power;
        }
    }
}

template class BurstFinder<float>;
template class BurstFinder<double>;

} // namespace gr::sparsefft::cpu
