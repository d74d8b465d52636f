// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/seeds.h"

#include "core/vector_code.h"
#include "cpu/lanes.h"
#include "signals/row_sums.h"
#include "signals/scratch_row.h"

#include <functional>
#include <numeric>
#include <utility>

namespace gr::sparsefft {
namespace {

using Row = std::vector<float>;

constexpr int tile_frames = FrameSums::tile_frames;
// Each stretch of so many tiles gives one strong seed for each hump.
constexpr int tiles_of_a_stretch = 8;
constexpr int widest_brief_seed = 16;

Boxes densest_first(std::vector<Seed> seeds)
{
    std::sort(seeds.begin(), seeds.end(), [](const Seed& one, const Seed& other) {
        return one.density > other.density;
    });
    Boxes boxes(seeds.size());
    std::transform(seeds.begin(), seeds.end(), boxes.begin(), [](const Seed& seed) {
        return seed.box;
    });
    return boxes;
}

Row inverse_of(Row values)
{
    for (float& value : values) {
        value = 1 / value;
    }
    return values;
}

// The highest box of two by two tiles that starts in each of these columns and in any of
// these rows. It writes whole vectors.
void find_highest(const Tiles& tiles, Span rows, Span columns, float* highest)
{
    vectorised([=, &tiles](auto lanes) {
        using Lanes = cpu::Lanes<lanes()>;
        const std::ptrdiff_t stride = tiles.stride();
        const float* corner = tiles.row(rows.first) + columns.first;
        for (int column = 0; column < columns.size(); column += lanes()) {
            const float* row = corner + column;
            auto last = Lanes::load(row) + Lanes::load(row + 1);
            Vector<float, lanes()> held{};
            for (int index = 0; index < rows.size(); ++index) {
                row += stride;
                const auto pairs = Lanes::load(row) + Lanes::load(row + 1);
                const auto sums = last + pairs;
                held = sums > held ? sums : held;
                last = pairs;
            }
            Lanes::store(held, highest + column);
        }
    });
}

// Each frame's groups of channels, over the floor.
Tiles brief_tiles(const Cells& cells)
{
    const FrameSums& sums = cells.sums;
    const Row inverse = inverse_of(sums.groups_of(cells.shape.data()));
    Tiles tiles(cells.frames().end, sums.group_count());
    vectorised([&, weights = inverse.data(), width = tiles.width()](auto lanes) {
        using Lanes = cpu::Lanes<lanes()>;
        for (int frame = 0; frame < tiles.rows(); ++frame) {
            const float* groups = sums.groups(frame);
            const float scale = 1 / cells.level[frame];
            float* out = tiles.row(frame);
            int group = 0;
            for (; group + static_cast<int>(lanes()) <= width; group += lanes()) {
                Lanes::store(Lanes::load(groups + group) * Lanes::load(weights + group) *
                                 scale,
                             out + group);
            }
            for (; group < width; ++group) {
                out[group] = groups[group] * weights[group] * scale;
            }
        }
    });
    return tiles;
}

} // namespace

SeedFinder::SeedFinder(const Cells& cells)
    : d_cells(cells), d_tiles(cells.sums.tile_count(), cells.width)
{
    const Row weights = inverse_of(cells.shape);
    for (int index = 0; index < d_tiles.rows(); ++index) {
        const auto level = cells.level.begin() + std::ptrdiff_t{ index } * tile_frames;
        multiply(cells.sums.tile(index),
                 weights.data(),
                 1 / std::accumulate(level, level + tile_frames, 0.0F),
                 cells.width,
                 d_tiles.row(index));
    }
    for (int first = 0; first + 1 < d_tiles.rows(); first += tiles_of_a_stretch) {
        d_suspects.push_back(
            { { first, std::min(first + tiles_of_a_stretch, d_tiles.rows() - 1) },
              { 0, cells.width - 1 } });
    }
}

void SeedFinder::remove(const Box& box)
{
    const Box inside = d_cells.clipped(box);
    d_tiles.fill(
        { inside.frames.first / tile_frames, (inside.frames.end - 1) / tile_frames + 1 },
        inside.channels,
        1);
}

void SeedFinder::shade(const Box& box, const Profile& spectrum)
{
    constexpr float swing = 3;
    Row gains;
    gains.reserve(box.channels.size());
    for (int channel = box.channels.first; channel < box.channels.end; ++channel) {
        const Profile::Place& place = spectrum[channel];
        gains.push_back(
            place.looks > 0
                ? 1 / (1 + swing * std::max(place.excess(), 0.0F) / place.noise)
                : 1);
    }
    const int end = std::min((box.frames.end - 1) / tile_frames + 1, d_tiles.rows());
    for (int index = box.frames.first / tile_frames; index < end; ++index) {
        float* tiles = d_tiles.row(index) + box.channels.first;
        std::transform(gains.begin(), gains.end(), tiles, tiles, std::multiplies());
    }
}

Boxes SeedFinder::strong_seeds()
{
    const auto threshold =
        static_cast<float>(4 * cfar_threshold(looks_in(2 * tile_frames, 2)));
    std::vector<Seed> seeds;
    ScratchRow highest(d_cells.width + Tiles::overrun);
    for (const Suspect& suspect : std::exchange(d_suspects, {})) {
        const Span tiles = suspect.tiles;
        const int first = suspect.channels.first;
        const int count = suspect.channels.size();
        find_highest(d_tiles, tiles, suspect.channels, highest.data());
        for_each_peak(highest.data(), count, threshold, [&](Span run, int place) {
            const int peak = first + place;
            const auto sum_at = [&](int index) {
                const float* row = d_tiles.row(index) + peak;
                const float* next = d_tiles.row(index + 1) + peak;
                return row[0] + row[1] + next[0] + next[1];
            };
            int best = tiles.first;
            for (int index = tiles.first + 1; index < tiles.end; ++index) {
                best = sum_at(index) > sum_at(best) ? index : best;
            }
            seeds.push_back({ highest[place] / 4,
                              { { best * tile_frames, (best + 2) * tile_frames },
                                { peak, peak + 2 } } });
            d_suspects.push_back({ tiles, { first + run.first, first + run.end } });
        });
    }
    return densest_first(std::move(seeds));
}

Boxes SeedFinder::seeds() const
{
    return densest_first(
        scan_boxes(d_tiles, { tile_frames, 1, d_cells.width / 2, d_tiles.rows() }));
}

Boxes SeedFinder::brief_seeds(const Boxes& taken) const
{
    const int size = d_cells.sums.group_size();
    Tiles tiles = brief_tiles(d_cells);
    for (const Box& box : taken) {
        const Box inside = d_cells.clipped(box);
        tiles.fill(inside.frames,
                   { inside.channels.first / size, (inside.channels.end - 1) / size + 1 },
                   1);
    }
    return densest_first(scan_boxes(
        tiles, { 1, size, std::min(widest_brief_seed, tiles.width()), tile_frames / 2 }));
}

} // namespace gr::sparsefft
