// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/stages/band_scratch.h"
#include "algorithm/stages/cusum.h"
#include "algorithm/stages/joining.h"
#include "algorithm/stages/team.h"
#include "algorithm/thresholds.h"
#include "algorithm/window.h"

#include <cmath>

namespace gr::sparsefft {

// A channel's term in the CUSUM: its power over the background, less the contrast. A
// strong one, which passes the CFAR test alone, gets enough to raise the alarm at once.
template <class Real>
struct ChannelScorer {
    Real strong_level;
    Real bonus;

    SPARSEFFT_PORTABLE explicit ChannelScorer(const Thresholds& thresholds)
        : strong_level(static_cast<Real>(greater(thresholds.active, band_contrast))),
          bonus(
              static_cast<Real>(thresholds.band_score + band_contrast * dense_cell_bins))
    {
    }

    SPARSEFFT_PORTABLE Real operator()(Real power, Real background) const
    {
        const Real ratio = power / background;
        return ratio > strong_level ? bonus : ratio - static_cast<Real>(band_contrast);
    }
};

// Finds the bands that stand above the local floor, with a one-sided CUSUM (Page 1954) of
// the cells' scores over frequency.
template <class Real, class Team>
class NarrowBands
{
public:
    // A cell's score is the sum of its channels', or the bonus for a burst. `bursts` may
    // be null.
    SPARSEFFT_STAGE NarrowBands(const Team& team,
                                const Plan& plan,
                                const Thresholds& thresholds,
                                const Spectrum<Real>& spectrum,
                                const Real* cell_scores,
                                const Real* bursts,
                                const BandScratch<Real>& scratch)
        : d_team(team),
          d_spectrum(spectrum),
          d_scores(cell_scores),
          d_bursts(bursts),
          d_frame_count(plan.frame_count),
          d_correlation_channels(plan.window.correlation_channels),
          d_strong_level(ChannelScorer<Real>(thresholds).strong_level),
          d_band_score(thresholds.band_score),
          d_cell_channels(static_cast<Channel>(cell_channels(plan))),
          d_cells(static_cast<Channel>(plan.frame_size) / d_cell_channels),
          d_candidates{ scratch.candidate_ranges, 0 },
          d_ranges(scratch.narrow_ranges)
    {
    }

    // Ranges that rise and do not overlap.
    SPARSEFFT_STAGE List<ChannelRange> find()
    {
        scan();
        List<ChannelRange> ranges{ d_ranges, 0 };
        for (std::size_t index = 0; index < d_candidates.size; ++index) {
            if (is_confirmed(index)) {
                const ChannelRange range = trimmed(d_candidates[index]);
                store(d_team, ranges[ranges.size++], range);
            }
        }
        ranges.size = lead(d_team, [&] {
            join_across_gaps(ranges, d_spectrum.size);
            return ranges.size;
        });
        return ranges;
    }

private:
    struct Cell {
        Real score;
        Channel index;
    };

    SPARSEFFT_STAGE double score_at(Channel cell) const
    {
        return d_scores[cell < d_cells ? cell : cell - d_cells];
    }

    SPARSEFFT_STAGE Channel first_channel(Channel cell) const
    {
        return cell / d_cells * static_cast<Channel>(d_spectrum.size) +
               cell % d_cells * d_cell_channels;
    }

    SPARSEFFT_STAGE Channel quietest_cell() const
    {
        const auto quieter = [](Cell one, Cell other) {
            const bool is_other = other.score < one.score ||
                                  (other.score == one.score && other.index < one.index);
            return is_other ? other : one;
        };
        const auto cell_at = [this](std::size_t index) {
            return Cell{ d_scores[index], static_cast<Channel>(index) };
        };
        return fold(d_team,
                    static_cast<std::size_t>(d_cells),
                    cell_at(0),
                    quieter,
                    cell_at)
            .index;
    }

    SPARSEFFT_STAGE void scan()
    {
        // A band ends where the sum has fallen by the threshold. After a strong cell this
        // share of it is enough, which keeps a neighbour apart.
        constexpr double share_after_strong_cell = 0.1;

        const auto score = [this](Channel cell) { return score_at(cell); };
        const auto fall = [this](Channel top) {
            return d_band_score *
                   (score_at(top) >= d_band_score ? share_after_strong_cell : 1);
        };
        // Starting at the quietest cell keeps the seam out of any band.
        const Channel origin = quietest_cell();
        for (Channel from = origin;;) {
            const ChannelRange cells =
                next_run(d_team, from, origin + d_cells, score, d_band_score, fall);
            if (cells.width() == 0) {
                return;
            }
            store(d_team,
                  d_candidates[d_candidates.size++],
                  { first_channel(cells.first), first_channel(cells.last + 1) - 1 });
            from = cells.last + 1;
        }
    }

    SPARSEFFT_STAGE bool has_burst(Channel channel) const
    {
        return d_bursts != nullptr && d_bursts[wrapped(channel, d_spectrum.size)] > 0;
    }

    // The mean power of the first `count` channels from the edge of a candidate outwards
    // that belong to no other.
    SPARSEFFT_STAGE double
    flank_power(std::size_t index, Channel step, Channel count) const
    {
        double sum = 0;
        Channel taken = 0;
        for (std::size_t gaps = 0; gaps < d_candidates.size && taken < count; ++gaps) {
            const std::size_t next =
                wrapped(static_cast<Channel>(index) + step, d_candidates.size);
            const Channel edge =
                step > 0 ? d_candidates[index].last : d_candidates[index].first;
            const Channel far_edge =
                step > 0 ? d_candidates[next].first : d_candidates[next].last;
            const auto gap = static_cast<Channel>(
                wrapped((far_edge - edge) * step - 1, d_spectrum.size));
            const Channel wanted = lesser(gap, count - taken);
            sum += sum_over(d_team, { 1, wanted }, [&](Channel offset) -> double {
                return d_spectrum.power_at(edge + offset * step);
            });
            taken += wanted;
            index = next;
        }
        return taken > 0 ? sum / static_cast<double>(taken) : 0;
    }

    SPARSEFFT_STAGE bool stands_above(ChannelRange range, double level) const
    {
        const auto score = [&](Channel channel) {
            const double relative =
                d_spectrum.power_at(channel) /
                greater<double>(level, d_spectrum.background_at(channel));
            return relative > d_strong_level || has_burst(channel)
                       ? d_band_score
                       : relative - band_contrast;
        };
        return first_alarm(d_team, range.first, range.last + 1, score, [this](Channel) {
                   return d_band_score;
               }) <= range.last;
    }

    // Just inside a filter's steep edge the running median reads low, and plain noise
    // stands above it. A real band also stands above the channels on both of its sides.
    SPARSEFFT_STAGE bool is_confirmed(std::size_t index) const
    {
        // In cells. A flank is as wide as its band, within these limits.
        constexpr Channel narrowest_flank = 10;
        constexpr Channel widest_flank = 64;
        // With few frames it grows to this many values, for an error of 7%, but stays
        // local.
        constexpr std::size_t flank_values = 500;
        constexpr std::size_t flanks_per_spectrum = 32;

        const ChannelRange range = d_candidates[index];
        const std::size_t frames = d_frame_count;
        const Channel width =
            greater(static_cast<Channel>(lesser(flank_values / frames,
                                                d_spectrum.size / flanks_per_spectrum)),
                    clamped(range.width(),
                            narrowest_flank * d_cell_channels,
                            widest_flank * d_cell_channels));
        const double flank =
            greater(flank_power(index, -1, width), flank_power(index, 1, width));
        // A flank is a noisier measure than the floor, so it counts only if it clearly
        // says otherwise, and then with its error on top.
        const double error =
            std::sqrt(d_correlation_channels /
                      (static_cast<double>(frames) * static_cast<double>(width)));
        const double floor = lesser(d_spectrum.background_at(range.first),
                                    d_spectrum.background_at(range.last));
        return flank < floor * (1 + 2 * error) ||
               stands_above(range, flank * (1 + error));
    }

    // Without the window's skirts and stray noise at the edges, but never without a
    // signal that is only weak beside its neighbour.
    SPARSEFFT_STAGE ChannelRange trimmed(ChannelRange range) const
    {
        // The share of its power that each edge of a band may leave outside.
        constexpr double edge_share = 0.005;

        const auto excess = [this](Channel channel) -> double {
            return d_spectrum.power_at(channel) - d_spectrum.background_at(channel);
        };
        const double total = sum_over(d_team, range, excess);
        const auto move_inwards = [&](Channel& edge, Channel step) {
            const auto inner = [&](std::size_t steps) {
                return edge + step * static_cast<Channel>(steps);
            };
            auto steps = static_cast<std::size_t>(first_crossing(
                d_team, range.count() - 1, edge_share * total, [&](std::size_t index) {
                    return excess(inner(index));
                }));
            // It stops at a burst, and before a lobe's worth of strong channels.
            steps = static_cast<std::size_t>(first_crossing(
                d_team, steps, window::reach - 1, [&](std::size_t index) -> double {
                    return has_burst(inner(index))
                               ? window::reach
                               : d_spectrum.is_above(d_strong_level, inner(index));
                }));
            edge = inner(steps);
        };
        move_inwards(range.first, 1);
        move_inwards(range.last, -1);
        return range;
    }

    const Team& d_team;
    Spectrum<Real> d_spectrum;
    const Real* d_scores;
    const Real* d_bursts;
    std::size_t d_frame_count;
    double d_correlation_channels;
    double d_strong_level;
    double d_band_score;
    Channel d_cell_channels;
    Channel d_cells;
    List<ChannelRange> d_candidates;
    ChannelRange* d_ranges;
};

} // namespace gr::sparsefft
