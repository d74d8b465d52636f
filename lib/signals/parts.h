// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/cells.h"

#include <vector>

namespace gr::sparsefft {

// The window blurs an edge by this many frames, and so spreads a click over twice that.
inline constexpr int edge_blur = 2;
inline constexpr int click_frames = 2 * edge_blur;

// One hump of the spectrum, for as long as it keeps its level. A transmission has one or
// more: the tones of FSK, its sidebands, its key clicks.
struct Part {
    Box box;
    // Its channels, with the skirts beside them.
    Span skirts;
    // As in a Message.
    int hold = 0;
    int edge_error = 0;
    // As fading_frames() gives them.
    int fade_in = 0;
    int fade_out = 0;
    // Its power over the floor in full scale: the mean, and that while it is on.
    double power = 0;
    double level = 0;
    // Its power was seen to move to and fro between frequencies.
    bool has_tones = false;
    // It is a train of bare pulses.
    bool is_keyed = false;
    // Noise would seldom reach it, but it might.
    bool is_marginal = false;
};

// The cells that a part keeps from later ones: the window spreads it beyond its box.
inline Box claim_of(const Part& part) { return part.box.widened(1); }

// All that stands out from the floor, outside what is `taken`. The densest comes first.
std::vector<Part> find_parts(const Cells& cells, Boxes taken);

// It is off for a third of its time or more.
inline bool is_intermittent(const Part& part) { return part.level > 1.5 * part.power; }

// It keeps to its channels, and stays on.
inline bool is_steady(const Part& part)
{
    return !is_intermittent(part) && !part.has_tones;
}

inline double energy_of(const Part& part) { return part.power * part.box.frames.size(); }

// Places in the list.
std::vector<std::size_t> most_energetic_first(const std::vector<Part>& parts);

} // namespace gr::sparsefft
