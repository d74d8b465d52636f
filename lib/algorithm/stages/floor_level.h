// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/list.h"
#include "algorithm/stages/floor_median.h"
#include "algorithm/stages/spectrum.h"
#include "algorithm/stages/team.h"
#include "algorithm/window.h"

#include <cmath>
#include <cstdint>

// The floor has a level in each frame, as well as a shape over frequency. Where a step of
// gain or noise moves the level, each frame is multiplied by a gain that evens it out.
// Every later stage then sees steady noise, and a line's fit is weighted least squares.
//
// The level comes from probes: quiet channels, in blocks around the spectrum. It moves
// only as far as most blocks agree, so a packet leaves it alone, however wide.
namespace gr::sparsefft {

inline constexpr std::size_t level_blocks = 16;
inline constexpr std::size_t most_block_probes = 16;

constexpr bool measures_level(const Plan& plan)
{
    return plan.frame_count > 1 && plan.columns() >= 2 * level_blocks;
}

struct LevelScratch {
    std::uint32_t* probes = nullptr;
    // Logarithms: each block's mean over the frames, and then its power in each frame.
    float* logarithms = nullptr;

    // As FitScratch::lay_out().
    template <class Provide>
    void lay_out(const Plan& plan, Provide provide)
    {
        if (measures_level(plan)) {
            provide(probes, level_blocks * most_block_probes);
            provide(logarithms, level_blocks * (plan.frame_count + 1));
        }
    }
};

template <class Real, class Team>
class FloorLevel
{
public:
    // `power` is the frames' mean. Their times must be set.
    SPARSEFFT_STAGE FloorLevel(const Team& team,
                               const Plan& plan,
                               const Frames<Real>& frames,
                               const Real* power,
                               const LevelScratch& scratch)
        : d_team(team),
          d_is_measured(measures_level(plan)),
          d_leakage(1e-2 * plan.window.highest_sidelobe),
          d_frames(frames),
          d_power(power),
          d_scratch(scratch),
          d_frame_count(static_cast<double>(frames.count))
    {
    }

    // Sets the frames' gains and weights. The caller applies the gains, if they are
    // uneven.
    SPARSEFFT_VECTOR_STAGE void set_gains()
    {
        vectorised([&] {
            FrameWeights weights{ d_is_measured && may_vary() && measure_levels(),
                                  1,
                                  {} };
            if (weights.are_uneven) {
                weights.to_mean_noise = turn_levels_into_gains();
            } else {
                for_each(d_team, d_frames.count, [this](std::size_t frame) {
                    d_frames.gains[frame] = 1;
                });
            }
            weights.times = time_spread();
            store(d_team, *d_frames.weights, weights);
        });
    }

private:
    // The standard deviation of the logarithm of one noise power: pi / sqrt(6).
    static constexpr double log_scatter = 1.283;

    // To 3%, and finite for every input.
    SPARSEFFT_STAGE static float rough_log(Real power)
    {
        constexpr float per_bucket = 0.69314718F / 32;
        constexpr auto bucket_of_one = static_cast<int>(Buckets<Real>::count / 2) - 32;
        return per_bucket * static_cast<float>(Buckets<Real>::of(power) - bucket_of_one);
    }

    // Each is the quietest of a few channels in its own stretch of the spectrum.
    SPARSEFFT_STAGE void choose_probes(std::size_t count) const
    {
        constexpr std::size_t most_candidates = 8;
        const std::size_t stretch = d_frames.columns / count;
        const std::size_t step = divided_up(stretch, most_candidates);
        for_each(d_team, count, [&](std::size_t probe) {
            const std::size_t first = probe * d_frames.columns / count;
            std::size_t quietest = first;
            for (std::size_t column = first + step; column < first + stretch;
                 column += step) {
                quietest = d_power[column] < d_power[quietest] ? column : quietest;
            }
            d_scratch.probes[probe] = static_cast<std::uint32_t>(quietest);
        });
    }

    // The mean over some probes of one frame's log power.
    SPARSEFFT_STAGE float
    mean_log(std::size_t frame, std::size_t first, std::size_t count, Real least) const
    {
        const Phasor<Real>* row = d_frames.row(frame);
        float total = 0;
        for (std::size_t probe = first; probe < first + count; ++probe) {
            total += rough_log(row[d_scratch.probes[probe]].power() + least);
        }
        return total / static_cast<float>(count);
    }

    // Whether the frames' levels differ by more than estimates with this error would: all
    // together, or one upwards. Noise passes about once in a hundred chunks.
    SPARSEFFT_STAGE bool levels_differ(double error) const
    {
        constexpr double variance_errors = 2.5;
        constexpr double highest_errors = 4;
        const Real* levels = d_frames.gains;
        const Sums<2> sums = sum(d_team, d_frames.count, [&](std::size_t frame) {
            return Sums<2>{ levels[frame], squared<double>(levels[frame]) };
        });
        const double mean = sums[0] / d_frame_count;
        return sums[1] / d_frame_count - mean * mean >
                   squared(error) *
                       (1 + variance_errors * std::sqrt(2 / d_frame_count)) ||
               find_first(d_team, d_frames.count, [&](std::size_t frame) {
                   return levels[frame] > mean + highest_errors * error;
               }) < d_frames.count;
    }

    // A first look at a few probes, which is all that a steady chunk pays for.
    SPARSEFFT_STAGE bool may_vary() const
    {
        const auto count = clamped<std::size_t>(d_frames.columns / 32, 4, level_blocks);
        choose_probes(count);
        for_each(d_team, d_frames.count, [&](std::size_t frame) {
            d_frames.gains[frame] = mean_log(frame, 0, count, 0);
        });
        return levels_differ(log_scatter / std::sqrt(static_cast<double>(count)));
    }

    // The blocks that no lasting signal fills, as bits. Such a signal is a plateau that a
    // morphological opening removes, as in wide_bands.h.
    SPARSEFFT_STAGE unsigned quiet_blocks() const
    {
        constexpr std::size_t widest_plateau = level_blocks * 4 / 10 + 1;
        // 4 dB.
        constexpr float contrast = 0.92F;
        const float* means = d_scratch.logarithms;
        return sum(d_team, level_blocks, [&](std::size_t block) {
            const auto run_towards = [&](std::size_t step) {
                std::size_t length = 0;
                while (length < widest_plateau &&
                       means[(block + step * (length + 1)) % level_blocks] >
                           means[block] - contrast) {
                    ++length;
                }
                return length;
            };
            return run_towards(1) + run_towards(level_blocks - 1) >= widest_plateau
                       ? 1U << block
                       : 0U;
        });
    }

    // Leaves each frame's log level in its gain. Returns whether they differ.
    SPARSEFFT_LONG_STAGE bool measure_levels() const
    {
        // The block a fifth of the way along their order lies this many standard
        // deviations from their mean, with an error of that many.
        constexpr float order_offset = 0.85F;
        constexpr double order_error = 0.4;
        // Three errors of the difference between the two ends.
        constexpr float agreement = 1.5F;

        const auto probes = clamped<std::size_t>(
            d_frames.columns / (4 * level_blocks), 1, most_block_probes);
        choose_probes(level_blocks * probes);
        const auto least = static_cast<Real>(d_leakage) *
                           fold(d_team,
                                d_frames.columns,
                                Real{ 0 },
                                Greatest{},
                                [this](std::size_t column) { return d_power[column]; });
        float* means = d_scratch.logarithms;
        float* cells = means + level_blocks;
        for_each(d_team, level_blocks * d_frames.count, [&](std::size_t cell) {
            cells[cell] = mean_log(
                cell / level_blocks, cell % level_blocks * probes, probes, least);
        });
        for_each(d_team, level_blocks, [&](std::size_t block) {
            double total = 0;
            for (std::size_t frame = 0; frame < d_frames.count; ++frame) {
                total += cells[frame * level_blocks + block];
            }
            means[block] = static_cast<float>(total / d_frame_count);
        });

        const unsigned quiet = quiet_blocks();
        const auto scatter =
            static_cast<float>(log_scatter / std::sqrt(static_cast<double>(probes)));
        for_each(d_team, d_frames.count, [&](std::size_t frame) {
            List<float> changes{ cells + frame * level_blocks, 0 };
            for (std::size_t block = 0; block < level_blocks; ++block) {
                if ((quiet >> block & 1U) != 0) {
                    changes.push(changes[block] - means[block]);
                }
            }
            changes.sort([](float one, float other) { return one < other; });
            const std::size_t rank = changes.size / 5;
            const float low = changes[rank] + order_offset * scatter;
            const float high = changes[changes.size - 1 - rank] - order_offset * scatter;
            // Where the two ends disagree, a signal has moved one: the other is nearer to
            // no change.
            const float median =
                (changes[changes.size / 2] + changes[(changes.size - 1) / 2]) / 2;
            d_frames.gains[frame] =
                high - low < agreement * scatter ? median : clamped(0.0F, low, high);
        });
        return levels_differ(order_error * scatter);
    }

    // No frame gets more weight than one at this level: the median's, or that of the
    // quietest sixth of the chunk. Or brief dropouts, in which every line is missing,
    // would decide the fits.
    SPARSEFFT_STAGE double lowest_level(double top) const
    {
        // A step of up to 40 dB is evened out. Digital silence lies further down.
        constexpr double deepest = 9.2;
        constexpr std::size_t twelfths = 12;

        const Real* levels = d_frames.gains;
        double median = top - deepest;
        SPARSEFFT_ROLLED
        for (int halvings = 1; halvings <= 8; ++halvings) {
            const double trial = median + deepest / (1 << halvings);
            const std::size_t under = sum(d_team, d_frames.count, [&](std::size_t frame) {
                return std::size_t{ levels[frame] < trial };
            });
            median = 2 * under <= d_frames.count ? trial : median;
        }
        const double quietest =
            fold(d_team, twelfths - 1, 1.0, Least{}, [&](std::size_t sixth) {
                const std::size_t first = sixth * d_frames.count / twelfths;
                const std::size_t end = (sixth + 2) * d_frames.count / twelfths;
                double total = 0;
                for (std::size_t frame = first; frame < end; ++frame) {
                    total += std::exp(levels[frame] - top);
                }
                return total / static_cast<double>(end - first);
            });
        return lesser(median, top + greater(std::log(quietest), -deepest));
    }

    // Returns FrameWeights::to_mean_noise.
    SPARSEFFT_LONG_STAGE double turn_levels_into_gains() const
    {
        Real* levels = d_frames.gains;
        const double top =
            fold(d_team, d_frames.count, levels[0], Greatest{}, [&](std::size_t frame) {
                return levels[frame];
            });
        const double lowest = lowest_level(top);
        const auto weight_of = [&](std::size_t frame) {
            return std::exp(lesser(lowest - levels[frame], 0.0));
        };
        const Sums<3> sums = sum(d_team, d_frames.count, [&](std::size_t frame) {
            const double noise = std::exp(levels[frame] - top);
            const double weight = weight_of(frame);
            return Sums<3>{ weight, noise, noise * weight };
        });
        const double mean_weight = sums[0] / d_frame_count;
        for_each(d_team, d_frames.count, [&](std::size_t frame) {
            levels[frame] = static_cast<Real>(std::sqrt(weight_of(frame) / mean_weight));
        });
        return sums[1] * mean_weight / sums[2];
    }

    SPARSEFFT_STAGE TimeSpread time_spread() const
    {
        const Sums<4> sums = sum(d_team, d_frames.count, [this](std::size_t frame) {
            const double time = d_frames.offsets[frame];
            const double first = squared(d_frames.gains[frame]) * time / d_frame_count;
            return Sums<4>{
                first, first * time, first * time * time, first * time * time * time
            };
        });
        return { sums[0],
                 sums[1] - sums[0] * sums[0],
                 sums[3] - sums[1] * sums[1],
                 sums[2] - sums[0] * sums[1] };
    }

    const Team& d_team;
    bool d_is_measured;
    // Under this share of the strongest channel, a probe sees that one's sidelobes.
    double d_leakage;
    const Frames<Real>& d_frames;
    const Real* d_power;
    const LevelScratch& d_scratch;
    double d_frame_count;
};

} // namespace gr::sparsefft
