// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/artefact.h"
#include "signals/track_point.h"

#include <cstdint>
#include <vector>

namespace gr::sparsefft {

// All that is known of a signal when it has appeared, or has ended.
struct TrackEvent {
    bool has_ended = false;
    std::uint64_t id = 0;
    // Seconds, from the stream's first sample.
    double start = 0;
    double duration = 0;
    std::uint64_t sample_start = 0;
    std::uint64_t sample_count = 0;
    double utc_seconds = 0;
    // The straight line that fits best: Hz half way through, and Hz a second, which
    // is NaN where the samples do not support one.
    double frequency = 0;
    double drift = 0;
    // Means. The first holds 99% of its power, and is 0 for a line.
    double bandwidth = 0;
    double power_db = 0;
    // All that it has covered.
    double low = 0;
    double high = 0;
    // Of the look that it began in.
    double sample_rate = 1;
    double center_freq = 0;
    double noise_db = 0;
    // Its power over the noise within its bandwidth, or within one bin for a line.
    double snr_db = 0;
    Artefact artefact = Artefact::none;
    // Only from a detector: what appeared under this id was a part of another signal, and
    // will not end. `has_ended` is then false.
    bool is_withdrawn = false;
    // Its frequency and power against time.
    std::vector<TrackPoint> curve;
};

// The value of the key `event`.
inline const char* event_name(const TrackEvent& event)
{
    return event.is_withdrawn ? "withdrawn" : event.has_ended ? "ended" : "appeared";
}

} // namespace gr::sparsefft
