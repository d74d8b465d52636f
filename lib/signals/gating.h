// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/track.h"
#include "signals/track_rules.h"

#include <optional>

// Whether a glimpse can belong to a track, by its frequency, width and level.
namespace gr::sparsefft {

// How a glimpse lies to a track in time.
enum class Link {
    // An earlier look saw the track in the same samples.
    overlap,
    // One look ended during the track, and the next begins during the glimpse.
    seam,
    // After a silence, or straight after it within one look.
    sequel,
};

// The track's latest glimpse, moved to `time`, at its recent level and with the
// prediction's `frequency_error`. Across a silence only a significant drift counts: else
// a short packet's unknown drift would open the gate to every other channel.
Glimpse predicted(const Track& track, double time, Link link);

// The same at a glimpse's middle. The track is carried only to the glimpse's start if the
// glimpse knows its own drift, or if that leaves the smaller error.
Glimpse predicted(const Track& track, const Glimpse& glimpse, Link link);

// The negative log-likelihood that the glimpse is the expected one, up to a constant.
// Nothing outside the gate.
std::optional<double> mismatch(const Glimpse& expected,
                               const Glimpse& glimpse,
                               Link link,
                               const TrackRules& rules);

// No line that passes the gate lies further from the expected frequency.
double line_reach_hz(const Glimpse& expected, const Glimpse& line, double tolerance_hz);

// Whether two bands are on at once without meeting, wherever each has drifted.
bool miss_each_other(const Glimpse& one, const Glimpse& other, const TrackRules& rules);

// Whether they are two measurements of one thing, with its place, width and level.
bool are_alike(const Glimpse& one, const Glimpse& other);

// Whether a band can be one of several in which the whole was seen.
bool is_piece_of(const Glimpse& piece, const Glimpse& whole);

// Whether the glimpse is what two signals give that are too near to be told apart.
bool is_blend_of(const Glimpse& glimpse, const Glimpse& lower, const Glimpse& upper);

// How near two signals must be for that: the main lobe of a low-sidelobe window.
inline double blur_hz(const Glimpse& glimpse) { return 4 * glimpse.resolution; }

} // namespace gr::sparsefft
