// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/frequency_filter.h"

#include <deque>
#include <optional>

namespace gr::sparsefft {

// A parabola through a signal's latest few measurements, by weighted least squares.
class RecentCurve
{
public:
    void add(double time, Estimate frequency);
    void clear() { d_points.clear(); }

    // The error comes from the points' scatter, so there is none until there are enough.
    std::optional<Estimate> at(double time) const;

private:
    struct Point {
        double time;
        Estimate frequency;
    };

    std::deque<Point> d_points;
};

} // namespace gr::sparsefft
