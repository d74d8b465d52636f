// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/burst_finder.h"

#include "algorithm/stages/bursts.h"
#include "core/vector_code.h"
#include "cpu/mirror.h"

#include <algorithm>

namespace gr::sparsefft::cpu {
namespace {

using burst::block_channels;
using burst::wide_level;

template <class Real>
void scale_powers(const Phasor<Real>* channels,
                  const Real* scales,
                  std::size_t count,
                  Real* out)
{
    vectorised([=] {
        const auto* parts = reinterpret_cast<const Real*>(channels);
#pragma omp simd
        for (std::size_t index = 0; index < count; ++index) {
            out[index] = (squared(parts[2 * index]) + squared(parts[2 * index + 1])) *
                         scales[index];
        }
    });
}

// The start of the next block that may hold a burst of either kind, or `end`.
template <class Real>
std::size_t
next_suspect(const Real* ratios, std::size_t first, std::size_t end, Real burst_level)
{
    return vectorised([=]() mutable {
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
    });
}

} // namespace

template <class Real>
BurstFinder<Real>::BurstFinder(const Thresholds& thresholds, std::size_t channels)
    : d_thresholds(thresholds), d_inverse_norm(channels), d_ratios(channels)
{
}

template <class Real>
void BurstFinder<Real>::find(const Frames<Real>& frames,
                             const Spectrum<Real>& spectrum,
                             BurstPowers<Real> bursts)
{
    const std::size_t size = frames.channels;
    const bool real_input = frames.columns < size;
    std::fill_n(bursts.narrow, size, 0);
    std::fill_n(bursts.wide, size, 0);
    for (std::size_t index = 0; index < size; ++index) {
        d_inverse_norm[index] = 1 / burst::norm(spectrum, real_input, index);
    }

    const auto suspect_from = [&](std::size_t first) {
        return next_suspect(
            d_ratios.data(), first, size, static_cast<Real>(d_thresholds.burst));
    };
    for (std::size_t frame = 0; frame < frames.count; ++frame) {
        scale_powers(
            frames.row(frame), d_inverse_norm.data(), frames.columns, d_ratios.data());
        mirror(frames, d_ratios.data());
        for (std::size_t first = suspect_from(0); first < size;
             first = suspect_from(first + block_channels)) {
            examine_block(first, frames.count, bursts);
        }
    }
}

template <class Real>
void BurstFinder<Real>::examine_block(std::size_t first,
                                      std::size_t frame_count,
                                      BurstPowers<Real> bursts)
{
    const Real* ratios = d_ratios.data();
    const std::size_t size = d_ratios.size();
    const Real share = 1 / static_cast<Real>(frame_count);
    const bool is_wide = burst::fills_block(ratios, size, first);
    for (std::size_t index = first; index < std::min(size, first + block_channels);
         ++index) {
        const Real power = share * ratios[index] / d_inverse_norm[index];
        if (is_wide) {
            bursts.wide[index] += power;
        }
        if (burst::is_narrow(d_thresholds, ratios, size, index)) {
            bursts.narrow[index] += power;
        }
    }
}

template class BurstFinder<float>;
template class BurstFinder<double>;

} // namespace gr::sparsefft::cpu
