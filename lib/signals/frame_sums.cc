// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/frame_sums.h"

#include "signals/row_sums.h"

namespace gr::sparsefft {
namespace {

constexpr int most_groups = 64;
constexpr int least_group_size = 4;

int group_size_for(int width)
{
    int size = least_group_size;
    while (size * most_groups < width && size < largest_group_size) {
        size *= 2;
    }
    return size;
}

} // namespace

FrameSums::FrameSums(const std::vector<const float*>& rows, int width)
    : d_frames(static_cast<int>(rows.size())),
      d_width(width),
      d_group_size(group_size_for(width)),
      d_tiles(at(tile_count(), width)),
      d_blocks(at(block_count(), width)),
      d_groups(at(d_frames, group_count()))
{
    for (int end = 1; end <= d_frames; ++end) {
        add_groups(rows[end - 1],
                   d_group_size,
                   group_count(),
                   &d_groups[at(end - 1, group_count())]);
        const int tiles = end / tile_frames;
        if (end % tile_frames == 0) {
            add_eight(&rows[end - tile_frames], width, &d_tiles[at(tiles - 1, width)]);
        }
        if (end % block_frames == 0) {
            add_two(tile(tiles - 2),
                    tile(tiles - 1),
                    width,
                    &d_blocks[at(tiles / 2 - 1, width)]);
        }
    }
}

std::vector<float> FrameSums::groups_of(const float* row) const
{
    std::vector<float> sums(group_count());
    add_groups(row, d_group_size, group_count(), sums.data());
    return sums;
}

} // namespace gr::sparsefft
