// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/sample_ring.h"
#include "signals/cutout.h"

#include <algorithm>
#include <complex>
#include <vector>

namespace gr::sparsefft {

// The ring must hold all that the cutter needs, as float32 or complex64.
inline Cutout cut_from_ring(Cutter cutter, const SampleRing& ring, SampleType type)
{
    constexpr std::uint64_t block_samples = 1U << 13U;
    std::vector<std::complex<float>> block(block_samples);
    while (cutter.needs_from() < cutter.needs_until()) {
        const std::uint64_t first = cutter.needs_from();
        const std::size_t count = std::min(block_samples, cutter.needs_until() - first);
        ring.read(first, block.data(), count);
        cutter.feed({ block.data(), count, type }, first);
    }
    return cutter.finish();
}

} // namespace gr::sparsefft
