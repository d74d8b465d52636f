// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/cell_floor.h"

#include "core/vector_code.h"
#include "signals/floor_shape.h"
#include "signals/quantile.h"
#include "signals/row_sums.h"

#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

namespace gr::sparsefft {
namespace {

using Row = std::vector<float>;

constexpr int block_frames = 16;
constexpr int most_groups = 64;
// Signals may fill all but this share of a passband, and the level is still the noise's.
constexpr double free_share = 0.2;
// A stop band lies 15 dB under the passband, or more.
constexpr float stop_band = 0.03F;
// What lies 30 dB under its noise has leaked, or been aliased, out of the passband.
constexpr float deep_stop_band = 1e-3F;
// Below this share of the strongest channel, float32 holds only rounding.
constexpr float rounding = 1e-12F;

// The mean spectrum of a few frames, and the noise's level in them.
struct Block {
    Span frames;
    Row powers;
    float level = 1;
};

bool is_silent(const Cells& cells, int frame)
{
    return cells.rows[frame][cells.width / 4] == 0 &&
           largest_magnitude(cells.rows[frame], cells.width) == 0;
}

std::vector<Block> blocks_of(const Cells& cells)
{
    const int frames = cells.frames().size();
    const int count = std::max(frames / block_frames, 1);
    std::vector<Block> blocks;
    for (int index = 0; index < count; ++index) {
        Block block{ { index * frames / count, (index + 1) * frames / count },
                     Row(cells.width) };
        int heard = 0;
        for (int frame = block.frames.first; frame < block.frames.end; ++frame) {
            heard += is_silent(cells, frame) ? 0 : 1;
        }
        if (heard == 0) {
            continue;
        }
        for (int frame = block.frames.first; frame < block.frames.end; ++frame) {
            add_row(cells.rows[frame],
                    1.0F / static_cast<float>(heard),
                    cells.width,
                    block.powers.data());
        }
        blocks.push_back(std::move(block));
    }
    return blocks;
}

SPARSEFFT_VECTORISED void
add_those_below(const Row& row, float weight, const Row& limits, Row& sums, Row& counts)
{
    SPARSEFFT_INDEPENDENT
    for (std::size_t index = 0; index < row.size(); ++index) {
        const float value = weight * row[index];
        const float is_below = value <= limits[index] ? 1.0F : 0.0F;
        sums[index] += is_below * value;
        counts[index] += is_below;
    }
}

SPARSEFFT_VECTORISED void lower_to(const Row& row, float weight, Row& least)
{
    SPARSEFFT_INDEPENDENT
    for (std::size_t index = 0; index < row.size(); ++index) {
        const float value = weight * row[index];
        least[index] = value < least[index] ? value : least[index];
    }
}

// Each channel's mean over its quiet times: the lowest mode of its blocks, by mean shift.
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

// The shape may change with the level, as when a packet drives the receiver into
// clipping. The higher of two then makes no signal of either.
void raise_to(const Row& other, Row& shape)
{
    Row ratios(shape.size());
    std::transform(
        shape.begin(), shape.end(), other.begin(), ratios.begin(), std::divides());
    const float scale = quantile(ratios, 0.5);
    for (std::size_t channel = 0; channel < shape.size(); ++channel) {
        shape[channel] = std::max(shape[channel], scale * other[channel]);
    }
}

// Finds the noise's level against a shape, from those groups of channels that hold
// nothing else.
class Leveller
{
public:
    explicit Leveller(const Row& shape)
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

    float level_of(const Block& block) const
    {
        return mean_of(free_groups(block, d_passed));
    }

    void set_levels(const Block& block, Cells& cells) const
    {
        const std::vector<Group> free = free_groups(block, d_passed);
        const float mean = mean_of(free);
        Row weights(d_inverse.size());
        for (const Group& group : free) {
            std::copy_n(&d_inverse[group.first], d_size, &weights[group.first]);
        }
        const auto count = static_cast<float>(free.size() * d_size);
        const auto error = static_cast<float>(1 / std::sqrt(looks_in(1, count)));
        // A converter's noise in the stop band does not fall with the receiver's gain.
        const float least = d_stopped.size() < d_passed.size() / 8 + 1
                                ? 0
                                : std::min(mean_of(free_groups(block, d_stopped)), 1.0F);

        bool is_steady = true;
        for (int frame = block.frames.first; frame < block.frames.end; ++frame) {
            const float level =
                weighted_sum(cells.rows[frame], weights.data(), cells.width) / count;
            is_steady = is_steady && std::abs(level / mean - 1) < 4 * error;
            cells.level[frame] = level > 0 ? level * (1 + error) : mean;
        }
        for (int frame = block.frames.first; frame < block.frames.end; ++frame) {
            cells.level[frame] =
                std::max({ is_steady ? mean : cells.level[frame], least, rounding });
        }
    }

private:
    struct Group {
        int first;
        float level;
    };

    static float mean_of(const std::vector<Group>& groups)
    {
        float sum = 0;
        for (const Group& group : groups) {
            sum += group.level;
        }
        return std::max(sum / static_cast<float>(groups.size()), rounding);
    }

    std::vector<Group> free_groups(const Block& block,
                                   const std::vector<int>& firsts) const
    {
        Row levels;
        levels.reserve(firsts.size());
        for (const int first : firsts) {
            levels.push_back(
                weighted_sum(&block.powers[first], &d_inverse[first], d_size) /
                static_cast<float>(d_size));
        }
        const double limit = quantile(levels, free_share) *
                             (1 + 4 / std::sqrt(looks_in(block.frames.size(), d_size)));
        std::vector<Group> free;
        for (std::size_t index = 0; index < firsts.size(); ++index) {
            if (!(levels[index] > limit)) {
                free.push_back({ firsts[index], levels[index] });
            }
        }
        return free;
    }

    int d_size;
    Row d_inverse;
    // The first channel of each group.
    std::vector<int> d_passed;
    std::vector<int> d_stopped;
};

} // namespace

void fit_floor(Cells& cells, bool is_audio)
{
    cells.level.assign(cells.rows.size(), 1);
    cells.shape.assign(cells.width, 1);
    std::vector<Block> blocks = blocks_of(cells);
    if (blocks.empty()) {
        return;
    }
    float least = std::numeric_limits<float>::min() / rounding;
    for (const Block& block : blocks) {
        least = std::max(least,
                         rounding * largest_magnitude(block.powers.data(), cells.width));
    }
    const auto fit_shape = [&] {
        Row quiet = quiet_spectrum(blocks);
        for (float& power : quiet) {
            power = std::max(power, least);
        }
        cells.shape = floor_under(quiet, is_audio, cells.nominal_rate * cells.spacing);
    };

    fit_shape();
    const Leveller rough(cells.shape);
    Row levels;
    for (Block& block : blocks) {
        levels.push_back(block.level = rough.level_of(block));
    }
    // Where the level moves, the quiet times were merely those of low gain.
    constexpr float moving = 1.25F;
    if (const auto [low, high] = std::minmax_element(levels.begin(), levels.end());
        *high > moving * *low) {
        const float typical = quantile(levels, 0.5);
        for (Block& block : blocks) {
            block.level /= typical;
        }
        const Row of_the_quietest = cells.shape;
        fit_shape();
        raise_to(of_the_quietest, cells.shape);
    }

    const Leveller leveller(cells.shape);
    for (const Block& block : blocks) {
        leveller.set_levels(block, cells);
    }
    // Noise of under a third of a step does not dither the converter. Its error is then
    // no longer white, and all of its power may gather in one place.
    const double of_a_step = cells.converter_step * cells.converter_step;
    const double noise = quantile(cells.level, 0.25) *
                         std::accumulate(cells.shape.begin(), cells.shape.end(), 0.0);
    cells.least_power = noise < of_a_step / 4 ? of_a_step / 2 : 0;
    cells.passband_shape = quantile(cells.shape, 0.9);
    for (float& power : cells.shape) {
        power = std::max(power, deep_stop_band * cells.passband_shape);
    }
}

} // namespace gr::sparsefft
