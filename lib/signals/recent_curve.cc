// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/recent_curve.h"

#include "algorithm/line.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace gr::sparsefft {
namespace {

constexpr std::size_t terms = 3;
// Few enough for a parabola to fit a satellite's pass, and enough to show their scatter.
constexpr std::size_t most_points = 8;
constexpr std::size_t fewest_points = terms + 2;

// A value at each point, times the square root of that point's weight.
struct Column {
    double dot(const Column& other) const
    {
        double sum = 0;
        for (std::size_t index = 0; index < most_points; ++index) {
            sum += values[index] * other.values[index];
        }
        return sum;
    }

    // Takes out its projection on the other.
    void deflate(const Column& other)
    {
        const double share = dot(other) / other.dot(other);
        for (std::size_t index = 0; index < most_points; ++index) {
            values[index] -= share * other.values[index];
        }
    }

    std::array<double, most_points> values{};
};

} // namespace

void RecentCurve::add(double time, Estimate frequency)
{
    d_points.push_back({ time, frequency });
    if (d_points.size() > most_points) {
        d_points.pop_front();
    }
}

// Gram-Schmidt. With times counted from `time`, only the constant term is needed.
std::optional<Estimate> RecentCurve::at(double time) const
{
    if (d_points.size() < fewest_points) {
        return std::nullopt;
    }
    const double origin = d_points.back().frequency.value;
    Column constant;
    Column linear;
    Column square;
    Column measured;
    for (std::size_t index = 0; index < d_points.size(); ++index) {
        const Point& point = d_points[index];
        const double scale = 1 / point.frequency.error;
        constant.values[index] = scale;
        linear.values[index] = scale * (point.time - time);
        square.values[index] = scale * squared(point.time - time);
        measured.values[index] = scale * (point.frequency.value - origin);
    }
    square.deflate(linear);
    for (Column* column : { &constant, &measured }) {
        column->deflate(linear);
        column->deflate(square);
    }
    const double weight = constant.dot(constant);
    const double value = origin + measured.dot(constant) / weight;
    measured.deflate(constant);
    const double error = std::sqrt(measured.dot(measured) / weight /
                                   static_cast<double>(d_points.size() - terms));
    // Points at under three times, or with no stated error, make no parabola.
    return std::isfinite(value + error) ? std::optional(Estimate{ value, error })
                                        : std::nullopt;
}

} // namespace gr::sparsefft
