// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/chunk_tracker.h"

#include "signals/chunk_glimpses.h"
#include "signals/doubts.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gr::sparsefft {

std::vector<TrackEvent> ChunkTracker::update(const ChunkSpectrum& chunk,
                                             const TrackerConfig& config)
{
    std::vector<TrackEvent> events;
    if (d_clock.is_rewound_by(chunk)) {
        events = finish();
        d_glimpses.clear();
    }
    Look look;
    look.start = d_clock.start_of(chunk);
    look.end = look.start + chunk.seconds();
    // Where chunks overlap, the next begins before this one ends.
    look.settled_until =
        look.start +
        std::clamp(look.start - std::exchange(d_start, look.start), 0.0, chunk.seconds());
    look.stretch = {
        chunk.start, chunk.sample_rate, chunk.center_freq, look.start, chunk.utc_seconds
    };
    look.noise_db = chunk.noise_db;
    look.glimpses = glimpses_of(chunk, look.stretch);
    doubt_parts(look, d_glimpses, chunk.bands);
    d_glimpses = look.glimpses;
    d_bin_hz = chunk.bin_hz();

    TrackRules rules;
    rules.hold = std::max(config.hold_seconds,
                          static_cast<double>(config.hold_chunks) * chunk.seconds());
    rules.tolerance_hz = config.tolerance_hz;
    // A chunk shows a burst and the band under it as one. Fading takes a signal far under
    // its mean, but a Rayleigh envelope is never this far over it.
    rules.greatest_rise_db = 15;
    // The clicks at a signal's two ends must not confirm each other.
    rules.confirmations = 3;
    const std::vector<TrackEvent> more = plain(d_tracker.update(look, rules));
    events.insert(events.end(), more.begin(), more.end());
    return events;
}

std::vector<TrackEvent> ChunkTracker::plain(std::vector<TrackEvent> events) const
{
    for (TrackEvent& event : events) {
        event.bandwidth = std::max(event.bandwidth, d_bin_hz);
        event.drift = std::isnan(event.drift) ? 0 : event.drift;
        event.has_ended |= std::exchange(event.is_withdrawn, false);
    }
    return events;
}

std::vector<PresentSignal> ChunkTracker::present() const
{
    std::vector<PresentSignal> signals = d_tracker.present();
    for (PresentSignal& signal : signals) {
        signal.bandwidth = std::max(signal.bandwidth, d_bin_hz);
    }
    return signals;
}

} // namespace gr::sparsefft
