// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/box_scan.h"
#include "support/testing.h"

#include <random>
#include <set>

namespace gr::sparsefft::test {
namespace {

using Corners = std::set<std::array<int, 4>>;

float sum_in(const Tiles& tiles, Span rows, Span columns)
{
    float sum = 0;
    for (int row = rows.first; row < rows.end; ++row) {
        for (int column = columns.first; column < columns.end; ++column) {
            sum += tiles.row(row)[column];
        }
    }
    return sum;
}

// Of tiles that are one cell each.
Corners by_plain_sums(const Tiles& tiles, const BoxSizes& sizes)
{
    Corners found;
    for (int along = 1; 2 * along <= sizes.longest; along *= 2) {
        for (int across = 1; 2 * across <= sizes.widest; across *= 2) {
            const auto threshold = static_cast<float>(
                4 * along * across * cfar_threshold(looks_in(2 * along, 2 * across)));
            for (int row = 0; row + 2 * along <= tiles.rows(); row += along) {
                std::vector<float> sums;
                for (int first = 0; first + 2 * across <= tiles.width();
                     first += across) {
                    sums.push_back(sum_in(
                        tiles, { row, row + 2 * along }, { first, first + 2 * across }));
                }
                const auto count = static_cast<int>(sums.size());
                for_each_peak(sums.data(), count, threshold, [&](Span, int peak) {
                    found.insert(
                        { row, row + 2 * along, peak * across, (peak + 2) * across });
                });
            }
        }
    }
    return found;
}

TEST(the_scan_finds_the_boxes_that_plain_sums_find)
{
    std::mt19937 random(1);
    const auto below = [&](int end) { return static_cast<int>(random() % end); };
    std::size_t seeds = 0;
    for (int trial = 0; trial < 60; ++trial) {
        Tiles tiles(below(trial % 3 == 0 ? 300 : 40),
                    1 + below(trial % 2 == 0 ? 150 : 40));
        // Whole numbers, whose sums are exact in any order.
        for (int row = 0; row < tiles.rows(); ++row) {
            std::generate_n(tiles.row(row), tiles.width(), [&] { return below(3); });
        }
        // Some reach past the edges.
        for (const float power : { 2.0F, 5.0F, 200.0F }) {
            const int row = below(tiles.rows() + 1);
            const int column = below(tiles.width());
            const int reach = static_cast<int>(80 / power);
            tiles.fill(Span{ row, row + 1 }.widened(below(reach + 1)),
                       Span{ column, column + 1 }.widened(below(reach + 1)),
                       power);
        }
        const BoxSizes sizes{
            1, 1, 1 + below(tiles.width()), trial % 5 == 0 ? 4 : tiles.rows()
        };
        Corners found;
        for (const auto& [density, box] : scan_boxes(tiles, sizes)) {
            CHECK(density * static_cast<float>(box.frames.size() * box.channels.size()) ==
                  sum_in(tiles, box.frames, box.channels));
            found.insert({ box.frames.first,
                           box.frames.end,
                           box.channels.first,
                           box.channels.end });
        }
        CHECK(found == by_plain_sums(tiles, sizes));
        seeds += found.size();
    }
    CHECK(seeds > 1000);
}

TEST(a_fill_sets_its_own_tiles_and_no_others)
{
    Tiles tiles(3, 50);
    tiles.fill({ -1, 4 }, { -5, 90 }, 1);
    tiles.fill({ 1, 2 }, { 15, 33 }, 2);
    tiles.fill({ 0, 3 }, { 9, 7 }, 3);
    CHECK(sum_in(tiles, { 1, 2 }, { 15, 33 }) == 36);
    CHECK(sum_in(tiles, { 0, 3 }, { 0, 50 }) == 168);
    CHECK(tiles.row(2)[50] == -HUGE_VALF && tiles.row(3)[0] == -HUGE_VALF);
}

} // namespace
} // namespace gr::sparsefft::test
