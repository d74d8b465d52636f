// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/leveller.h"

#include "core/vector_code.h"
#include "signals/quantile.h"
#include "signals/row_sums.h"

#include <cmath>

namespace gr::sparsefft {
namespace {

using Row = std::vector<float>;

// Signals may fill all but this share of a passband, and the level is still the noise's.
constexpr double free_share = 0.2;
// A stop band lies 15 dB under the passband, or more.
constexpr float stop_band = 0.03F;

// By counting, which for so few is quicker than branching.
float quantile_of_few(const Row& values, double share)
{
    return vectorised([=, &values] {
        const auto rank =
            static_cast<int>(std::lround(share * static_cast<double>(values.size() - 1)));
        float found = 0;
        for (const float value : values) {
            int below = 0;
            for (const float other : values) {
                below += other < value ? 1 : 0;
            }
            found = below <= rank ? std::max(found, value) : found;
        }
        return found;
    });
}

} // namespace

Leveller::Leveller(const Row& shape, const FrameSums& sums)
    : d_size(sums.group_size()), d_inverse(sums.groups_of(shape.data()))
{
    const float top = quantile(d_inverse, 0.95);
    for (int group = 0; group < sums.group_count(); ++group) {
        (d_inverse[group] < stop_band * top ? d_stopped : d_passed).push_back(group);
        d_inverse[group] = 1 / d_inverse[group];
    }
}

float Leveller::level_of(const Block& block) const
{
    return free_among(block, d_passed).level;
}

float Leveller::loudness_of(const Block& block) const
{
    Row levels(d_inverse.size());
    multiply(block.groups.data(),
             d_inverse.data(),
             1,
             static_cast<int>(levels.size()),
             levels.data());
    return quantile_of_few(levels, 1 - free_share);
}

bool Leveller::reaches(const Block& block, float loudness) const
{
    int count = 0;
    for (std::size_t group = 0; group < d_inverse.size(); ++group) {
        count += block.groups[group] * d_inverse[group] >= loudness ? 1 : 0;
    }
    return count > free_share * static_cast<double>(d_inverse.size());
}

void Leveller::set_levels(const Block& block, Cells& cells) const
{
    const Free free = free_among(block, d_passed);
    const auto error =
        static_cast<float>(1 / std::sqrt(looks_in(1, free.groups * d_size)));
    // A converter's noise in the stop band does not fall with the receiver's gain.
    const float least = d_stopped.size() < d_passed.size() / 8 + 1
                            ? 0
                            : std::min(free_among(block, d_stopped).level, 1.0F);

    bool is_steady = true;
    for (int frame = block.frames.first; frame < block.frames.end; ++frame) {
        const float level = weighted_sum(cells.sums.groups(frame),
                                         free.weights.data(),
                                         cells.sums.group_count()) /
                            static_cast<float>(free.groups);
        is_steady = is_steady && std::abs(level / free.level - 1) < 4 * error;
        cells.level[frame] = level > 0 ? level * (1 + error) : free.level;
    }
    for (int frame = block.frames.first; frame < block.frames.end; ++frame) {
        cells.level[frame] =
            std::max({ is_steady ? free.level : cells.level[frame], least, rounding });
    }
}

Leveller::Free Leveller::free_among(const Block& block,
                                    const std::vector<int>& groups) const
{
    Row levels(groups.size());
    std::transform(groups.begin(), groups.end(), levels.begin(), [&](int group) {
        return block.groups[group] * d_inverse[group];
    });
    const double limit = quantile_of_few(levels, free_share) *
                         (1 + 4 / std::sqrt(looks_in(block.frames.size(), d_size)));
    Free free{ Row(d_inverse.size()) };
    for (std::size_t index = 0; index < groups.size(); ++index) {
        if (!(levels[index] > limit)) {
            free.weights[groups[index]] = d_inverse[groups[index]];
            free.level += levels[index];
            ++free.groups;
        }
    }
    free.level = std::max(free.level / static_cast<float>(free.groups), rounding);
    return free;
}

} // namespace gr::sparsefft
