// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/look.h"
#include "signals/track.h"
#include "signals/track_rules.h"

#include <optional>
#include <vector>

namespace gr::sparsefft {

// A track, and the record of how it has been seen.
struct TrackEntry {
    double hold(const TrackRules& rules) const
    {
        return rules.hold.value_or(track.latest().hold);
    }
    double silent_from() const { return std::max(track.end(), hidden_until); }

    Track track;
    // Given once it is confirmed.
    std::optional<std::uint64_t> id{};
    bool is_confirmed = false;
    int hits = 0;
    int misses = 0;
    double counted_until = -Glimpse::unknown;
    std::uint64_t last_look = 0;
    // The looks that saw it whole, less those that saw it in pieces.
    std::int64_t wholeness = 0;
    // Until when a stronger signal may have hidden it.
    double hidden_until = -Glimpse::unknown;
    // It has become a part of another.
    bool is_absorbed = false;
};

// Gives each of a look's glimpses to a track, or begins one with it.
void assign(const Look& look,
            std::uint64_t look_number,
            const TrackRules& rules,
            std::vector<TrackEntry>& entries);

} // namespace gr::sparsefft
