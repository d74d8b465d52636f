// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/stages/series.h"

#include <array>
#include <cmath>

// Finds a carrier's frequency and drift from the products of values a few frames apart
// (Peleg and Porat 1991). Their phase depends on the frequency only through the short gap
// between the two, so a coarse grid serves, and the carrier need not keep its phase.
namespace gr::sparsefft {

// What is to be added to the guess by which the values were mixed down.
struct LagEstimate {
    double bins;
    double drift_bins;
    // The magnitude of the products' mean there, and their mean power.
    double correlation;
    double product_power;
    // The mean gap, in chunks.
    double gap;
    std::size_t grid_points;
};

// For one member. A gap is its length and its middle, in chunks.
template <std::size_t lanes, class Real>
SPARSEFFT_STAGE Phasor<Real>
sum_products(Series<Real> products, Series<Real> gaps, Real bins, Real drift_bins)
{
    const auto term = [&](std::size_t index) {
        return products[index] *
               phasor<Real>(-gaps.re[index] * (bins + drift_bins * gaps.im[index]));
    };
    std::array<Real, lanes> re{};
    std::array<Real, lanes> im{};
    std::size_t index = 0;
    SPARSEFFT_ROLLED
    for (; index + lanes <= products.size; index += lanes) {
        SPARSEFFT_INDEPENDENT
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            const Phasor<Real> value = term(index + lane);
            re[lane] += value.re;
            im[lane] += value.im;
        }
    }
    Phasor<Real> total{};
    for (std::size_t lane = 0; lane < lanes; ++lane) {
        total = total + Phasor<Real>{ re[lane], im[lane] };
    }
    for (; index < products.size; ++index) {
        total = total + term(index);
    }
    return total;
}

// Looks about `reach_bins` and `drift_reach_bins` to each side. The two scratch series
// are as long as the values, of which there are more than `lag`.
template <class Real, class Team>
SPARSEFFT_VECTOR_STAGE LagEstimate search_lag_products(const Team& team,
                                                       Series<Real> values,
                                                       const Real* offsets,
                                                       std::size_t lag,
                                                       double reach_bins,
                                                       double drift_reach_bins,
                                                       Series<Real> product_scratch,
                                                       Series<Real> gap_scratch)
{
    return vectorised([=, &team]() -> LagEstimate {
        // Between two points of the grid, the sum loses at most a fifth in each
        // direction.
        constexpr double position_step_turns = 0.2;
        constexpr double drift_step_turns = 0.75;
        // For a line at the plan's threshold this is three standard errors of its guess.
        constexpr double most_steps = 48;

        const std::size_t count = values.size - lag;
        // The products that are missing at the end are zero, which leaves whole vectors.
        for_each(team, values.size, [&](std::size_t index) {
            const std::size_t later = lesser(index + lag, values.size - 1);
            const Real share = index < count ? 1 : 0;
            product_scratch.set(index, values[later] * values[index].conjugate() * share);
            gap_scratch.set(index,
                            { (offsets[later] - offsets[index]) * share,
                              (offsets[later] + offsets[index]) / 2 });
        });
        const Sums<3> sums = sum(team, count, [&](std::size_t index) {
            const double gap = gap_scratch.re[index];
            return Sums<3>{ gap,
                            gap * gap,
                            product_scratch[index].template as<double>().power() };
        });
        const auto products = static_cast<double>(count);
        const double gap = sums[0] / products;
        // With even gaps, the frequency only turns the sum, and needs no grid.
        const double unevenness =
            std::sqrt(greater(sums[1] / products - gap * gap, 1e-6 * gap * gap));
        const double step = position_step_turns / unevenness;
        const double drift_step = drift_step_turns / gap;
        const auto steps_to = [](double reach) {
            return static_cast<int>(clamped(reach + 0.5, 0.0, double{ most_steps }));
        };
        const int steps = steps_to(reach_bins / step);
        const int drift_steps = steps_to(drift_reach_bins / drift_step);
        const int row = 2 * steps + 1;

        struct Point {
            Phasor<Real> total;
            int index;
        };
        const auto bins_at = [&](int index) { return step * (index % row - steps); };
        const auto drift_at = [&](int index) {
            const int drift_index = index / row - drift_steps;
            return drift_step * drift_index;
        };
        const std::size_t points =
            static_cast<std::size_t>(row) * static_cast<std::size_t>(2 * drift_steps + 1);
        const Point best = fold(
            team,
            points,
            Point{ {}, static_cast<int>(points / 2) },
            [](Point one, Point other) {
                return other.total.template as<double>().power() >
                               one.total.template as<double>().power()
                           ? other
                           : one;
            },
            [&](std::size_t point) {
                const auto index = static_cast<int>(point);
                return Point{ sum_products<Team::vector_width>(
                                  product_scratch,
                                  gap_scratch,
                                  static_cast<Real>(bins_at(index)),
                                  static_cast<Real>(drift_at(index))),
                              index };
            });
        const auto total = best.total.template as<double>();
        return { bins_at(best.index) + total.turns() / gap,
                 drift_at(best.index),
                 std::sqrt(total.power()) / products,
                 sums[2] / products,
                 gap,
                 points };
    });
}

} // namespace gr::sparsefft
