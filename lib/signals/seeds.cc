// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/seeds.h"

#include "core/vector_code.h"
#include "signals/row_sums.h"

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

Boxes densest_first(std::vector<Seed>& seeds)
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

Buffer<float> rows_to_scan(int rows, int width)
{
    const std::size_t size = static_cast<std::size_t>(rows) * width;
    Buffer<float> tiles(size + BoxScan::overrun);
    std::fill_n(&tiles[size], BoxScan::overrun, 0.0F);
    return tiles;
}

// Of the boxes of two by two tiles.
void raise_to_boxes(const float* row, const float* next, int count, float* highest)
{
    vectorised([=] {
        SPARSEFFT_INDEPENDENT
        for (int index = 0; index < count; ++index) {
            const float sum =
                (row[index] + row[index + 1]) + (next[index] + next[index + 1]);
            highest[index] = sum > highest[index] ? sum : highest[index];
        }
    });
}

} // namespace

SeedFinder::SeedFinder(const Cells& cells)
    : d_cells(cells),
      d_rows(cells.sums.tile_count()),
      d_tiles(rows_to_scan(d_rows, cells.width))
{
    const Row weights = inverse_of(cells.shape);
    for (int index = 0; index < d_rows; ++index) {
        const auto level = cells.level.begin() + std::ptrdiff_t{ index } * tile_frames;
        multiply(cells.sums.tile(index),
                 weights.data(),
                 1 / std::accumulate(level, level + tile_frames, 0.0F),
                 cells.width,
                 row(index));
    }
    for (int first = 0; first + 1 < d_rows; first += tiles_of_a_stretch) {
        d_suspects.push_back(
            { { first, std::min(first + tiles_of_a_stretch, d_rows - 1) },
              { 0, cells.width - 1 } });
    }
}

void SeedFinder::remove(const Box& box)
{
    const Box inside = d_cells.clipped(box);
    const int end = std::min((inside.frames.end - 1) / tile_frames + 1, d_rows);
    for (int index = inside.frames.first / tile_frames; index < end; ++index) {
        std::fill_n(row(index) + inside.channels.first, inside.channels.size(), 1.0F);
    }
}

void SeedFinder::shade(const Box& box, const Profile& spectrum)
{
    constexpr float swing = 3;
    Row gains;
    for (int channel = box.channels.first; channel < box.channels.end; ++channel) {
        const Profile::Place& place = spectrum[channel];
        gains.push_back(
            place.looks > 0
                ? 1 / (1 + swing * std::max(place.excess(), 0.0F) / place.noise)
                : 1);
    }
    const int end = std::min((box.frames.end - 1) / tile_frames + 1, d_rows);
    for (int index = box.frames.first / tile_frames; index < end; ++index) {
        float* tiles = row(index) + box.channels.first;
        std::transform(gains.begin(), gains.end(), tiles, tiles, std::multiplies());
    }
}

Boxes SeedFinder::strong_seeds()
{
    const auto threshold =
        static_cast<float>(4 * cfar_threshold(looks_in(2 * tile_frames, 2)));
    std::vector<Seed> seeds;
    Buffer<float> highest(d_cells.width);
    for (const Suspect& suspect : std::exchange(d_suspects, {})) {
        const Span tiles = suspect.tiles;
        const int first = suspect.channels.first;
        const int count = suspect.channels.size();
        std::fill_n(highest.data(), count, 0.0F);
        for (int index = tiles.first; index < tiles.end; ++index) {
            raise_to_boxes(
                row(index) + first, row(index + 1) + first, count, highest.data());
        }
        for_each_peak(highest.data(), count, threshold, [&](Span run, int place) {
            const int peak = first + place;
            const auto sum_at = [&](int index) {
                return row(index)[peak] + row(index)[peak + 1] + row(index + 1)[peak] +
                       row(index + 1)[peak + 1];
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
    return densest_first(seeds);
}

Boxes SeedFinder::seeds() const
{
    BoxScan scan({ tile_frames, 1, d_cells.width, d_cells.width / 2, d_rows });
    for (int index = 0; index < d_rows; ++index) {
        scan.add(row(index));
    }
    return densest_first(scan.seeds());
}

Boxes SeedFinder::brief_seeds(const Boxes& taken) const
{
    const FrameSums& sums = d_cells.sums;
    const int size = sums.group_size();
    const int width = sums.group_count();
    const int frames = d_cells.frames().end;
    const Row weights = inverse_of(sums.groups_of(d_cells.shape.data()));
    Buffer<float> tiles = rows_to_scan(frames, width);
    const auto tiles_of = [&](int frame) {
        return &tiles[static_cast<std::size_t>(frame) * width];
    };
    for (int frame = 0; frame < frames; ++frame) {
        multiply(sums.groups(frame),
                 weights.data(),
                 1 / d_cells.level[frame],
                 width,
                 tiles_of(frame));
    }
    for (const Box& box : taken) {
        const Box inside = d_cells.clipped(box);
        const Span groups =
            Span{ inside.channels.first / size, (inside.channels.end - 1) / size + 1 }
                .within({ 0, width });
        for (int frame = inside.frames.first; frame < inside.frames.end; ++frame) {
            std::fill_n(tiles_of(frame) + groups.first, groups.size(), 1.0F);
        }
    }
    BoxScan scan({ 1, size, width, std::min(widest_brief_seed, width), tile_frames / 2 });
    for (int frame = 0; frame < frames; ++frame) {
        scan.add(tiles_of(frame));
    }
    return densest_first(scan.seeds());
}

} // namespace gr::sparsefft
