// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/stages/cfar.h"

namespace gr::sparsefft {

// The sum of the bins that stands_on_floor() looks at, over the floor, in the weakest
// band.
inline constexpr int floor_bins_each_side = gate::prominence_channels - window::reach;
inline constexpr double most_around_line = band_contrast * 2 * floor_bins_each_side;

// Of `Bins` on each side.
template <int Bins, class Real>
SPARSEFFT_STAGE Real sum_beside_lobe(const Spectrum<Real>& spectrum, Channel bin)
{
    const auto sum_from = [&](Channel first) {
        return sum_around<Bins>(
            spectrum.power, spectrum.size, first, [](Real power) { return power; });
    };
    return sum_from(bin + 1 - window::reach - Bins) + sum_from(bin + window::reach);
}

// Whether the bins that the prominence gate looks at hold no band, outside a lobe at
// `bin`. The floor is then a far more precise measure of the noise than their median.
template <class Real>
SPARSEFFT_STAGE bool stands_on_floor(const Spectrum<Real>& spectrum, Channel bin)
{
    // The sum of all would dilute a narrow band, so the nearest are judged apart too. In
    // noise their mean passes this level about once in 200 times.
    constexpr int near_bins = 8;
    constexpr double near_contrast = 2.4;
    const double floor = spectrum.floor[wrapped(bin, spectrum.size)];
    return sum_beside_lobe<near_bins>(spectrum, bin) <
               near_contrast * 2 * near_bins * floor &&
           sum_beside_lobe<floor_bins_each_side>(spectrum, bin) <
               most_around_line * floor;
}

// Of its surroundings, if those are more than the floor.
template <class Real>
SPARSEFFT_STAGE bool
stands_clear(const Spectrum<Real>& spectrum, bool trusts_floor, double power, Channel bin)
{
    return is_prominent(power, spectrum.power, spectrum.size, bin) ||
           (trusts_floor && stands_on_floor(spectrum, bin));
}

// Finds the peaks of a dense plan's spectrum that look like lines. It takes a block of
// bins at a time, with a bit for each, so that few bins cost a branch.
template <class Real>
class DenseCandidates
{
public:
    SPARSEFFT_STAGE DenseCandidates(const Spectrum<Real>& spectrum,
                                    const Thresholds& thresholds)
        : d_spectrum(spectrum),
          d_active_level(static_cast<Real>(thresholds.active)),
          d_trusts_floor(thresholds.trusts_floor)
    {
    }

    // Calls take(n, bin) for the nth of them in a range, and returns how many there are.
    template <class Team, class Take>
    SPARSEFFT_STAGE std::size_t
    select(const Team& team, ChannelRange range, Take take) const
    {
        const std::size_t blocks = divided_up(range.count(), block_bins);
        const auto for_own = [&](auto visit) {
            const std::size_t end = (team.rank() + 1) * blocks / team.size();
            for (std::size_t block = team.rank() * blocks / team.size(); block < end;
                 ++block) {
                const Channel first = range.at(block * block_bins);
                const auto count =
                    static_cast<int>(lesser<Channel>(block_bins, range.last - first + 1));
                for (unsigned bits = candidates_in(first, count); bits != 0;
                     bits &= bits - 1) {
                    visit(first + lowest_bit(bits));
                }
            }
        };
        std::size_t own = 0;
        if (team.size() > 1) {
            for_own([&](Channel /*bin*/) { ++own; });
        }
        const std::size_t before = team.sum_before(own);
        std::size_t taken = 0;
        team.sync();
        for_own([&](Channel bin) { take(before + taken++, bin); });
        team.sync();
        return team.reduce(taken, Plus{});
    }

private:
    static constexpr int block_bins = 16;
    // So many bins, each with its share of most_around_line, show a band without a sum.
    static constexpr int loud_bins = 8;

    // The place of the lowest that is set. One must be.
    SPARSEFFT_STAGE static int lowest_bit(unsigned bits)
    {
#ifdef __CUDA_ARCH__
        return __ffs(static_cast<int>(bits)) - 1;
#else
        return __builtin_ctz(bits);
#endif
    }

    // The active peaks, and those of them that have a lobe's feet. In a comb the medians
    // are those of the other lobes, but the feet still show.
    struct Peaks {
        unsigned all = 0;
        unsigned with_feet = 0;
    };

    // power(step) and background(step) count from the block's first bin.
    template <class Power, class Background>
    SPARSEFFT_STAGE Peaks peaks_of(int count, Power power, Background background) const
    {
        // Both in one word, which takes one reduction.
        unsigned bits = 0;
        SPARSEFFT_ROLLED
        for (int step = 0; step < count; ++step) {
            const Real top = power(step);
            const Real foot = greater(lesser(power(step - 3), power(step - 4)),
                                      lesser(power(step + 3), power(step + 4)));
            const bool rises =
                top > greater(power(step - 1), d_active_level * background(step));
            const bool falls = top >= power(step + 1);
            const unsigned flags = static_cast<Real>(gate::prominence) * foot < top
                                       ? 1U + (1U << block_bins)
                                       : 1U;
            bits |= (rises && falls ? flags : 0U) << static_cast<unsigned>(step);
        }
        return { bits & ((1U << block_bins) - 1), bits >> block_bins };
    }

    SPARSEFFT_STAGE unsigned candidates_in(Channel first, int count) const
    {
        const std::size_t start = wrapped(first, d_spectrum.size);
        const bool is_inside = start >= gate::prominence_channels &&
                               start + block_bins + window::reach <= d_spectrum.size;
        const Peaks peaks =
            is_inside
                ? peaks_of(
                      block_bins,
                      [power = d_spectrum.power + start](int step) {
                          return power[step];
                      },
                      [background = d_spectrum.background + start](int step) {
                          return background[step];
                      })
                : peaks_of(
                      count,
                      [&](int step) { return d_spectrum.power_at(first + step); },
                      [&](int step) { return d_spectrum.background_at(first + step); });
        const unsigned in_range = (1U << static_cast<unsigned>(count)) - 1;
        unsigned candidates = peaks.with_feet & in_range;
        unsigned others = peaks.all & ~peaks.with_feet & in_range;
        if (others == 0 || (is_inside && !may_stand_clear(start))) {
            return candidates;
        }
        for (; others != 0; others &= others - 1) {
            const int step = lowest_bit(others);
            if (stands_clear(d_spectrum,
                             d_trusts_floor,
                             d_spectrum.power_at(first + step),
                             first + step)) {
                candidates |= 1U << static_cast<unsigned>(step);
            }
        }
        return candidates;
    }

    // False if stands_clear() is, for every bin of a block. Within a wide signal that
    // rules out most.
    SPARSEFFT_STAGE bool may_stand_clear(std::size_t start) const
    {
        constexpr int reach = gate::prominence_channels;
        const Real* power = d_spectrum.power + start;
        Real highest = 0;
        for (int bin = 0; bin < block_bins; ++bin) {
            highest = greater(highest, power[bin]);
        }
        const Real level = highest * static_cast<Real>(1.001 / gate::prominence);
        const Real* floor = d_spectrum.floor + start;
        const Real loud = static_cast<Real>(most_around_line / loud_bins) *
                          greater(floor[0], floor[block_bins - 1]);
        int lower = 0;
        int louder = 0;
        for (int bin = -reach; bin < block_bins - 2; ++bin) {
            lower += static_cast<int>(power[bin] < level);
            // These count in stands_on_floor() for the whole block.
            louder +=
                static_cast<int>((power[bin] >= loud) & (bin >= block_bins - reach) &
                                 (bin <= -window::reach));
        }
        // The last bin's neighbour is not counted, which leaves whole vectors.
        return 2 * (lower + 1) >= reach || (d_trusts_floor && louder < loud_bins);
    }

    Spectrum<Real> d_spectrum;
    Real d_active_level;
    bool d_trusts_floor;
};

} // namespace gr::sparsefft
