// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/joining.h"

#include <vector>

namespace gr::sparsefft {

// One transmission's cells, before they are measured.
struct Subject {
    Box box;
    // The channels of all its parts.
    Span channels;
    // The cells that belong to other transmissions.
    Boxes others;
    int hold;
    bool is_marginal;
};

// One for a family, or one for each packet where the sum of its tones falls silent.
std::vector<Subject>
subjects_of(const Cells& cells, const std::vector<Part>& parts, const Family& family);

} // namespace gr::sparsefft
