// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/cells.h"

namespace gr::sparsefft {

// Sets the cells' `shape` and `level`. In `audio`, the channels from 0 Hz to the edge of
// a voice filter may be floor, however few they are.
void fit_floor(Cells& cells, bool is_audio);

} // namespace gr::sparsefft
