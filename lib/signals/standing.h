// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/growth.h"

namespace gr::sparsefft {

// What was grown may be chance, a change in the floor's shape, a signal that later looks
// must confirm, or a sure one.
enum class Standing { noise, floor, marginal, sure };

Standing standing_of(const Cells& cells, const Growth& growth, const Boxes& taken);

} // namespace gr::sparsefft
