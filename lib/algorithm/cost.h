// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/plan.h"

#include <cstddef>

namespace gr::sparsefft {

// The time for a chunk that holds `sparsity` lines, on one CPU core. It is a fixed model
// and not a measurement, so that the same options give the same plan everywhere.
double expected_seconds(const Plan& plan);

// About how much memory a device needs to run the plan.
std::size_t workspace_bytes(const Plan& plan);

} // namespace gr::sparsefft
