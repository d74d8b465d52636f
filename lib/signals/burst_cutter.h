// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/sample_ring.h"
#include "signals/cutout.h"

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <vector>

namespace gr::sparsefft {

struct Burst {
    TrackEvent event;
    // Its `start` is by the clock that its stretch was begun with.
    Cutout cutout;
};

// Keeps the latest samples of a detector's stream, and cuts each transmission out of
// them: when it has ended, or has lasted longer than the longest cut.
class BurstCutter
{
public:
    // 512 MiB if they are complex.
    static constexpr std::uint64_t most_held_samples = 1U << 26U;

    struct Rules {
        // In the stream's samples.
        std::uint64_t longest = 0;
        // The width in Hz to keep. Without it, the signal's own.
        std::optional<double> bandwidth;
    };

    // Takes float32 or complex64.
    explicit BurstCutter(SampleType type);

    void configure(const Rules& rules) { d_rules = rules; }
    // As a detector's.
    void begin(const Stretch& stretch);
    void feed(SampleView samples);
    void take(const TrackEvent& event);

    // The transmissions that are due, by the detector's open() and settled_until(). Each
    // can be cut until the next call, which forgets the older samples.
    std::vector<TrackEvent> due(const std::vector<TrackEvent>& tracked,
                                std::uint64_t settled_until);
    // Nothing if none of its samples are left.
    std::optional<Burst> cut(TrackEvent event) const;

private:
    struct Run {
        Stretch stretch;
        std::uint64_t end;
    };

    void forget_before(std::uint64_t position);

    SampleType d_type;
    Rules d_rules;
    SampleRing d_samples;
    std::uint64_t d_first = 0;
    std::uint64_t d_needed_from = 0;
    std::deque<Run> d_runs;
    // Those that have appeared and are not yet due, by id.
    std::map<std::uint64_t, TrackEvent> d_open;
    std::vector<TrackEvent> d_ended;
};

} // namespace gr::sparsefft
