// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/chunk_spectrum.h"
#include "signals/look.h"

#include <vector>

namespace gr::sparsefft {

// The engine lists a signal's clicks, sidebands and passing peaks as detections of their
// own. This marks as marginal whatever a stronger glimpse may explain, of the same chunk
// or of the one before. `ranges` are the chunk's runs of active channels.
void doubt_parts(Look& look,
                 const std::vector<Glimpse>& earlier = {},
                 const std::vector<Band>& ranges = {});

} // namespace gr::sparsefft
