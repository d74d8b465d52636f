// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/plan.h"
#include "algorithm/thresholds.h"
#include "cpu/burst_finder.h"
#include "cpu/spectrum.h"

#include <vector>

namespace gr::sparsefft::cpu {

// Finds the ranges that stand above the local floor once the lines are subtracted.
//
// Page's cumulative-sum test runs along the spectrum, so one pass finds a strong, narrow
// signal as well as a weak, broad one that no single channel would show.
template <class Real>
class NarrowBands
{
public:
    // `bursts` is null if the plan seeks none.
    NarrowBands(const Plan& plan,
                const Thresholds& thresholds,
                const Spectrum<Real>& spectrum,
                const Bursts<Real>* bursts);

    // Sets `ranges`, which rise, do not overlap, and span one circle at most.
    void find(std::vector<ChannelRange>& ranges);

private:
    void scan(std::vector<ChannelRange>& ranges) const;
    Channel first_channel(Channel cell) const;
    double ratio(Channel channel) const;
    bool has_burst(Channel channel) const;
    double flank_power(std::size_t index, Channel step, Channel count) const;
    bool stands_above(ChannelRange range, double level) const;
    void confirm(std::vector<ChannelRange>& ranges) const;
    void trim(ChannelRange& range) const;

    const Spectrum<Real>& d_spectrum;
    const Bursts<Real>* d_bursts;
    double d_frames;
    double d_hot_level;
    double d_band_score;
    // The bins of a dense plan are scanned several at a time.
    std::size_t d_cell_channels;
    std::vector<Real> d_scores;
    std::vector<ChannelRange> d_candidates;
};

// Joins neighbours across gaps that are narrow beside them, so that one signal with nulls
// in its spectrum is one band. The ranges must rise.
void join_across_gaps(std::vector<ChannelRange>& ranges, std::size_t channels);

} // namespace gr::sparsefft::cpu
