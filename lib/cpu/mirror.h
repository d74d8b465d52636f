// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/stages/spectrum.h"

#include <algorithm>

namespace gr::sparsefft::cpu {

// Fills the negative frequencies of a real signal's powers from the positive ones.
template <class Real>
void mirror(const Frames<Real>& frames, Real* powers)
{
    std::reverse_copy(powers + 1,
                      powers + 1 + (frames.channels - frames.columns),
                      powers + frames.columns);
}

} // namespace gr::sparsefft::cpu
