// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/tracker.h"

#include "signals/gating.h"

#include <algorithm>

namespace gr::sparsefft {
namespace {

TrackEvent event_of(const TrackEntry& entry, std::uint64_t id, bool has_ended)
{
    TrackEvent event = entry.track.summary();
    event.id = id;
    event.has_ended = has_ended;
    return event;
}

} // namespace

std::vector<TrackEvent> Tracker::update(const Look& look, const TrackRules& rules)
{
    ++d_look_number;
    d_middle = (look.start + look.end) / 2;
    assign(look, d_look_number, rules, d_entries);

    const auto is_over = [&](const TrackEntry& entry) {
        return entry.is_absorbed || entry.misses > 1 ||
               look.settled_until >
                   entry.silent_from() + entry.hold(rules) + entry.track.end_margin();
    };
    // The ends of older signals come first, so that one ends before its successor
    // appears.
    std::vector<TrackEvent> events;
    std::vector<TrackEvent> news;
    for (TrackEntry& entry : d_entries) {
        entry.track.settle(look.settled_until);
        entry.misses += !entry.is_confirmed && entry.last_look != d_look_number ? 1 : 0;
        const bool is_new = !entry.id && entry.is_confirmed && !entry.is_absorbed;
        if (is_new) {
            entry.id = d_next_id++;
            news.push_back(event_of(entry, *entry.id, false));
        }
        if (entry.id && is_over(entry)) {
            TrackEvent event = event_of(entry, *entry.id, !entry.is_absorbed);
            event.is_withdrawn = entry.is_absorbed;
            (is_new ? news : events).push_back(event);
        }
    }
    d_entries.erase(std::remove_if(d_entries.begin(), d_entries.end(), is_over),
                    d_entries.end());
    events.insert(events.end(), news.begin(), news.end());
    return events;
}

std::vector<TrackEvent> Tracker::open() const
{
    std::vector<TrackEvent> events;
    for (const TrackEntry& entry : d_entries) {
        if (entry.id) {
            events.push_back(event_of(entry, *entry.id, true));
        }
    }
    return events;
}

std::vector<TrackEvent> Tracker::finish()
{
    std::vector<TrackEvent> events = open();
    d_entries.clear();
    return events;
}

std::vector<PresentSignal> Tracker::present() const
{
    std::vector<PresentSignal> signals;
    for (const TrackEntry& entry : d_entries) {
        if (entry.id) {
            const Glimpse now = predicted(entry.track, d_middle, Link::sequel);
            const Estimate drift = entry.track.filter().drift();
            signals.push_back({ *entry.id,
                                now.frequency,
                                now.frequency_error,
                                drift.is_significant() ? drift.value : 0,
                                now.bandwidth,
                                entry.track.latest().power_db,
                                entry.last_look == d_look_number });
        }
    }
    return signals;
}

std::optional<std::uint64_t> Tracker::undecided_from() const
{
    std::optional<std::uint64_t> first;
    for (const TrackEntry& entry : d_entries) {
        const std::uint64_t its =
            entry.id ? entry.track.sample_end() - 1 : entry.track.sample_start();
        first = std::min(first.value_or(its), its);
    }
    return first;
}

} // namespace gr::sparsefft
