// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/stages/series.h"

namespace gr::sparsefft::cpu {

// A cache line of float32 channels costs little more to load than one of them.
inline constexpr Channel most_loaded_channels = 8;

// Copies `count` channels from `index` on out of the frames, as series that follow each
// other in `storage`.
template <class Real>
void load_channels(const Frames<Real>& frames,
                   std::size_t index,
                   std::size_t count,
                   Real* storage);

} // namespace gr::sparsefft::cpu
