// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/messages.h"

#include <optional>

// A transmitter's power is constant while it sweeps, or changes its tone or its
// modulation. So the channels that gain what `band` loses are the same transmitter's.
namespace gr::sparsefft {

struct Handover {
    Span channels;
    // Again and again, as with the tones of FSK.
    bool takes_turns = false;
};

// Those that fill the dips and gaps of a message.
std::optional<Handover> handover_within(const Cells& cells,
                                        const Message& message,
                                        const Profile& envelope,
                                        Span band,
                                        const Boxes& taken);

// Those nearby that take over where it starts or ends.
std::optional<Handover> handover_at_ends(const Cells& cells,
                                         const Message& message,
                                         Span band,
                                         const Boxes& taken);

} // namespace gr::sparsefft
