// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/spectrogram.h"

#include <cstdint>
#include <vector>

namespace gr::sparsefft {

// Cuts samples that come in pieces of any size into frames. It copies only those frames
// that straddle two pieces.
class Framer
{
public:
    explicit Framer(const Framing& framing)
        : d_size(framing.size), d_hop(framing.hop), d_floats(framing.is_real ? 1 : 2)
    {
    }

    // How many samples go by before the next that it needs, and how many it then needs.
    std::int64_t unneeded() const { return std::max<std::int64_t>(d_ahead, 0); }
    std::int64_t needed() const { return d_size + std::min<std::int64_t>(d_ahead, 0); }
    void skip(std::int64_t count) { d_ahead -= count; }

    // Calls take(frame, upcoming) for each frame that is complete. `upcoming` is where
    // the samples after it lie, or null.
    template <class Take>
    void feed(const float* samples, std::int64_t count, Take take)
    {
        const auto at = [&](std::int64_t sample) { return samples + sample * d_floats; };
        std::int64_t copied = 0;
        for (; d_ahead < 0; d_ahead += d_hop) {
            const std::int64_t end = std::min(d_ahead + d_size, count);
            d_held.insert(d_held.end(), at(copied), at(end));
            copied = end;
            if (end < d_ahead + d_size) {
                d_ahead -= count;
                return;
            }
            take(d_held.data(), nullptr);
            d_held.erase(d_held.begin(),
                         d_held.begin() + std::min(d_hop, d_size) * d_floats);
        }
        for (; d_ahead + d_size <= count; d_ahead += d_hop) {
            const std::int64_t next = d_ahead + std::max(d_hop, d_size);
            take(at(d_ahead), next + d_size <= count ? at(next) : nullptr);
        }
        d_held.assign(at(std::min(d_ahead, count)), at(count));
        d_ahead -= count;
    }

private:
    std::int64_t d_size;
    std::int64_t d_hop;
    std::int64_t d_floats;
    // The next frame's first sample, from the next to be fed. Those before it are held.
    std::int64_t d_ahead = 0;
    std::vector<float> d_held;
};

} // namespace gr::sparsefft
