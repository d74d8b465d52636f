// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/floor_curve.h"
#include "cpu/burst_finder.h"
#include "cpu/spectrum.h"

#include <vector>

namespace gr::sparsefft::cpu {

// Finds the signals that are wide enough to have become the local floor, and wide bursts.
// Sets `ranges`, which rise and do not overlap. Where the floor was a signal, it lowers
// the spectrum's floor to the noise underneath. `bursts` may be null.
template <class Real>
void find_wide_bands(const FloorCurve& floor,
                     const Bursts<Real>* bursts,
                     Spectrum<Real>& spectrum,
                     std::vector<ChannelRange>& ranges);

} // namespace gr::sparsefft::cpu
