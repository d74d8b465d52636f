// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/artefact.h"
#include "signals/parts.h"

#include <functional>
#include <vector>

namespace gr::sparsefft {

// The parts of one transmission.
struct Family {
    // Leaves the other without members.
    void absorb(Family& other);

    // Places in the list of parts. The one with the most energy comes first.
    std::vector<std::size_t> members;
    // Those members that lie apart, and are its own only by their timing.
    std::vector<std::size_t> echoes;
    // Around those members that carry its power. Skirts and clicks may lie outside.
    Box box;
    bool has_tones = false;
    Artefact artefact = Artefact::none;
};

// What, if anything, the receiver made of the second part to give the first.
using ArtefactTest = std::function<Artefact(const Part& part, const Part& cause)>;

// Asks of each part whether a stronger one explains it.
std::vector<Family>
join(const Cells& cells, const std::vector<Part>& parts, const ArtefactTest& artefact_of);

} // namespace gr::sparsefft
