// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/evidence.h"

#include <limits>
#include <vector>

// Where a signal begins and ends in time.
namespace gr::sparsefft {

// A packet, or a train of pulses with the gaps between them.
struct Message {
    Span frames;
    // The silence in frames that it would have ridden out.
    int hold = 0;
    // Its runs are bare pulses.
    bool is_pulsed = false;
    // Where it is off in between.
    std::vector<Span> gaps;
    // By how many frames noise may have moved its start or end.
    int edge_error = 0;
};

Span longest_run(const Message& message);

// The message that is on at the level's peak. A run of up to `longest_pulse` frames is
// too short for its width to carry anything, so it needs others to make a message.
Message message_at(const Profile& envelope,
                   Level level,
                   double longest_pulse,
                   int longest_hold = std::numeric_limits<int>::max());

// How long a signal of this level took to fade in at its first frame, for a `step` of 1,
// or out at its last, for -1. It is 0 if the signal was switched.
int fading_frames(const Profile& envelope, Span frames, int step, double excess);

} // namespace gr::sparsefft
