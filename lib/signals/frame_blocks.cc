// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/frame_blocks.h"

#include "core/vector_code.h"
#include "signals/row_sums.h"

#include <limits>

namespace gr::sparsefft {
namespace {

using Row = std::vector<float>;

bool is_heard(const Cells& cells, int frame)
{
    const float* groups = cells.sums.groups(frame);
    return std::any_of(
        groups, groups + cells.sums.group_count(), [](float sum) { return sum > 0; });
}

void add_those_below(
    const Row& row, float weight, const Row& limits, Row& sums, Row& counts)
{
    vectorised([=, &row, &limits, &sums, &counts] {
        SPARSEFFT_INDEPENDENT
        for (std::size_t index = 0; index < row.size(); ++index) {
            const float value = weight * row[index];
            const float is_below = value <= limits[index] ? 1.0F : 0.0F;
            sums[index] += is_below * value;
            counts[index] += is_below;
        }
    });
}

void lower_to(const Row& row, float weight, Row& least)
{
    vectorised([=, &row, &least] {
        SPARSEFFT_INDEPENDENT
        for (std::size_t index = 0; index < row.size(); ++index) {
            const float value = weight * row[index];
            least[index] = value < least[index] ? value : least[index];
        }
    });
}

} // namespace

std::vector<Block> blocks_of(const Cells& cells)
{
    constexpr int size = FrameSums::block_frames;
    const int count = std::max(cells.sums.block_count(), 1);
    std::vector<Block> blocks;
    for (int index = 0; index < count; ++index) {
        const Span frames{ index * size,
                           index + 1 < count ? (index + 1) * size : cells.frames().end };
        int heard = 0;
        for (int frame = frames.first; frame < frames.end; ++frame) {
            heard += is_heard(cells, frame) ? 1 : 0;
        }
        if (heard == 0) {
            continue;
        }
        Row powers(cells.width);
        const float weight = 1.0F / static_cast<float>(heard);
        int frame = frames.first;
        if (frames.size() >= size) {
            add_row(cells.sums.block(index), weight, cells.width, powers.data());
            frame += size;
        }
        for (; frame < frames.end; ++frame) {
            add_row(cells.rows[frame], weight, cells.width, powers.data());
        }
        Row groups = cells.sums.groups_of(powers.data());
        blocks.push_back({ frames, std::move(powers), std::move(groups) });
    }
    return blocks;
}

// The lowest mode of its blocks, by mean shift.
Row quiet_spectrum(const std::vector<Block>& blocks)
{
    const std::size_t width = blocks[0].powers.size();
    Row means(width, std::numeric_limits<float>::infinity());
    for (const Block& block : blocks) {
        lower_to(block.powers, 1 / block.level, means);
    }
    // The least of many blocks of noise is about half their mean, and nearly all lie
    // within three standard deviations above the mean.
    for (const float reach : { 3.0F, 1.8F, 1.8F }) {
        Row limits(width);
        Row sums(width);
        Row counts(width);
        add_row(means.data(), reach, static_cast<int>(width), limits.data());
        for (const Block& block : blocks) {
            add_those_below(block.powers, 1 / block.level, limits, sums, counts);
        }
        for (std::size_t channel = 0; channel < width; ++channel) {
            means[channel] = sums[channel] / std::max(counts[channel], 1.0F);
        }
    }
    return means;
}

} // namespace gr::sparsefft
