// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/floor_curve.h"
#include "algorithm/line.h"
#include "algorithm/phase.h"
#include "algorithm/refinement.h"
#include "algorithm/statistics.h"
#include "support/testing.h"

#include <complex>
#include <random>

namespace gr::sparsefft::test {
namespace {

TEST(a_phasor_stays_exact_after_millions_of_turns)
{
    for (int step = -512; step <= 512; ++step) {
        const double fraction = step / 1024.0;
        const std::complex<double> exact = std::polar(1.0, 2 * M_PI * fraction);
        const Phasor<double> wide = phasor<double>(1e8 + fraction);
        const Phasor<float> narrow = phasor<float>(1e8 + fraction);
        CHECK_NEAR(std::abs(std::complex(wide.re, wide.im) - exact), 0, 2e-15);
        CHECK_NEAR(std::abs(std::complex<double>(narrow.re, narrow.im) - exact), 0, 5e-7);
    }
}

TEST(a_sum_after_a_small_step_is_right_to_its_cube)
{
    const auto moments_at = [](double bins_off) {
        Moments<double> sums{};
        for (int frame = 0; frame < 48; ++frame) {
            const double time = (frame + 0.5) / 48;
            sums = sums +
                   Moments<double>::of(phasor<double>(0.3 + bins_off * time), time - 0.5);
        }
        return sums;
    };
    for (const double step : { 0.12, -0.03, 1e-3 }) {
        const Phasor<double> error =
            sum_after_step(moments_at(step), step) - moments_at(0).zeroth;
        CHECK_NEAR(std::sqrt(error.power()) / 48, 0, std::abs(step * step * step));
    }
}

TEST(a_floor_is_reported_in_db_at_even_steps)
{
    FloorCurve powers{};
    for (std::size_t knot = 1; knot < floor_knots; ++knot) {
        powers[knot] = std::pow(7.3, static_cast<double>(knot) - 64);
    }
    const FloorCurve levels = in_db(powers, 3);
    for (std::size_t knot = 0; knot < floor_knots; ++knot) {
        CHECK_NEAR(levels[knot], to_db(3 * powers[knot]), 1e-11);
    }
    for (const double lowest : { -0.5, 0.0 }) {
        std::array<double, floor_steps> steps{};
        resample(levels, lowest, steps);
        for (std::size_t index = 0; index < floor_steps; ++index) {
            const double share = static_cast<double>(index) / (floor_steps - 1);
            CHECK_NEAR(
                steps[index], interpolate(levels, lowest + share * (0.5 - lowest)), 1e-9);
        }
    }
}

TEST(quantiles_match_drawn_noise)
{
    CHECK_NEAR(normal_quantile(1e-6), 4.7534, 1e-3);
    CHECK_NEAR(gamma_median(1), std::log(2), 0.01);

    std::mt19937_64 random(3);
    for (const double shape : { 1.0, 48.0 }) {
        std::gamma_distribution<double> power(shape, 1 / shape);
        std::gamma_distribution<double> floor(30 * shape, 1 / (30 * shape));
        const double level = power_ratio_quantile(shape, 30 * shape, 1e-3);
        int alarms = 0;
        for (int draw = 0; draw < 400000; ++draw) {
            alarms += static_cast<int>(power(random) > level * floor(random));
        }
        CHECK_NEAR(alarms, 400, 100);
    }
}

} // namespace
} // namespace gr::sparsefft::test
