// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/phase.h"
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
