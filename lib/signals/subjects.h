// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/joining.h"

#include <vector>

namespace gr::sparsefft {

// One transmission's cells, before they are measured.
struct Subject {
    Box box;
    // The claims of all its parts, and of its echoes among them.
    Boxes claims;
    Boxes echoes;
    // The channels of the parts that count in its width.
    Span channels;
    // The cells that belong to other transmissions.
    Boxes others;
    int hold = 0;
    bool has_tones = false;
    bool is_keyed = false;
    bool is_marginal = false;
    Artefact artefact = Artefact::none;
};

Subject subject_of(const std::vector<Part>& parts, const Family& family);

// A tone's own gaps say nothing of the packets that it is part of. This cuts a subject
// where the sum of its tones falls silent.
std::vector<Subject> packets_of(const Cells& cells, const Subject& subject);

} // namespace gr::sparsefft
