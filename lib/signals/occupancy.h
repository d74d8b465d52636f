// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/cells.h"

#include <cmath>

namespace gr::sparsefft {

// What a signal takes of the spectrum. Frequencies are in cycles per sample.
struct Occupancy {
    // The channels in which it lies over the noise.
    Span channels;
    // Half way through the box, and what it gains with each sample.
    double frequency = 0;
    double frequency_error = 0;
    double drift = 0;
    double drift_error = HUGE_VAL;
    // What holds 99% of its power, less its drift and the window's own width. 0 if the
    // window hides it.
    double width = 0;
    // What holds the middle half of it.
    double core_width = 0;
    // The width of a channel.
    double resolution = 0;
    // Means over the box's frames, in full scale. The noise is that of one cycle per
    // sample.
    double power = 0;
    double noise_density = 0;
};

// Measures the signal in a box, and in as much of `room` as its flanks fill. The cells of
// `others` are left out.
Occupancy measure(const Cells& cells, const Box& box, Span room, const Boxes& others);

} // namespace gr::sparsefft
