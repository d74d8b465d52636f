// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/sample_ring.h"
#include "signals/burst_edge.h"
#include "signals/chunk_tracker.h"

#include <cstdint>
#include <deque>
#include <map>
#include <vector>

namespace gr::sparsefft {

// A signal's first sample, or its last if the event has ended.
struct BurstMark {
    std::uint64_t sample;
    // Its `utc_seconds` is that of the first mark, by the source's clock if it has one.
    TrackEvent event;
};

// Tracks the chunks' signals, and finds their edges in a stream of complex64 samples.
class BurstMarker
{
public:
    // Chunks come in order, each no later than its first sample.
    void add_chunk(ChunkSpectrum chunk, const TrackerConfig& config);
    // The samples before `position` have come, and `samples` has those from the latest
    // settled_until() on. At a break, every signal ends.
    std::vector<BurstMark>
    settle(const SampleRing& samples, std::uint64_t position, bool is_break);
    // No mark still to come lies before this sample.
    std::uint64_t settled_until() const { return d_settled_until; }

private:
    // Where a signal was last seen, in cycles per sample.
    struct Sighting {
        std::uint64_t sample;
        double frequency;
        double drift;
        double power_db;
        std::uint64_t tolerance;
    };

    struct Waiting {
        TrackEvent event;
        RoughEdge edge;
    };

    void wait_for_samples(const std::vector<TrackEvent>& events);
    BurstMark
    mark(const Waiting& waiting, const SampleRing& samples, std::uint64_t position);

    ChunkTracker d_tracker;
    std::uint64_t d_chunk_size = 0;
    // Where chunks of that size began. How much is still held from before then depends
    // on the buffers, so no later edge is sought there.
    std::uint64_t d_held_from = 0;
    // Of the latest chunk.
    std::uint64_t d_tolerance = 0;
    // Both by id.
    std::map<std::uint64_t, Sighting> d_sightings;
    std::map<std::uint64_t, BurstMark> d_starts;
    std::deque<Waiting> d_waiting;
    std::uint64_t d_settled_until = 0;
};

} // namespace gr::sparsefft
