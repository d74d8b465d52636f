// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sparsefft/engine/selection.h>

namespace gr::sparsefft {

struct SweeperConfig {
    //! What is swept, in Hz. It needs at least one range.
    FrequencyRanges ranges;
    //! How much of the stream is analysed at each tuning. It is rounded up to whole
    //! chunks.
    double dwell_seconds = 1;
    //! The least share of a tuning's width that the next one covers too.
    double overlap = 0.25;
    //! How much of the stream may still come from the old frequency after a retune.
    double settle_seconds = 0.1;
};

//! Throws std::invalid_argument, which names the option and what is allowed.
void validate(const SweeperConfig& config);

} // namespace gr::sparsefft
