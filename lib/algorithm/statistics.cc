// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/statistics.h"

#include <cmath>

namespace gr::sparsefft {
namespace {

// The point in [low, high] where `is_below` turns false.
template <class Predicate>
double bisect(double low, double high, Predicate is_below)
{
    for (int step = 0; step < 40; ++step) {
        const double middle = (low + high) / 2;
        (is_below(middle) ? low : high) = middle;
    }
    return high;
}

} // namespace

double normal_quantile(double tail_probability)
{
    return bisect(-10, 10, [=](double z) {
        return std::erfc(z / std::sqrt(2.0)) / 2 > tail_probability;
    });
}

double gamma_median(double shape)
{
    return shape == 1 ? std::log(2.0) : std::pow(1 - 1 / (9 * shape), 3);
}

double power_ratio_quantile(double shape, double floor_shape, double tail_probability)
{
    if (shape == 1) {
        return floor_shape * std::expm1(-std::log(tail_probability) / floor_shape);
    }
    // Paulson's approximation: the cube roots of both powers are nearly normal.
    const double z = normal_quantile(tail_probability);
    const double variance = 1 / (9 * shape);
    const double floor_variance = 1 / (9 * floor_shape);
    const double root = bisect(1, 10, [=](double x) {
        return (1 - floor_variance) * x - (1 - variance) <
               z * std::sqrt(floor_variance * x * x + variance);
    });
    return root * root * root;
}

double excursion_rate(double shape, double allowance)
{
    // Wald's identity: the rate r solves E[exp(r (power - allowance))] = 1.
    return shape *
           bisect(0, 1, [=](double x) { return -std::log1p(-x) < x * allowance; });
}

} // namespace gr::sparsefft
