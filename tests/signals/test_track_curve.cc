// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/track_curve.h"
#include "support/testing.h"

namespace gr::sparsefft::test {
namespace {

Glimpse line_during(double start, double end, double frequency)
{
    Glimpse glimpse;
    glimpse.start = start;
    glimpse.end = end;
    glimpse.frequency = frequency;
    glimpse.power_db = -20;
    return glimpse;
}

TEST(a_long_curve_is_thinned_evenly_and_keeps_its_shape)
{
    constexpr int seconds = 50'000;
    const auto hz_at = [](double time) { return 1000 * std::sin(time / 5000); };
    TrackCurve curve;
    for (int second = 0; second < seconds; ++second) {
        curve.add(line_during(second, second + 1, hz_at(second + 0.5)), 1);
    }
    const std::vector<TrackPoint> points = curve.points();
    CHECK(points.size() <= TrackCurve::most_points);
    double last = 0;
    for (const TrackPoint& point : points) {
        CHECK_NEAR(point.frequency, hz_at(point.time), 0.05);
        CHECK_NEAR(point.power_db, -20, 1e-6);
        CHECK(point.time > last);
        CHECK(point.time - last < 5.0 * seconds / TrackCurve::most_points);
        last = point.time;
    }
    CHECK_NEAR(last, seconds, 100);
}

TEST(a_measured_drift_carries_a_curve_to_its_ends)
{
    Glimpse glimpse = line_during(1, 3, 500);
    glimpse.drift = 100;
    glimpse.drift_error = 1;
    TrackCurve curve;
    curve.add(glimpse, 2);
    const std::vector<TrackPoint> points = curve.points();
    CHECK_COUNT(points.size(), 3);
    CHECK_NEAR(points.front().time, 1, 0);
    CHECK_NEAR(points.front().frequency, 400, 1e-9);
    CHECK_NEAR(points.back().frequency, 600, 1e-9);
}

TEST(curves_that_are_joined_have_one_point_for_each_time)
{
    TrackCurve one;
    TrackCurve other;
    one.add(line_during(1, 2, 10), 1);
    other.add(line_during(0, 1, 20), 1);
    other.add(line_during(1, 2, 20), 1);
    one.add(other);
    const std::vector<TrackPoint> points = one.points();
    CHECK_COUNT(points.size(), 2);
    CHECK_NEAR(points[0].frequency, 20, 1e-9);
    CHECK_NEAR(points[1].frequency, 15, 1e-9);
}

} // namespace
} // namespace gr::sparsefft::test
