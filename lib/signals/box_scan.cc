// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/box_scan.h"

#include "core/vector_code.h"
#include "cpu/lanes.h"

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>

// A batch of rows is tested for three lengths of box at once, in registers. On the way it
// is summed to tiles that are twice as wide, and to a row of tiles as long as the batch.
namespace gr::sparsefft {
namespace {

constexpr int batch_rows = Tiles::batch_rows;
// Of tiles that are 1, 2 and 4 rows long.
constexpr int lengths = 3;
static_assert(batch_rows == 1 << lengths);
// So many rows stay in the cache from one width to the next.
constexpr int rows_together = 4 * batch_rows;

// The boxes that end in a batch are numbered by length, and then by time.
constexpr int first_box_of(int length)
{
    return 2 * (batch_rows - (batch_rows >> length));
}

// One batch of tiles of one width.
struct Batch {
    const float* rows;
    std::ptrdiff_t stride;
    int width;
    // For each length a row with the last batch's last pairs of tiles, and room for this
    // one's. Their stride is the same.
    const float* earlier_pairs;
    float* last_pairs;
    float* wider;
    std::ptrdiff_t wider_stride;
};

// Calls visit(length, time, column, sums) for a vector's worth of boxes, and leaves the
// sums of each tile and its neighbour in `pairs`.
template <std::size_t Width, class Visit>
SPARSEFFT_INLINE void sum_boxes(const Batch& batch,
                                std::ptrdiff_t column,
                                std::array<Vector<float, Width>, batch_rows>& pairs,
                                const Visit& visit)
{
    using Lanes = cpu::Lanes<Width>;
    SPARSEFFT_UNROLLED
    for (int row = 0; row < batch_rows; ++row) {
        const float* tiles = batch.rows + row * batch.stride + column;
        pairs[row] = Lanes::load(tiles) + Lanes::load(tiles + 1);
    }
    auto longer = pairs;
    SPARSEFFT_UNROLLED
    for (int length = 0; length < lengths; ++length) {
        auto last = Lanes::load(batch.earlier_pairs + length * batch.stride + column);
        SPARSEFFT_UNROLLED
        for (int time = 0; time < batch_rows >> length; ++time) {
            const auto sums = last + longer[time];
            visit(length, time, column, sums);
            last = longer[time];
            if (time % 2 == 1) {
                longer[time / 2] = sums;
            }
        }
        Lanes::store(last, batch.last_pairs + length * batch.stride + column);
    }
}

template <std::size_t Width, class Visit>
SPARSEFFT_INLINE void for_each_box(const Batch& batch, const Visit& visit)
{
    using Lanes = cpu::Lanes<Width>;
    constexpr std::ptrdiff_t lanes = Width;
    for (std::ptrdiff_t column = 0; column < batch.width; column += 2 * lanes) {
        std::array<Vector<float, Width>, batch_rows> low;
        std::array<Vector<float, Width>, batch_rows> high;
        sum_boxes<Width>(batch, column, low, visit);
        sum_boxes<Width>(batch, column + lanes, high, visit);
        SPARSEFFT_UNROLLED
        for (int row = 0; row < batch_rows; ++row) {
            Lanes::store(Lanes::reordered(Lanes::from_pairs(low[row], high[row]).re),
                         batch.wider + row * batch.wider_stride + column / 2);
        }
    }
}

template <std::size_t Width>
SPARSEFFT_INLINE bool any_passes(const Batch& batch,
                                 const std::array<float, lengths>& thresholds)
{
    using Floats = Vector<float, Width>;
    // Several for each length, since each maximum waits for the last.
    constexpr int together = 2;
    std::array<std::array<Floats, together>, lengths> highest{};
    const auto hold = [&](int length, int time, std::ptrdiff_t, const Floats& sums)
        __attribute__((always_inline))
    {
        Floats& held = highest[length][time % together];
        held = sums > held ? sums : held;
    };
    for_each_box<Width>(batch, hold);
    Floats passes{};
    SPARSEFFT_UNROLLED
    for (int length = 0; length < lengths; ++length) {
        SPARSEFFT_UNROLLED
        for (const Floats& held : highest[length]) {
            passes = held > thresholds[length] ? held : passes;
        }
    }
    std::array<std::uint64_t, Width / 2> bits{};
    std::memcpy(bits.data(), &passes, sizeof passes);
    return std::accumulate(bits.begin(), bits.end(), std::uint64_t{}, std::bit_or()) != 0;
}

Tiles box_sums(const Batch& batch)
{
    Tiles boxes(first_box_of(lengths), batch.width);
    vectorised([&](auto lanes) {
        using Lanes = cpu::Lanes<lanes()>;
        for_each_box<lanes()>(
            batch,
            [&](int length, int time, std::ptrdiff_t column, const auto& sums)
                __attribute__((always_inline)) {
                    Lanes::store(sums, boxes.row(first_box_of(length) + time) + column);
                });
    });
    return boxes;
}

// The boxes of one width and three lengths. Each tile is the sum of so many of the
// smallest, along time and across the channels.
class WidthScan
{
public:
    WidthScan(const BoxSizes& sizes, int along, int across, int rows, int width)
        : d_frames(along * sizes.frames),
          d_channels(across * sizes.channels),
          d_smallest_in_a_box(4 * along * across),
          d_pairs(2 * lengths, width),
          d_wider(std::min(rows, rows_together), width / 2)
    {
        for (int length = 0; length < lengths; ++length) {
            const double looks = looks_in(2 * d_frames << length, 2 * d_channels);
            d_thresholds[length] =
                2 * along << length <= sizes.longest
                    ? static_cast<float>((d_smallest_in_a_box << length) *
                                         cfar_threshold(looks))
                    : HUGE_VALF;
        }
        d_pairs.fill({ 0, lengths }, { 0, width }, -HUGE_VALF);
    }

    // Takes the next rows. Returns them twice as wide.
    const Tiles& add(const Tiles& tiles, Span rows, std::vector<Seed>& seeds)
    {
        vectorised([&](auto lanes) {
            for (int done = 0; done < rows.size(); done += batch_rows) {
                const auto batch = [&] {
                    const int turn = d_batches % 2;
                    return Batch{ tiles.row(rows.first + done),
                                  tiles.stride(),
                                  tiles.width(),
                                  d_pairs.row(turn * lengths),
                                  d_pairs.row((1 - turn) * lengths),
                                  d_wider.row(done),
                                  d_wider.stride() };
                };
                if (any_passes<lanes()>(batch(), d_thresholds)) {
                    add_seeds(batch(), seeds);
                }
                ++d_batches;
            }
        });
        return d_wider;
    }

private:
    __attribute__((noinline)) void add_seeds(const Batch& batch,
                                             std::vector<Seed>& seeds) const
    {
        const Tiles boxes = box_sums(batch);
        for (int length = 0; length < lengths; ++length) {
            const int frames = d_frames << length;
            const auto count = static_cast<float>(d_smallest_in_a_box << length);
            for (int time = 0; time < batch_rows >> length; ++time) {
                const int last = d_batches * (batch_rows >> length) + time;
                const Span during{ (last - 1) * frames, (last + 1) * frames };
                const float* sums = boxes.row(first_box_of(length) + time);
                for_each_peak(
                    sums, boxes.width(), d_thresholds[length], [&](Span, int peak) {
                        const Span band{ peak * d_channels, (peak + 2) * d_channels };
                        seeds.push_back({ sums[peak] / count, { during, band } });
                    });
            }
        }
    }

    // Of a tile.
    int d_frames;
    int d_channels;
    int d_smallest_in_a_box;
    std::array<float, lengths> d_thresholds{};
    // The two halves take turns.
    Tiles d_pairs;
    Tiles d_wider;
    int d_batches = 0;
};

// Each tile is the sum of `along` of the smallest. Returns those of whole batches, if
// they still fit into a box.
Tiles scan_lengths(const Tiles& tiles,
                   const BoxSizes& sizes,
                   int along,
                   std::vector<Seed>& seeds)
{
    std::vector<WidthScan> scans;
    scans.reserve(static_cast<std::size_t>(std::ilogb(std::max(sizes.widest, 1))));
    for (int across = 1; 2 * across <= sizes.widest; across *= 2) {
        scans.emplace_back(sizes, along, across, tiles.rows(), tiles.width() / across);
    }
    Tiles longer(2 * along * batch_rows <= sizes.longest ? tiles.rows() / batch_rows : 0,
                 tiles.width());
    for (int first = 0; first < tiles.rows(); first += rows_together) {
        Span rows{ first, std::min(first + rows_together, tiles.rows()) };
        for (int index = first / batch_rows;
             index < std::min(rows.end / batch_rows, longer.rows());
             ++index) {
            std::array<const float*, batch_rows> batch{};
            for (int row = 0; row < batch_rows; ++row) {
                batch[row] = tiles.row(index * batch_rows + row);
            }
            add_rows(batch.data(), batch_rows, tiles.width(), longer.row(index));
        }
        const Tiles* narrower = &tiles;
        for (WidthScan& scan : scans) {
            narrower = &scan.add(*narrower, rows, seeds);
            rows = { 0, rows.size() };
        }
    }
    return longer;
}

} // namespace

double cfar_threshold(double looks)
{
    constexpr double deviations = 6.7;
    // No floor is known better than this, however long one looks.
    constexpr double floor_error = 1.15;
    // Wilson and Hilferty: the cube root of a gamma variable is nearly normal.
    const double root = 1 - 1 / (9 * looks) + deviations / (3 * std::sqrt(looks));
    return floor_error * root * root * root;
}

std::vector<Seed> scan_boxes(const Tiles& tiles, const BoxSizes& sizes)
{
    std::vector<Seed> seeds;
    Tiles longer = scan_lengths(tiles, sizes, 1, seeds);
    for (int along = batch_rows; longer.rows() > 1; along *= batch_rows) {
        longer = scan_lengths(longer, sizes, along, seeds);
    }
    return seeds;
}

} // namespace gr::sparsefft
