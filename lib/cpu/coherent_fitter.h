// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/plan.h"
#include "algorithm/thresholds.h"
#include "cpu/group_lines.h"
#include "cpu/group_residual.h"
#include "cpu/line_fitter.h"
#include "cpu/line_search.h"

#include <utility>
#include <vector>

namespace gr::sparsefft::cpu {

// Fits lines by how they turn from frame to frame: the sublinear and the pruned plan.
// Groups share no channel, so neither their order nor their device changes a result.
template <class Real>
class CoherentFitter : public LineFitter
{
public:
    CoherentFitter(const Plan& plan,
                   const Thresholds& thresholds,
                   const Frames<Real>& frames,
                   Spectrum<Real>& spectrum);

    void begin_chunk(std::uint64_t pattern) override;
    void fit(const std::vector<ChannelRange>& groups, std::vector<Line>& lines) override;
    void undo() override;

private:
    // What the search has made of a channel within the current group.
    struct Progress {
        bool queued = false;
        bool exhausted = false;
        std::uint8_t doubtful_lines = 0;
    };

    void fit_group(ChannelRange group, std::vector<Line>& lines);
    Progress& progress(Channel channel);
    bool is_open_peak(Channel channel);
    void queue_peaks(ChannelRange range);
    bool pursue(Channel peak);
    double search(Channel peak);

    Plan d_plan;
    double d_active_level;
    double d_residual_limit;
    Spectrum<Real>& d_spectrum;
    Buffer<Real> d_original_power;
    GroupResidual<Real> d_residual;
    GroupLines<Real> d_lines;
    LineSearch<Real> d_search;

    ChannelRange d_group;
    std::vector<Progress> d_progress;
    // A heap of the peaks still to try, by their power when queued.
    std::vector<std::pair<Real, Channel>> d_peaks;
};

} // namespace gr::sparsefft::cpu
