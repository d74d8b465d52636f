// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/track_curve.h"

#include "algorithm/line.h"
#include "signals/boxes.h"
#include "signals/frequency_filter.h"

#include <algorithm>
#include <utility>

namespace gr::sparsefft {

void TrackCurve::Segment::merge(const Segment& other)
{
    const double share = other.seconds / (seconds + other.seconds);
    start = std::min(start, other.start);
    end = std::max(end, other.end);
    seconds += other.seconds;
    time += share * (other.time - time);
    frequency += share * (other.frequency - frequency);
    drift += share * (other.drift - drift);
    power += share * (other.power - power);
}

void TrackCurve::add(const Glimpse& glimpse, double seconds)
{
    // What a look's edge left of a band is no measure of it.
    if (seconds <= (box::is_line(glimpse) ? 0 : box::seconds(glimpse) / 4)) {
        return;
    }
    const bool drifts = Estimate{ glimpse.drift, glimpse.drift_error }.is_significant();
    insert({ glimpse.start,
             glimpse.end,
             seconds,
             glimpse.middle(),
             glimpse.frequency,
             drifts ? glimpse.drift : 0,
             box::power(glimpse) });
}

void TrackCurve::add(const TrackCurve& other)
{
    d_step_seconds = std::max(d_step_seconds, other.d_step_seconds);
    for (const Segment& segment : other.d_segments) {
        insert(segment);
    }
}

bool TrackCurve::are_one_point(const Segment& earlier, const Segment& later) const
{
    const double shorter = std::min(earlier.end - earlier.start, later.end - later.start);
    return later.time - earlier.time <= shorter / 4 ||
           (later.start + later.end) / 2 - earlier.start < d_step_seconds;
}

void TrackCurve::insert(const Segment& segment)
{
    const auto next =
        std::upper_bound(d_segments.begin(),
                         d_segments.end(),
                         segment.time,
                         [](double time, const Segment& one) { return time < one.time; });
    if (next != d_segments.begin() && are_one_point(next[-1], segment)) {
        next[-1].merge(segment);
    } else if (next != d_segments.end() && are_one_point(segment, *next)) {
        next->merge(segment);
    } else {
        d_segments.insert(next, segment);
    }
    // Two more points may stand for its ends.
    if (d_segments.size() + 2 > most_points) {
        thin();
    }
}

void TrackCurve::thin()
{
    const double span = d_segments.back().end - d_segments.front().start;
    d_step_seconds = std::max(d_step_seconds, 2 * span / most_points);
    std::vector<Segment> fewer;
    for (const Segment& segment : d_segments) {
        if (!fewer.empty() && are_one_point(fewer.back(), segment)) {
            fewer.back().merge(segment);
        } else {
            fewer.push_back(segment);
        }
    }
    d_segments = std::move(fewer);
}

std::vector<TrackPoint> TrackCurve::points() const
{
    std::vector<TrackPoint> points;
    const auto add_point = [&](const Segment& segment, double time) {
        points.push_back({ time,
                           segment.frequency + segment.drift * (time - segment.time),
                           to_db(segment.power) });
    };
    // A measured drift carries the curve out to the signal's ends.
    for (const Segment& segment : d_segments) {
        if (&segment == &d_segments.front() && segment.drift != 0) {
            add_point(segment, segment.start);
        }
        add_point(segment, segment.time);
        if (&segment == &d_segments.back() && segment.drift != 0) {
            add_point(segment, segment.end);
        }
    }
    return points;
}

} // namespace gr::sparsefft
