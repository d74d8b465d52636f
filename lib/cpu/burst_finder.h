// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/stages/chunk_memory.h"
#include "algorithm/thresholds.h"
#include "core/buffer.h"

namespace gr::sparsefft::cpu {

// Finds the energy that stands out in single frames.
template <class Real>
class BurstFinder
{
public:
    BurstFinder(const Thresholds& thresholds, const ChunkMemory<Real>& memory);

    // Sets the memory's narrow and wide bursts. No line may be subtracted yet.
    void find();

private:
    void examine_block(std::size_t first);

    const Thresholds& d_thresholds;
    const ChunkMemory<Real>& d_memory;
    Buffer<Real> d_inverse_norm;
    // One frame's powers, over the norm.
    Buffer<Real> d_ratios;
};

} // namespace gr::sparsefft::cpu
