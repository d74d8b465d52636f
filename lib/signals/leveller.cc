// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/leveller.h"

#include "core/vector_code.h"
#include "signals/quantile.h"
#include "signals/row_sums.h"

#include <array>
#include <cmath>
#include <cstring>

namespace gr::sparsefft {
namespace {

using Row = std::vector<float>;

// Signals may fill all but this share of a passband, and the level is still the noise's.
constexpr double free_share = 0.2;
// A stop band lies 15 dB under the passband, or more.
constexpr float stop_band = 0.03F;

// The value with `rank` others below it. By counting, which for so few is quicker than
// branching. None is negative.
template <std::size_t Count>
float of_rank(const std::array<float, Count>& values, long rank)
{
    return vectorised([&values, most = static_cast<float>(rank)](auto lanes) {
        using Floats = Vector<float, lanes()>;
        constexpr std::size_t together = 4;
        Floats found{};
        for (std::size_t first = 0; first < Count; first += together * lanes()) {
            std::array<Floats, together> tried;
            std::array<Floats, together> below{};
            std::memcpy(tried.data(), &values[first], sizeof tried);
            for (const float other : values) {
                SPARSEFFT_UNROLLED
                for (std::size_t index = 0; index < together; ++index) {
                    below[index] = other < tried[index] ? below[index] + 1 : below[index];
                }
            }
            for (std::size_t index = 0; index < together; ++index) {
                const Floats candidate = below[index] <= most ? tried[index] : found;
                found = candidate > found ? candidate : found;
            }
        }
        float largest = 0;
        for (std::size_t lane = 0; lane < lanes(); ++lane) {
            largest = std::max(largest, float{ found[lane] });
        }
        return largest;
    });
}

} // namespace

Leveller::Leveller(const Row& shape, const FrameSums& sums) : d_size(sums.group_size())
{
    const Row groups = sums.groups_of(shape.data());
    const float top = quantile(groups, 0.95);
    for (std::size_t group = 0; group < groups.size(); ++group) {
        for (Band* band :
             { &d_all, groups[group] < stop_band * top ? &d_stopped : &d_passed }) {
            band->inverse[group] = 1 / groups[group];
            ++band->size;
        }
    }
}

// Those outside the band are infinite.
Leveller::Groups Leveller::levels_in(const Block& block, const Band& band)
{
    Groups levels;
    vectorised([&] {
        SPARSEFFT_INDEPENDENT
        for (std::size_t group = 0; group < levels.size(); ++group) {
            const float level = block.groups[group] * band.inverse[group];
            levels[group] = band.inverse[group] > 0 ? level : HUGE_VALF;
        }
    });
    return levels;
}

std::vector<Leveller::Free> Leveller::free_in(const std::vector<Block>& blocks) const
{
    std::vector<Free> found;
    found.reserve(blocks.size());
    for (const Block& block : blocks) {
        found.push_back(free_among(block, d_passed));
    }
    return found;
}

float Leveller::loudness_of(const Block& block) const
{
    return of_rank(levels_in(block, d_all), rank_of(1 - free_share, d_all.size));
}

bool Leveller::reaches(const Block& block, float loudness) const
{
    int count = 0;
    for (int group = 0; group < d_all.size; ++group) {
        count += block.groups[group] * d_all.inverse[group] >= loudness ? 1 : 0;
    }
    return count > free_share * d_all.size;
}

void Leveller::set_levels(const Block& block, const Free& free, Cells& cells) const
{
    const auto error =
        static_cast<float>(1 / std::sqrt(looks_in(1, free.groups * d_size)));
    // A converter's noise in the stop band does not fall with the receiver's gain.
    const float least = d_stopped.size < d_passed.size / 8 + 1
                            ? 0
                            : std::min(free_among(block, d_stopped).level, 1.0F);

    // The last block takes in what makes no whole one.
    constexpr int most_frames = 2 * FrameSums::block_frames;
    std::array<const float*, most_frames> rows;
    std::array<float, most_frames> sums;
    for (int index = 0; index < block.frames.size(); ++index) {
        rows[index] = cells.sums.groups(block.frames.first + index);
    }
    const int groups = cells.sums.group_count();
    weighted_sums(rows.data(),
                  block.frames.size(),
                  groups,
                  0,
                  free.weights.data(),
                  groups,
                  sums.data());

    bool is_steady = true;
    for (int frame = block.frames.first; frame < block.frames.end; ++frame) {
        const float level =
            sums[frame - block.frames.first] / static_cast<float>(free.groups);
        is_steady = is_steady && std::abs(level / free.level - 1) < 4 * error;
        cells.level[frame] = level > 0 ? level * (1 + error) : free.level;
    }
    for (int frame = block.frames.first; frame < block.frames.end; ++frame) {
        cells.level[frame] =
            std::max({ is_steady ? free.level : cells.level[frame], least, rounding });
    }
}

Leveller::Free Leveller::free_among(const Block& block, const Band& band) const
{
    const Groups levels = levels_in(block, band);
    const auto limit =
        static_cast<float>(of_rank(levels, rank_of(free_share, band.size)) *
                           (1 + 4 / std::sqrt(looks_in(block.frames.size(), d_size))));
    Free free;
    vectorised([&, limit] {
        int groups = 0;
        float sum = 0;
        for (int group = 0; group < FrameSums::most_groups; ++group) {
            const float inverse = band.inverse[group];
            const float level = levels[group];
            const float weight = level > limit ? 0 : inverse;
            free.weights[group] = weight;
            sum += weight > 0 ? level : 0;
            groups += weight > 0 ? 1 : 0;
        }
        free.groups = groups;
        free.level = sum;
    });
    free.level = std::max(free.level / static_cast<float>(free.groups), rounding);
    return free;
}

} // namespace gr::sparsefft
