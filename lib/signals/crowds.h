// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/magnifier.h"
#include "signals/subjects.h"

#include <vector>

// Signals so narrow and so close that only a close-up tells them apart, as with FT8.
namespace gr::sparsefft {

// Whether a close-up shows several humps that are not one signal's. Those of one signal
// lie evenly about its centre, or keep its envelope constant.
bool is_crowded(const CloseUp& close, const Boxes& others);

// Their transmissions. They often go by one clock and fade together, so common times
// join none of them.
std::vector<Subject> crowd_in(const Cells& fine, const Boxes& others);

} // namespace gr::sparsefft
