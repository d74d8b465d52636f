// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/narrow_bands.h"

#include "algorithm/window.h"
#include "cpu/vector_code.h"

#include <algorithm>
#include <cmath>

namespace gr::sparsefft::cpu {
namespace {

// Up to three last bins make no cell. A lobe is wider, so the cells around them show it.
constexpr std::size_t dense_cell_bins = 4;

// After a channel that is a signal by itself, the band ends as soon as the sum has fallen
// by this share of the score. A weak band needs the patience of the whole score.
constexpr double hot_patience = 0.1;

// Gaps up to this share of the wider neighbour are joined, and always this many channels.
constexpr double joined_gap_share = 0.15;
constexpr Channel joined_gap_channels = 3;

// In cells. A flank is as wide as its band, within these limits.
constexpr Channel narrowest_flank = 10;
constexpr Channel widest_flank = 64;
// With few frames it grows to this many values, for an error of 7%, but stays local.
constexpr double flank_values = 500;
constexpr double flanks_per_spectrum = 32;

// The share of its power that each edge of a band may leave outside.
constexpr double edge_share = 0.005;

// Each cell's power less the contrast, in units of the background. A hot channel, which
// is a signal by itself, earns `bonus` for its cell.
template <std::size_t cell_channels, class Real>
SPARSEFFT_VECTORISED void score_cells(const Spectrum<Real>& spectrum,
                                      Real hot_level,
                                      Real bonus,
                                      Real* __restrict scores)
{
    const Real* power = spectrum.power.data();
    const Real* background = spectrum.background.data();
    for (std::size_t cell = 0; cell < spectrum.size / cell_channels; ++cell) {
        Real score = 0;
#pragma GCC unroll 4
        for (std::size_t step = 0; step < cell_channels; ++step) {
            const std::size_t index = cell * cell_channels + step;
            const Real ratio = power[index] / background[index];
            score += ratio > hot_level ? bonus : ratio - static_cast<Real>(band_contrast);
        }
        scores[cell] = score;
    }
}

bool is_joinable(ChannelRange lower, ChannelRange upper)
{
    const Channel gap = upper.first - lower.last - 1;
    const auto wider = static_cast<double>(std::max(lower.width(), upper.width()));
    return gap <= joined_gap_channels ||
           static_cast<double>(gap) <= joined_gap_share * wider;
}

} // namespace

void join_across_gaps(std::vector<ChannelRange>& ranges, std::size_t channels)
{
    std::size_t count = 0;
    for (ChannelRange range : ranges) {
        // Having grown, a range may reach the one before as well.
        for (; count > 0 && is_joinable(ranges[count - 1], range); --count) {
            range = { ranges[count - 1].first,
                      std::max(range.last, ranges[count - 1].last) };
        }
        ranges[count++] = range;
    }
    ranges.resize(count);

    const auto circle = static_cast<Channel>(channels);
    while (ranges.size() > 1 &&
           is_joinable(ranges.back(),
                       { ranges[0].first + circle, ranges[0].last + circle })) {
        ranges.back().last = std::max(ranges.back().last, ranges[0].last + circle);
        ranges.erase(ranges.begin());
    }
    if (!ranges.empty()) {
        ranges.back().last = std::min(ranges.back().last, ranges[0].first + circle - 1);
    }
}

template <class Real>
NarrowBands<Real>::NarrowBands(const Plan& plan,
                               const Thresholds& thresholds,
                               const Spectrum<Real>& spectrum,
                               const Bursts<Real>* bursts)
    : d_spectrum(spectrum),
      d_bursts(bursts),
      d_frames(static_cast<double>(plan.frame_count)),
      d_hot_level(std::max(thresholds.active, band_contrast)),
      d_band_score(thresholds.band_score),
      d_cell_channels(plan.algorithm == Algorithm::dense ? dense_cell_bins : 1),
      d_scores(spectrum.size / d_cell_channels)
{
    d_candidates.reserve(d_scores.size());
}

template <class Real>
void NarrowBands<Real>::find(std::vector<ChannelRange>& ranges)
{
    // Enough to pass the test whatever the cell's other channels hold.
    const auto bonus = static_cast<Real>(d_band_score + band_contrast * dense_cell_bins);
    const auto hot_level = static_cast<Real>(d_hot_level);
    if (d_cell_channels == 1) {
        score_cells<1>(d_spectrum, hot_level, bonus, d_scores.data());
    } else {
        score_cells<dense_cell_bins>(d_spectrum, hot_level, bonus, d_scores.data());
    }
    if (d_bursts != nullptr) {
        for (std::size_t channel = 0; channel < d_spectrum.size; ++channel) {
            d_scores[channel] = d_bursts->narrow[channel] > 0 ? bonus : d_scores[channel];
        }
    }

    scan(d_candidates);
    confirm(ranges);
    for (ChannelRange& range : ranges) {
        trim(range);
    }
    join_across_gaps(ranges, d_spectrum.size);
}

template <class Real>
Channel NarrowBands<Real>::first_channel(Channel cell) const
{
    const auto cells = static_cast<Channel>(d_scores.size());
    return cell / cells * static_cast<Channel>(d_spectrum.size) +
           cell % cells * static_cast<Channel>(d_cell_channels);
}

template <class Real>
void NarrowBands<Real>::scan(std::vector<ChannelRange>& ranges) const
{
    const auto cells = static_cast<Channel>(d_scores.size());
    // Starting at the quietest cell keeps the seam out of any band.
    const Channel origin =
        std::min_element(d_scores.begin(), d_scores.end()) - d_scores.begin();
    const auto score_at = [&](Channel cell) -> double {
        return d_scores[static_cast<std::size_t>(cell < cells ? cell : cell - cells)];
    };

    ranges.clear();
    const Channel end = origin + cells;
    for (Channel cell = origin; cell < end;) {
        // Noise keeps the sum near zero. This loop has no branch for it to mispredict.
        Channel first = cell;
        double sum = 0;
        for (; cell < end && sum < d_band_score; ++cell) {
            first = sum > 0 ? first : cell;
            sum = std::max(0.0, sum) + score_at(cell);
        }
        if (sum < d_band_score) {
            break;
        }

        Channel last = cell - 1;
        for (double fall = 0; cell < end; ++cell) {
            fall -= score_at(cell);
            if (fall <= 0) {
                fall = 0;
                last = cell;
            }
            if (fall >
                d_band_score * (score_at(last) >= d_band_score ? hot_patience : 1)) {
                break;
            }
        }
        ranges.push_back({ first_channel(first), first_channel(last + 1) - 1 });
        cell = last + 1;
    }
}

template <class Real>
double NarrowBands<Real>::ratio(Channel channel) const
{
    return d_spectrum.power_at(channel) / d_spectrum.background_at(channel);
}

template <class Real>
bool NarrowBands<Real>::has_burst(Channel channel) const
{
    return d_bursts != nullptr && d_bursts->narrow[wrapped(channel, d_spectrum.size)] > 0;
}

// The mean power of the first `count` channels from the edge of a candidate outwards that
// belong to no other.
template <class Real>
double
NarrowBands<Real>::flank_power(std::size_t index, Channel step, Channel count) const
{
    const std::vector<ChannelRange>& ranges = d_candidates;
    const std::size_t size = d_spectrum.size;
    double sum = 0;
    Channel taken = 0;
    for (std::size_t gaps = 0; gaps < ranges.size() && taken < count; ++gaps) {
        const std::size_t next =
            wrapped(static_cast<Channel>(index) + step, ranges.size());
        const Channel edge = step > 0 ? ranges[index].last : ranges[index].first;
        const Channel far_edge = step > 0 ? ranges[next].first : ranges[next].last;
        const auto gap =
            static_cast<Channel>(wrapped((far_edge - edge) * step - 1, size));
        for (Channel offset = 1; offset <= gap && taken < count; ++offset, ++taken) {
            sum += d_spectrum.power_at(edge + offset * step);
        }
        index = next;
    }
    return taken > 0 ? sum / static_cast<double>(taken) : 0;
}

template <class Real>
bool NarrowBands<Real>::stands_above(ChannelRange range, double level) const
{
    double score = 0;
    for (Channel channel = range.first; channel <= range.last; ++channel) {
        const double relative =
            d_spectrum.power_at(channel) /
            std::max<double>(level, d_spectrum.background_at(channel));
        score = std::max(0.0, score) + relative - band_contrast;
        if (relative > d_hot_level || has_burst(channel) || score >= d_band_score) {
            return true;
        }
    }
    return false;
}

// Just inside a filter's steep edge the running median reads low, and plain noise stands
// above it. A real band also stands above the channels on both of its sides.
template <class Real>
void NarrowBands<Real>::confirm(std::vector<ChannelRange>& ranges) const
{
    const auto cell = static_cast<Channel>(d_cell_channels);
    const auto precise_width = static_cast<Channel>(
        std::min(flank_values / d_frames,
                 static_cast<double>(d_spectrum.size) / flanks_per_spectrum));
    ranges.clear();
    for (std::size_t index = 0; index < d_candidates.size(); ++index) {
        const ChannelRange range = d_candidates[index];
        const Channel width = std::max(
            precise_width,
            std::clamp(range.width(), narrowest_flank * cell, widest_flank * cell));
        const double flank =
            std::max(flank_power(index, -1, width), flank_power(index, 1, width));
        // A flank is a noisier measure than the floor, so it counts only if it clearly
        // says otherwise, and then with its error on top.
        const double error = std::sqrt(window::correlation_channels /
                                       (d_frames * static_cast<double>(width)));
        const double floor = std::min(d_spectrum.background_at(range.first),
                                      d_spectrum.background_at(range.last));
        if (flank < floor * (1 + 2 * error) || stands_above(range, flank * (1 + error))) {
            ranges.push_back(range);
        }
    }
}

// Takes the window's skirts and stray noise off the edges, but never a signal that is
// only weak beside its neighbour.
template <class Real>
void NarrowBands<Real>::trim(ChannelRange& range) const
{
    const auto excess = [this](Channel channel) -> double {
        return d_spectrum.power_at(channel) - d_spectrum.background_at(channel);
    };
    double total = 0;
    for (Channel channel = range.first; channel <= range.last; ++channel) {
        total += excess(channel);
    }
    const auto move_inwards = [&](Channel& edge, Channel step) {
        double dropped = 0;
        for (int hot_channels = 0; range.width() > 1 && !has_burst(edge); edge += step) {
            dropped += excess(edge);
            hot_channels += static_cast<int>(ratio(edge) > d_hot_level);
            if (dropped > edge_share * total || hot_channels >= window::reach) {
                break;
            }
        }
    };
    move_inwards(range.first, 1);
    move_inwards(range.last, -1);
}

template class NarrowBands<float>;
template class NarrowBands<double>;

} // namespace gr::sparsefft::cpu
