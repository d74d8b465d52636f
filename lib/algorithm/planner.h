// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/plan.h"

#include <gnuradio/sparsefft/engine/config.h>

namespace gr::sparsefft {

// The cheapest plan that meets the targets. Where none does, the one that comes closest:
// in `min_burst` first, then in `min_snr_db`. The options and the size must be valid.
Plan make_plan(const MultiGPUConfig& config, std::size_t fft_size, SampleType type);

} // namespace gr::sparsefft
