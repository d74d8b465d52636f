// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/frame_sums.h"

#include "signals/row_sums.h"

namespace gr::sparsefft {
namespace {

constexpr int most_groups = FrameSums::most_groups;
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

FrameSums::FrameSums(int frames, int width)
    : d_width(width),
      d_group_size(group_size_for(width)),
      d_group_count(width / d_group_size)
{
    while (d_capacity < frames) {
        d_capacity *= 2;
    }
    const auto slots = static_cast<std::size_t>(d_capacity);
    const std::size_t tiles = slots / tile_frames * width;
    const std::size_t blocks = slots / block_frames * width;
    d_storage = std::make_shared<Buffer<float>>(tiles + blocks + slots * d_group_count);
    d_tiles = d_storage->data();
    d_blocks = d_tiles + tiles;
    d_groups = d_blocks + blocks;
}

FrameSums::FrameSums(const std::vector<const float*>& rows, int width)
    : FrameSums(static_cast<int>(rows.size()), width)
{
    for (std::size_t frame = 0; frame < rows.size(); ++frame) {
        add_groups(rows[frame], d_group_size, d_group_count, next_groups());
        if (next_ends_a_tile()) {
            add_rows(&rows[frame + 1 - tile_frames], tile_frames, width, next_tile());
        }
        advance();
    }
}

void FrameSums::advance()
{
    if (++d_frames % block_frames == 0) {
        const int tiles = tile_count();
        add_two(tile(tiles - 2), tile(tiles - 1), d_width, block_at(tiles / 2 - 1));
    }
    // The slots repeat, so the count need not grow with the stream.
    if (d_frames == 2 * d_capacity) {
        d_frames = d_capacity;
    }
}

FrameSums FrameSums::of_latest(const std::vector<const float*>& rows, int first, int end)
{
    const auto frames = static_cast<int>(rows.size());
    if ((d_frames - frames) % block_frames != 0) {
        return { rows, d_width };
    }
    FrameSums latest = *this;
    latest.d_first = static_cast<int>(slot(d_frames - frames));
    latest.d_frames = frames;
    const std::vector<float> ones(d_group_size, 1);
    std::vector<float> sums(frames);
    for (int group = first / d_group_size; group * d_group_size < end; ++group) {
        weighted_sums(rows.data(),
                      frames,
                      d_width,
                      group * d_group_size,
                      ones.data(),
                      d_group_size,
                      sums.data());
        for (int frame = 0; frame < frames; ++frame) {
            latest.groups_at(frame)[group] = sums[frame];
        }
    }
    for (int index = 0; index < latest.tile_count(); ++index) {
        for (int channel = first; channel < end; ++channel) {
            float sum = 0;
            for (int frame = 0; frame < tile_frames; ++frame) {
                sum += rows[index * tile_frames + frame][channel];
            }
            latest.tile_at(index)[channel] = sum;
            if (index % 2 == 1) {
                latest.block_at(index / 2)[channel] =
                    latest.tile(index - 1)[channel] + sum;
            }
        }
    }
    return latest;
}

std::vector<float> FrameSums::groups_of(const float* row) const
{
    std::vector<float> sums(group_count());
    add_groups(row, d_group_size, group_count(), sums.data());
    return sums;
}

} // namespace gr::sparsefft
