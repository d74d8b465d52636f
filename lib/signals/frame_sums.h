// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/buffer.h"

#include <memory>
#include <vector>

namespace gr::sparsefft {

// Sums of a spectrogram's cells. They are taken while each frame is still in the cache,
// which saves every later stage a pass of its own. Copies share the sums.
class FrameSums
{
public:
    static constexpr int tile_frames = 8;
    static constexpr int block_frames = 16;
    // Of the channels of any frame. A close-up may have more.
    static constexpr int most_groups = 64;

    FrameSums() = default;
    // It keeps the sums of the latest `frames` rows at least.
    FrameSums(int frames, int width);
    FrameSums(const std::vector<const float*>& rows, int width);

    // To add a row, write its groups here, and its tile too if it ends one. Then advance.
    float* next_groups() { return groups_at(d_frames); }
    bool next_ends_a_tile() const { return (d_frames + 1) % tile_frames == 0; }
    float* next_tile() { return tile_at(tile_count()); }
    void advance();
    // Forgets all rows.
    void restart() { d_frames = 0; }
    // The sums of these rows, which are the latest that were added. The channels from
    // `first` to `end` may have changed since.
    FrameSums of_latest(const std::vector<const float*>& rows, int first, int end);

    // Each channel's sum over the frames from `index` times so many. A rest has none.
    int tile_count() const { return d_frames / tile_frames; }
    int block_count() const { return d_frames / block_frames; }
    const float* tile(int index) const { return tile_at(index); }
    const float* block(int index) const { return block_at(index); }

    // A frame's sums over groups of neighbouring channels.
    int group_size() const { return d_group_size; }
    int group_count() const { return d_group_count; }
    const float* groups(int frame) const { return groups_at(frame); }
    // The same sums of any row.
    std::vector<float> groups_of(const float* row) const;

private:
    std::size_t slot(int frame) const { return (d_first + frame) & (d_capacity - 1); }
    float* tile_at(int index) const
    {
        return d_tiles + slot(index * tile_frames) / tile_frames * d_width;
    }
    float* block_at(int index) const
    {
        return d_blocks + slot(index * block_frames) / block_frames * d_width;
    }
    float* groups_at(int frame) const { return d_groups + slot(frame) * d_group_count; }

    int d_width = 0;
    int d_group_size = 1;
    int d_group_count = 0;
    // The sums lie in rings of this many frames, a power of two.
    int d_capacity = block_frames;
    // The slot of frame 0, which begins a block.
    int d_first = 0;
    int d_frames = 0;
    std::shared_ptr<Buffer<float>> d_storage;
    float* d_tiles = nullptr;
    float* d_blocks = nullptr;
    float* d_groups = nullptr;
};

} // namespace gr::sparsefft
