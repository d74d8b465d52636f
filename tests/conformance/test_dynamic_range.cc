// SPDX-License-Identifier: GPL-3.0-or-later
#include "support/scene.h"
#include "support/tested_engine.h"
#include "support/testing.h"

namespace gr::sparsefft::test {
namespace {

constexpr std::size_t size = 1U << 15U;
constexpr std::array light_ranges_db{ 45.0, 60.0 };

MultiGPUConfig config_with(Algorithm algorithm, double dynamic_range_db)
{
    MultiGPUConfig config = config_for(algorithm);
    config.base_config.dynamic_range_db = dynamic_range_db;
    return config;
}

TEST(lighter_windows_measure_lines_and_bands_alike)
{
    const Scene scene =
        Scene(size).line(-0.3, -8).line(0.41, -4).band(0, 0.04, 0).noise(0);
    for (const double range_db : light_ranges_db) {
        for (const Algorithm algorithm : algorithms) {
            const SparseFFTResult result = TestedEngine(config_with(algorithm, range_db))
                                               .sparse_fft(scene.complex64());
            const Score found = score(scene, result);
            CHECK_COUNT(found.missed + found.invented, 0);
            CHECK_NEAR(found.worst_error_bins, 0, 0.05);
            CHECK_NEAR(found.worst_amplitude_error, 0, 0.15);
            CHECK_COUNT(result.bands.size(), 1);
            CHECK_NEAR(result.bands[0].high - result.bands[0].low, 0.04, 0.012);
            CHECK_NEAR(result.bands[0].power_db, 0, 0.7);
            CHECK_NEAR(result.noise_db, 0, 0.3);
            CHECK_NEAR(result.dynamic_range_db, range_db, 0);
            CHECK(!result.exceeds_dynamic_range);
        }
    }
}

TEST(the_lightest_window_finds_the_weaker_lines_that_it_states)
{
    for (const Algorithm algorithm : algorithms) {
        TestedEngine light(config_with(algorithm, 40));
        const double weakest_db = light.plan(size, SampleType::complex64).min_snr_db;
        const Scene scene = Scene(size).lines(8, weakest_db + 1, 0).noise(0);
        const Score found = score(scene, light.sparse_fft(scene.complex64()));
        CHECK_COUNT(found.missed + found.invented, 0);
    }
    const auto dense_db = [](double range_db) {
        return TestedEngine(config_with(Algorithm::dense, range_db))
            .plan(size, SampleType::complex64)
            .min_snr_db;
    };
    CHECK(dense_db(45) < dense_db(60) && dense_db(60) < dense_db(90));
}

TEST(a_signal_beyond_the_range_is_flagged_and_its_sidelobes_are_no_signals)
{
    const Scene scene = Scene(size).line(0.1003, 0).line(-0.35, -50).noise(-60);
    for (const double range_db : light_ranges_db) {
        for (const Algorithm algorithm : algorithms) {
            const SparseFFTResult result = TestedEngine(config_with(algorithm, range_db))
                                               .sparse_fft(scene.complex64());
            const Score found = score(scene, result);
            CHECK_COUNT(found.missed + found.invented, 0);
            CHECK_COUNT(result.bands.size(), 0);
            CHECK(result.exceeds_dynamic_range);
            CHECK(dynamic_range_warning(result).has_value());
        }
    }
}

} // namespace
} // namespace gr::sparsefft::test
