// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/tracker.h"

#include <functional>
#include <vector>

namespace gr::sparsefft::test {

inline constexpr double planted_rate = 1e6;

// Both are at -20 dBFS, in noise of -100 dBFS in 1 Hz. A band is a packet: it has no
// hold.
Glimpse planted_band(double start, double end, double frequency, double bandwidth);
Glimpse planted_line(double start, double end, double frequency);

// Looks last a second, and overlap by a quarter. Each gets the glimpses that `see` gives
// for its index, start and end, cut at its edges.
using Sight = std::function<std::vector<Glimpse>(int index, double start, double end)>;
Look planted_look(int index, const Sight& see);

// The ended events by start, and then by frequency. It checks that each id appears once,
// and then ends or is withdrawn once.
std::vector<TrackEvent>
rows_of(int looks, const Sight& see, const TrackRules& rules = {});
// Of looks that all see these.
std::vector<TrackEvent>
rows_of(int looks, const std::vector<Glimpse>& sent, const TrackRules& rules = {});

} // namespace gr::sparsefft::test
