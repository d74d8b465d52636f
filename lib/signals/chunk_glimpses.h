// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/chunk_spectrum.h"
#include "signals/look.h"

#include <vector>

namespace gr::sparsefft {

// One for each of the chunk's detections, or if it has none listed, for each line and
// band. What lasts the chunk has the tracker block's default hold, and a packet none.
std::vector<Glimpse> glimpses_of(const ChunkSpectrum& chunk, const Stretch& stretch);

} // namespace gr::sparsefft
