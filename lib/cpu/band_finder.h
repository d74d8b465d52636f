// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/findings.h"
#include "algorithm/stages/chunk_memory.h"
#include "algorithm/thresholds.h"

namespace gr::sparsefft::cpu {

// Reads `findings.floor`, and sets its bands and mean noise. It uses up the spectrum.
template <class Real>
void find_bands(const Plan& plan,
                const Thresholds& thresholds,
                const ChunkMemory<Real>& memory,
                Findings& findings);

} // namespace gr::sparsefft::cpu
