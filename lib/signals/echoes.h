// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/survey.h"

namespace gr::sparsefft {

// Spurs that began with a transmission are still its own in the next window, which sees
// them only side by side. Moves such findings of `next` into that transmission's echoes.
void carry_echoes(const std::vector<Finding>& earlier, Survey& next);

} // namespace gr::sparsefft
