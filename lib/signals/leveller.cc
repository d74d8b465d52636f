// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/leveller.h"

#include "signals/quantile.h"
#include "signals/row_sums.h"

#include <cmath>

namespace gr::sparsefft {
namespace {

using Row = std::vector<float>;

constexpr int most_groups = 64;
// Signals may fill all but this share of a passband, and the level is still the noise's.
constexpr double free_share = 0.2;
// A stop band lies 15 dB under the passband, or more.
constexpr float stop_band = 0.03F;

} // namespace

Leveller::Leveller(const Row& shape)
    : d_size(std::max(static_cast<int>(shape.size()) / most_groups, 4)),
      d_inverse(shape.size())
{
    std::transform(shape.begin(), shape.end(), d_inverse.begin(), [](float power) {
        return 1 / power;
    });
    const float top = quantile(shape, 0.95);
    for (int first = 0; first + d_size <= static_cast<int>(shape.size());
         first += d_size) {
        (shape[first + d_size / 2] < stop_band * top ? d_stopped : d_passed)
            .push_back(first);
    }
}

float Leveller::level_of(const Block& block) const
{
    return free_groups(block, d_passed).level;
}

float Leveller::loudness_of(const Block& block) const
{
    Row levels = levels_of(block, d_passed);
    const Row stopped = levels_of(block, d_stopped);
    levels.insert(levels.end(), stopped.begin(), stopped.end());
    return quantile(levels, 1 - free_share);
}

void Leveller::set_levels(const Block& block, Cells& cells) const
{
    const Free free = free_groups(block, d_passed);
    Row weights(d_inverse.size());
    for (const int first : free.firsts) {
        std::copy_n(&d_inverse[first], d_size, &weights[first]);
    }
    const auto count = static_cast<float>(free.firsts.size() * d_size);
    const auto error = static_cast<float>(1 / std::sqrt(looks_in(1, count)));
    // A converter's noise in the stop band does not fall with the receiver's gain.
    const float least = d_stopped.size() < d_passed.size() / 8 + 1
                            ? 0
                            : std::min(free_groups(block, d_stopped).level, 1.0F);

    bool is_steady = true;
    for (int frame = block.frames.first; frame < block.frames.end; ++frame) {
        const float level =
            weighted_sum(cells.rows[frame], weights.data(), cells.width) / count;
        is_steady = is_steady && std::abs(level / free.level - 1) < 4 * error;
        cells.level[frame] = level > 0 ? level * (1 + error) : free.level;
    }
    for (int frame = block.frames.first; frame < block.frames.end; ++frame) {
        cells.level[frame] =
            std::max({ is_steady ? free.level : cells.level[frame], least, rounding });
    }
}

Row Leveller::levels_of(const Block& block, const std::vector<int>& firsts) const
{
    Row levels;
    levels.reserve(firsts.size());
    for (const int first : firsts) {
        levels.push_back(weighted_sum(&block.powers[first], &d_inverse[first], d_size) /
                         static_cast<float>(d_size));
    }
    return levels;
}

Leveller::Free Leveller::free_groups(const Block& block,
                                     const std::vector<int>& firsts) const
{
    const Row levels = levels_of(block, firsts);
    const double limit = quantile(levels, free_share) *
                         (1 + 4 / std::sqrt(looks_in(block.frames.size(), d_size)));
    Free free;
    free.firsts.reserve(firsts.size());
    for (std::size_t index = 0; index < firsts.size(); ++index) {
        if (!(levels[index] > limit)) {
            free.firsts.push_back(firsts[index]);
            free.level += levels[index];
        }
    }
    free.level = std::max(free.level / static_cast<float>(free.firsts.size()), rounding);
    return free;
}

} // namespace gr::sparsefft
