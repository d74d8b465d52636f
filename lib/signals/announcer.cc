// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/announcer.h"

#include "signals/boxes.h"
#include "signals/tracker.h"

#include <utility>

namespace gr::sparsefft {
namespace {

// A first look may hold only one tone of FSK, or only the core of a hump.
constexpr double like_width_ratio = 8;

Glimpse glimpse_of(const TrackEvent& event)
{
    Glimpse glimpse;
    glimpse.start = event.start;
    glimpse.end = event.start + event.duration;
    glimpse.frequency = (event.low + event.high) / 2;
    glimpse.bandwidth = event.high - event.low;
    glimpse.power_db = event.power_db;
    return glimpse;
}

bool is_same_signal(const Glimpse& known, const Glimpse& glimpse)
{
    constexpr double like_power_db = 6;
    const double blur = std::max(known.resolution, glimpse.resolution);
    const auto [narrower, wider] =
        std::minmax({ box::width(known) + blur, box::width(glimpse) + blur });
    return box::shared_seconds(known, glimpse) >= -known.hold &&
           box::shared_hz(known, glimpse) > -blur &&
           (wider < like_width_ratio * narrower ||
            std::abs(known.power_db - glimpse.power_db) < like_power_db);
}

bool holds(const FrequencyRanges& ranges, double frequency)
{
    return std::any_of(ranges.begin(), ranges.end(), [&](const FrequencyRange& range) {
        return range.low <= frequency && frequency <= range.high;
    });
}

} // namespace

bool Announcer::is_selected(const TrackEvent& event) const
{
    return (d_selection.search_ranges.empty() ||
            holds(d_selection.search_ranges, event.frequency)) &&
           !holds(d_selection.ignore_ranges, event.frequency) &&
           !(d_selection.ignore_dc && event.artefact == Artefact::dc) &&
           !(d_selection.min_power_db && event.power_db < *d_selection.min_power_db);
}

Announcer::Announcement& Announcer::announce(const TrackEvent& event,
                                             const Glimpse& glimpse)
{
    TrackEvent& sent = d_events.emplace_back(event);
    sent.id = d_next_id++;
    sent.has_ended = sent.is_withdrawn = false;
    return d_open.emplace_back(Announcement{ sent, glimpse, {} });
}

void Announcer::preview(const Look& look)
{
    const std::size_t known = d_open.size();
    for (const Glimpse& glimpse : look.glimpses) {
        bool is_new = true;
        for (std::size_t index = 0; index < known; ++index) {
            if (Glimpse& latest = d_open[index].glimpse;
                is_same_signal(latest, glimpse)) {
                const double start = std::min(latest.start, glimpse.start);
                latest = glimpse;
                latest.start = start;
                is_new = false;
            }
        }
        if (!is_new) {
            continue;
        }
        // A tracker of its own describes it, unless it needs confirming.
        Tracker tracker;
        tracker.update({ look.stretch,
                         look.start,
                         look.end,
                         look.start,
                         look.noise_db,
                         { glimpse } },
                       {});
        for (const TrackEvent& event : tracker.finish()) {
            if (is_selected(event)) {
                announce(event, glimpse);
            }
        }
    }
}

Announcer::Announcement* Announcer::announcement_of(const TrackEvent& event)
{
    const Glimpse glimpse = glimpse_of(event);
    Announcement* best = nullptr;
    const auto distance = [&](const Announcement& open) {
        return std::abs(open.event.start - event.start) / event.duration +
               std::abs(open.event.frequency - event.frequency) /
                   box::width(open.glimpse);
    };
    for (Announcement& open : d_open) {
        if (open.track == event.id) {
            return &open;
        }
        Glimpse first_seen = glimpse_of(open.event);
        first_seen.resolution = open.glimpse.resolution;
        if (!open.track && is_same_signal(first_seen, glimpse) &&
            (best == nullptr || distance(open) < distance(*best))) {
            best = &open;
        }
    }
    return best;
}

void Announcer::close(Announcement& announcement, TrackEvent event, bool is_withdrawn)
{
    event.id = announcement.event.id;
    event.has_ended = !is_withdrawn;
    event.is_withdrawn = is_withdrawn;
    d_events.push_back(event);
    d_open.erase(d_open.begin() + (&announcement - d_open.data()));
}

void Announcer::relay(const std::vector<TrackEvent>& events, double settled_until)
{
    for (const TrackEvent& event : events) {
        const bool is_wanted = !event.is_withdrawn && is_selected(event);
        Announcement* announcement = announcement_of(event);
        if (announcement == nullptr && is_wanted) {
            announcement = &announce(event, glimpse_of(event));
        }
        if (announcement == nullptr) {
            continue;
        }
        announcement->track = event.id;
        if (event.has_ended || event.is_withdrawn) {
            close(*announcement, event, !is_wanted);
        }
    }
    for (std::size_t index = 0; index < d_open.size();) {
        Announcement& open = d_open[index];
        if (!open.track && open.event.start + open.event.duration < settled_until) {
            close(open, open.event, true);
        } else {
            ++index;
        }
    }
}

std::vector<TrackEvent> Announcer::announced(const std::vector<TrackEvent>& tracks) const
{
    std::vector<TrackEvent> events;
    for (const TrackEvent& track : tracks) {
        for (const Announcement& open : d_open) {
            if (open.track == track.id) {
                TrackEvent& event = events.emplace_back(track);
                event.id = open.event.id;
                event.has_ended = false;
            }
        }
    }
    return events;
}

std::vector<TrackEvent> Announcer::events() { return std::exchange(d_events, {}); }

} // namespace gr::sparsefft
