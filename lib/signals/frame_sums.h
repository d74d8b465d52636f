// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/buffer.h"

#include <vector>

namespace gr::sparsefft {

// Sums of a spectrogram's cells. They take one pass, which saves every later stage its
// own.
class FrameSums
{
public:
    static constexpr int tile_frames = 8;
    static constexpr int block_frames = 16;

    FrameSums() = default;
    FrameSums(const std::vector<const float*>& rows, int width);

    // Each channel's sum over the frames from `index` times so many. A rest has none.
    int tile_count() const { return d_frames / tile_frames; }
    int block_count() const { return d_frames / block_frames; }
    const float* tile(int index) const { return &d_tiles[at(index, d_width)]; }
    const float* block(int index) const { return &d_blocks[at(index, d_width)]; }

    // A frame's sums over groups of neighbouring channels.
    int group_size() const { return d_group_size; }
    int group_count() const { return d_width / d_group_size; }
    const float* groups(int frame) const { return &d_groups[at(frame, group_count())]; }
    // The same sums of any row.
    std::vector<float> groups_of(const float* row) const;

private:
    static std::size_t at(int row, int width)
    {
        return static_cast<std::size_t>(row) * width;
    }

    int d_frames = 0;
    int d_width = 0;
    int d_group_size = 1;
    Buffer<float> d_tiles;
    Buffer<float> d_blocks;
    Buffer<float> d_groups;
};

} // namespace gr::sparsefft
