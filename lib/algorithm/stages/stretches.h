// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/list.h"
#include "algorithm/stages/cusum.h"
#include "algorithm/stages/floor_median.h"
#include "algorithm/thresholds.h"

#include <cmath>

namespace gr::sparsefft {

// The powers of neighbouring channels or frames follow gamma laws. A shape is how many
// independent values each is the mean of.
struct Shapes {
    double noise;
    // A signal that fills only some of what is averaged has fewer.
    double signal;
    // Over how many of them an abrupt edge is smeared.
    Channel blur = 1;
};

// Finds the stretches in which a signal is on, by a CUSUM of the log-likelihood ratio
// between the signal and noise alone. It serves for frames and for channels alike.
//
// ratio(index) is the power over the noise's. gain(index) is how much of a steady
// signal's SNR shows there, with a mean of about 1: a frame with more noise says less.
template <class Team, class Ratio, class Gain>
class Stretches
{
    // The log-likelihood ratio at an index, for a shape of 1.
    SPARSEFFT_STAGE auto scores_for(double usual_snr) const
    {
        return [this,
                usual_snr,
                weight = usual_snr / (1 + usual_snr),
                offset = std::log1p(usual_snr)](Channel index) {
            const double score = d_ratio(index) * weight - offset;
            const double gain = d_gain(index);
            if (gain == 1 || score > 0) {
                return score;
            }
            // Where the signal would not show, its absence says little.
            const double snr = usual_snr * gain;
            return clamped(
                d_ratio(index) * snr / (1 + snr) - std::log1p(snr), score, 0.0);
        };
    }

public:
    SPARSEFFT_STAGE
    Stretches(const Team& team, ChannelRange span, Shapes shapes, Ratio ratio, Gain gain)
        : d_team(team), d_span(span), d_shapes(shapes), d_ratio(ratio), d_gain(gain)
    {
    }

    // To look for when nothing is known: the SNR while the signal is on, from the ratios'
    // first two moments, but 5 dB at most, so that a weak one beside it is found too.
    SPARSEFFT_LONG_STAGE double cautious_snr() const
    {
        const Sums<2> sums = sum_over(d_team, d_span, [this](Channel index) {
            const double excess = d_ratio(index) - 1;
            return Sums<2>{ excess, excess * excess };
        });
        const auto count = static_cast<double>(d_span.width());
        const double spread = (sums[1] - (count + 2 * sums[0]) / d_shapes.noise) /
                              (1 + 1 / d_shapes.signal);
        return sums[0] > 0 ? clamped(greater(spread / sums[0], sums[0] / count),
                                     least_snr,
                                     cautious)
                           : cautious;
    }

    // To look for in a range that one signal mostly fills: its geometric mean.
    SPARSEFFT_LONG_STAGE double typical_snr(ChannelRange range) const
    {
        const Sums<2> sums = sum_over(d_team, range, [this](Channel index) {
            const auto ratio = static_cast<float>(lesser<double>(d_ratio(index), 1e30));
            return Sums<2>{
                ratio, static_cast<double>(Buckets<float>::of(greater(ratio, 0.0F)))
            };
        });
        const auto count = static_cast<double>(range.width());
        return greater(Buckets<float>::lower_edge(static_cast<int>(sums[1] / count)) - 1,
                       clamped(sums[0] / count - 1, least_snr, cautious));
    }

    // Lists at least one, since the span is known to hold a signal. The last takes in
    // those for which there is no room.
    SPARSEFFT_LONG_STAGE List<ChannelRange>
    find(double snr, ChannelRange* storage, std::size_t room)
    {
        const auto score = scores_for(snr);
        // Noise makes a stretch, and a steady signal a gap, with this chance.
        const double evidence =
            std::log(static_cast<double>(d_span.width()) / false_cut_probability);
        const double best =
            fold(d_team, d_span.count(), 0.0, Greatest{}, [&](std::size_t index) {
                return score(d_span.at(index));
            });
        const double rise = lesser(evidence / d_shapes.noise, best);
        const double fall = evidence / d_shapes.signal;

        List<ChannelRange> stretches{ storage, 0 };
        ChannelRange open = d_span;
        ChannelRange last_run{ d_span.first, d_span.first - 1 };
        while (best > 0) {
            const ChannelRange run = next_run(
                d_team, last_run.last + 1, d_span.last + 1, score, rise, [=](Channel) {
                    return fall;
                });
            if (run.width() == 0) {
                break;
            }
            if (last_run.width() == 0) {
                open = run;
            } else if (stretches.size + 1 < room &&
                       is_silence({ last_run.last + 1, run.first - 1 }, last_run, run)) {
                store(d_team, stretches[stretches.size++], open);
                open = run;
            }
            open.last = run.last;
            last_run = run;
        }
        store(d_team, stretches[stretches.size++], open);
        return stretches;
    }

    // Whether a stretch's signal is surely off between it and one end
    // of `bounds`. If not, it is taken to last until there.
    SPARSEFFT_LONG_STAGE bool
    stops_short(ChannelRange stretch, ChannelRange bounds, Channel side) const
    {
        const ChannelRange gap = side < 0
                                     ? ChannelRange{ bounds.first, stretch.first - 1 }
                                     : ChannelRange{ stretch.last + 1, bounds.last };
        if (gap.width() <= 0) {
            return false;
        }
        const double evidence =
            -d_shapes.signal * sum_over(d_team, gap, scores_for(typical_snr(stretch)));
        const ChannelRange none{ 0, -1 };
        return evidence > -std::log(false_cut_probability) &&
               is_silence(gap, side < 0 ? none : stretch, side < 0 ? stretch : none);
    }

private:
    static constexpr double false_cut_probability = 1e-3;
    static constexpr double least_snr = 0.1;
    static constexpr double cautious = 3;

    // The SNR that a steady signal would have where the gain is 1.
    SPARSEFFT_LONG_STAGE double level_in(ChannelRange range) const
    {
        const Sums<2> sums = sum_over(d_team, range, [this](Channel index) {
            return Sums<2>{ d_ratio(index) - 1, d_gain(index) };
        });
        return sums[1] > 0 ? sums[0] / sums[1] : 0;
    }

    // A gap parts two signals if it holds only noise, and one of them ends abruptly. A
    // signal that fades out and in again is one.
    SPARSEFFT_LONG_STAGE bool
    is_silence(ChannelRange gap, ChannelRange before, ChannelRange after) const
    {
        // In standard errors.
        constexpr double noise_margin = 3.5;
        // Next to its null, a fade stays under this share of the signal's mean.
        constexpr double fade_share = 1.0 / 3;

        const ChannelRange inner = gap.widened(-d_shapes.blur);
        const double least_signal =
            (band_contrast - 1) * d_shapes.signal / d_shapes.noise;
        const auto count = static_cast<double>(inner.width());
        if (count > 0 && sum_over(d_team, inner, d_ratio) / count >
                             (1 + least_signal) *
                                 (1 + noise_margin / std::sqrt(d_shapes.noise * count))) {
            return false;
        }
        const ChannelRange flanks =
            gap.widened(greater(gap.width() / 3, d_shapes.blur + 1));
        return greater(level_in(before.within(flanks)), level_in(after.within(flanks))) >=
               fade_share * greater(level_in(before), level_in(after));
    }

    const Team& d_team;
    ChannelRange d_span;
    Shapes d_shapes;
    Ratio d_ratio;
    Gain d_gain;
};

} // namespace gr::sparsefft
