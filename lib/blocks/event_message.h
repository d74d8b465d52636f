// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/burst_cutter.h"
#include "signals/track_event.h"

#include <pmt/pmt.h>

namespace gr::sparsefft {

// The dictionary of an `events` message: see docs/signals.md.
pmt::pmt_t event_message(const TrackEvent& event);
// Throws std::invalid_argument.
TrackEvent read_event(const pmt::pmt_t& message);

// The dictionary of a `new_burst` or `gone_burst` tag, as gr-fhss_utils and gr-iridium
// read it.
pmt::pmt_t burst_tag_value(const TrackEvent& event);
// A PDU as gr-fhss_utils makes them.
pmt::pmt_t burst_pdu(const Burst& burst);

} // namespace gr::sparsefft
