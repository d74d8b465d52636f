// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/phase.h"

#include <cstddef>

namespace gr::sparsefft::cpu {

// A team's add() of algorithm/stages/series.h, in one pass over the frames. `values` is
// the storage of `count` series, and `tone` that of one.
template <class Real>
void add_lobe(Real* values,
              std::size_t count,
              std::size_t frames,
              Phasor<Real> amplitude,
              const double* gains,
              const Real* tone,
              Real* powers);

} // namespace gr::sparsefft::cpu
