// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/look.h"
#include "signals/track_point.h"

#include <vector>

namespace gr::sparsefft {

// A transmission's frequency and power against time, in bounded memory. When it is full,
// neighbouring points are averaged.
class TrackCurve
{
public:
    static constexpr std::size_t most_points = 2048;

    // It counts for `seconds` of its time: the rest was seen better in another glimpse.
    void add(const Glimpse& glimpse, double seconds);
    void add(const TrackCurve& other);

    // In order of time.
    std::vector<TrackPoint> points() const;

private:
    // Means over `seconds` of the time from `start` to `end`.
    struct Segment {
        void merge(const Segment& other);

        double start;
        double end;
        double seconds;
        double time;
        double frequency;
        double drift;
        double power;
    };

    void insert(const Segment& segment);
    bool are_one_point(const Segment& earlier, const Segment& later) const;
    void thin();

    std::vector<Segment> d_segments;
    double d_step_seconds = 0;
};

} // namespace gr::sparsefft
