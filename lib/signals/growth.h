// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/parts.h"

#include <optional>

namespace gr::sparsefft {

struct Growth {
    Part part;
    // In the part's frames, against the floor, and as far as its skirts go.
    Profile spectrum;
};

// Grows a seed to the ends of its hump and of its message, around what is `taken`.
std::optional<Growth> grow(const Cells& cells, const Box& seed, const Boxes& taken);

} // namespace gr::sparsefft
