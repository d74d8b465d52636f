// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/sample_ring.h"

#include <cstdint>
#include <optional>

namespace gr::sparsefft {

// A burst's start or end, as far as the chunks tell. Frequencies are in cycles per
// sample, powers are linear, and times are positions in the stream.
struct RoughEdge {
    // The samples to search, which the true edge lies within.
    std::uint64_t search_from() const;
    std::uint64_t search_until() const;

    bool is_end = false;
    // The burst's first sample, or the one after its last.
    std::uint64_t sample = 0;
    // How far the chunks' frames may have put it off.
    std::uint64_t tolerance = 0;
    // The burst's, or as much of it as has been seen.
    std::uint64_t length = 1;
    std::uint64_t chunk_size = 1;

    double frequency = 0;
    double bandwidth = 0;
    double power = 0;
    double noise_density = 0;
};

struct ExactEdge {
    std::uint64_t sample;
    // The burst's beside it, without the noise.
    double power;
};

// Finds the edge in the samples themselves, as the likeliest change of the power within
// the burst's band. The complex64 samples from `first` up to `end` can be read. Gives
// nothing if they show no edge, as where another signal shares that band.
std::optional<ExactEdge> exact_edge(const RoughEdge& rough,
                                    const SampleRing& samples,
                                    std::uint64_t first,
                                    std::uint64_t end);

} // namespace gr::sparsefft
