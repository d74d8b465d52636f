// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/cells.h"

namespace gr::sparsefft {

// The floor of an earlier window, in any scale, and the channels in which a signal hid it
// to that window's end.
struct KnownFloor {
    std::vector<float> shape;
    std::vector<Span> hidden;
};

// Sets the cells' `shape` and `level`. In `audio`, the channels from 0 Hz to the edge of
// a voice filter may be floor, however few they are.
void fit_floor(Cells& cells, bool is_audio, const KnownFloor& known = {});

} // namespace gr::sparsefft
