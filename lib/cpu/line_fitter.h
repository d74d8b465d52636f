// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/list.h"
#include "algorithm/stages/fit_scratch.h"
#include "algorithm/thresholds.h"
#include "cpu/line_search.h"
#include "cpu/search_ahead.h"

#include <atomic>
#include <memory>
#include <optional>

namespace gr::sparsefft::cpu {

// Fits the lines of a chunk's groups, one group after another.
template <class Real>
class LineFitter
{
public:
    LineFitter(const Plan& plan,
               const Thresholds& thresholds,
               const FitScratch<Real>& scratch);

    // Adds their lines to `lines`, and takes their power out of the spectrum. Other
    // cores may do the same for other groups. Returns the fits spent.
    std::size_t fit(const Frames<Real>& frames,
                    const Spectrum<Real>& spectrum,
                    List<ChannelRange> groups,
                    double fits_per_channel,
                    Line* lines,
                    std::atomic<std::size_t>& line_count);

private:
    const Plan& d_plan;
    const Thresholds& d_thresholds;
    const FitScratch<Real>& d_scratch;
    // A dense plan has none.
    std::optional<LineSearch<Real>> d_search;
    // Only for float32.
    std::unique_ptr<SearchAhead> d_ahead;
    Buffer<Real> d_series;
};

} // namespace gr::sparsefft::cpu
