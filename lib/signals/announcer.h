// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/look.h"
#include "signals/track_event.h"

#include <gnuradio/sparsefft/engine/selection.h>

#include <optional>
#include <vector>

namespace gr::sparsefft {

// Says that a signal has appeared before the tracker can, and then gives the tracker's
// events that signal's id. Each id appears once, and then ends or is withdrawn.
class Announcer
{
public:
    // Ranges are in Hz.
    void select(const Selection& selection) { d_selection = selection; }

    // Announces what is new in a look that the tracker has not seen.
    void preview(const Look& look);
    // Takes a tracker's events. No track still to come starts before `settled_until`.
    void relay(const std::vector<TrackEvent>& events, double settled_until);

    // Since the last call.
    std::vector<TrackEvent> events();
    // Those of a tracker's open signals that have appeared, under the ids that they got.
    std::vector<TrackEvent> announced(const std::vector<TrackEvent>& tracks) const;

private:
    struct Announcement {
        TrackEvent event;
        // The latest sight of it.
        Glimpse glimpse;
        std::optional<std::uint64_t> track;
    };

    bool is_selected(const TrackEvent& event) const;
    Announcement& announce(const TrackEvent& event, const Glimpse& glimpse);
    Announcement* announcement_of(const TrackEvent& event);
    void close(Announcement& announcement, TrackEvent event, bool is_withdrawn);

    Selection d_selection;
    std::vector<Announcement> d_open;
    std::vector<TrackEvent> d_events;
    std::uint64_t d_next_id = 0;
};

} // namespace gr::sparsefft
