// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/extents.h"

#include <optional>

namespace gr::sparsefft {

// The channels nearby that gain the power which `band` loses when a message stops or
// pauses. A transmitter's power is constant while it sweeps, or changes its tone or its
// modulation, so those channels are its own.
std::optional<Span>
handover(const Cells& cells, const Message& message, Span band, const Boxes& taken);

} // namespace gr::sparsefft
