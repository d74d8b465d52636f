// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/frame_blocks.h"

#include "core/message.h"
#include "core/vector_code.h"
#include "cpu/lanes.h"
#include "signals/row_sums.h"

#include <array>
#include <cmath>
#include <cstring>

namespace gr::sparsefft {
namespace {

using Row = std::vector<float>;

// A strip of channels is this many vectors wide, so that their sums wait side by side.
constexpr std::size_t together = 4;

bool is_heard(const Cells& cells, int frame)
{
    const float* groups = cells.sums.groups(frame);
    return std::any_of(
        groups, groups + cells.sums.group_count(), [](float sum) { return sum > 0; });
}

// The lowest mode of each channel of a strip, by mean shift. `powers` has the strip of
// each block in turn.
template <std::size_t Width>
SPARSEFFT_INLINE void find_quiet_means(const Buffer<float>& powers, float* out)
{
    using Lanes = cpu::Lanes<Width>;
    using Floats = Vector<float, Width>;
    std::array<Floats, together> means;
    means.fill(Floats{} + HUGE_VALF);
    const auto for_each_value = [&](auto visit) {
        for (std::size_t first = 0; first < powers.size(); first += together * Width) {
            SPARSEFFT_UNROLLED
            for (std::size_t index = 0; index < together; ++index) {
                visit(index, Lanes::load(&powers[first + index * Width]));
            }
        }
    };
    for_each_value([&](std::size_t index, const Floats& value) {
        means[index] = value < means[index] ? value : means[index];
    });
    // The least of many blocks of noise is about half their mean, and nearly all lie
    // within three standard deviations above the mean.
    for (const float reach : { 3.0F, 1.8F, 1.8F }) {
        std::array<Floats, together> sums{};
        std::array<Floats, together> counts{};
        for_each_value([&](std::size_t index, const Floats& value) {
            const Floats limit = reach * means[index];
            sums[index] = value <= limit ? sums[index] + value : sums[index];
            counts[index] = value <= limit ? counts[index] + 1 : counts[index];
        });
        for (std::size_t index = 0; index < together; ++index) {
            means[index] = sums[index] / (counts[index] > 1 ? counts[index] : 1);
        }
    }
    std::memcpy(out, means.data(), sizeof means);
}

} // namespace

std::vector<Block> blocks_of(const Cells& cells)
{
    constexpr int size = FrameSums::block_frames;
    const int count = std::max(cells.sums.block_count(), 1);
    require(cells.width % (together * vector_lanes()) == 0 &&
                cells.sums.group_count() <= FrameSums::most_groups,
            "no floor can be fitted to ",
            cells.width,
            " channels");
    std::vector<Block> blocks;
    blocks.reserve(count);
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
        Block& block = blocks.emplace_back();
        block.frames = frames;
        block.weight = 1.0F / static_cast<float>(heard);
        if (frames.size() == size) {
            block.sums = cells.sums.block(index);
        } else {
            block.own_sums = std::make_shared<Row>(cells.width);
            for (int frame = frames.first; frame < frames.end; ++frame) {
                add_row(cells.rows[frame], 1, cells.width, block.own_sums->data());
            }
            block.sums = block.own_sums->data();
        }
        add_groups(block.sums,
                   cells.sums.group_size(),
                   cells.sums.group_count(),
                   block.groups.data());
        for (float& sum : block.groups) {
            sum *= block.weight;
        }
    }
    return blocks;
}

Row quiet_spectrum(const std::vector<Block>& blocks, int width)
{
    const auto strip = static_cast<int>(together * vector_lanes());
    Row means(width);
    Buffer<float> powers(blocks.size() * strip);
    vectorised([&](auto lanes) {
        using Lanes = cpu::Lanes<lanes()>;
        for (int first = 0; first < width; first += strip) {
            float* out = powers.data();
            for (const Block& block : blocks) {
                const float weight = block.weight / block.level;
                for (std::size_t index = 0; index < together; ++index, out += lanes()) {
                    Lanes::store(
                        weight * Lanes::load(block.sums + first + index * lanes()), out);
                }
            }
            find_quiet_means<lanes()>(powers, &means[first]);
        }
    });
    return means;
}

} // namespace gr::sparsefft
