// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/cells.h"

#include <vector>

// Where a signal begins and ends along a profile, by CUSUM.
namespace gr::sparsefft {

// The power over the noise where the signal is on, and the place of its peak.
struct Level {
    double excess = 0;
    int peak = 0;
};
Level level_in(const Profile& profile, Span span);

// A packet, or a train of pulses with the gaps between them.
struct Message {
    Span frames;
    // The silence in frames that it would have ridden out.
    int hold = 0;
    // Its runs are bare pulses.
    bool is_pulsed = false;
    // Where it is off in between.
    std::vector<Span> gaps;
};

Span longest_run(const Message& message);

// The message that is on at the level's peak. A run of up to `longest_pulse` frames is
// too short for its width to carry anything, so it needs others to make a message.
Message message_at(const Profile& envelope, Level level, double longest_pulse);

// The hump of a spectrum around the level's peak, down to a valley or to its skirts.
Span hump_at(const Profile& spectrum, Level level);

// The span, less what holds only noise at its ends.
Span without_noise(const Profile& spectrum, Span span);

// The span, with all beside it that still lies over the noise.
Span with_flanks(const Profile& spectrum, Span span);

// The channel, with a fraction, below which this share of a span's excess lies.
double place_of_share(const Profile& spectrum, Span span, double share);

} // namespace gr::sparsefft
