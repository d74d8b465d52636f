// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/assignment.h"
#include "signals/look.h"
#include "signals/track_event.h"

#include <optional>
#include <vector>

namespace gr::sparsefft {

// A signal that has appeared and not ended, as of the middle of the latest look.
struct PresentSignal {
    std::uint64_t id;
    double frequency;
    double frequency_error;
    // 0 unless it is significant.
    double drift;
    double bandwidth;
    double power_db;
    // False during a fade.
    bool is_seen;
};

// Joins the glimpses of successive looks into transmissions: a Kalman filter for each,
// gated assignment with the nearest first, and M-of-N confirmation. A copy goes on by
// itself.
class Tracker
{
public:
    // Returns what has happened. Each id appears once, and then ends or is withdrawn.
    std::vector<TrackEvent> update(const Look& look, const TrackRules& rules);
    // Ends every signal.
    std::vector<TrackEvent> finish();

    // Oldest first.
    std::vector<PresentSignal> present() const;
    // The same signals, each as its event would be if it ended now.
    std::vector<TrackEvent> open() const;
    // No event still to come for the tracks so far has its first or last sample before
    // this.
    std::optional<std::uint64_t> undecided_from() const;

private:
    std::vector<TrackEntry> d_entries;
    std::uint64_t d_next_id = 0;
    std::uint64_t d_look_number = 0;
    double d_middle = 0;
};

} // namespace gr::sparsefft
