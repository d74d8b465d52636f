// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/evidence.h"

// Where a signal begins and ends in frequency.
namespace gr::sparsefft {

// The hump of a spectrum around the level's peak, down to a valley or to its skirts.
Span hump_at(const Profile& spectrum, Level level);

// The span, less what holds only noise at its ends.
Span without_noise(const Profile& spectrum, Span span);

// The span, with all beside it that still lies over the noise.
Span with_flanks(const Profile& spectrum, Span span);

// The hump, with as much beside it as goes on falling towards the noise.
Span with_skirts(const Profile& spectrum, Span hump);

// The channel, with a fraction, below which this share of a span's excess lies.
double place_of_share(const Profile& spectrum, Span span, double share);
// Unlike the centroid, this lies between the tones of FSK whichever is used more.
double centre_of(const Profile& spectrum, Span span);

} // namespace gr::sparsefft
