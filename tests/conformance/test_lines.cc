// SPDX-License-Identifier: GPL-3.0-or-later
#include "support/scene.h"
#include "support/tested_engine.h"
#include "support/testing.h"

namespace gr::sparsefft::test {
namespace {

constexpr std::size_t size = 1U << 17U;
constexpr double bin = 1.0 / size;

// Every algorithm must find the planted lines this well, and nothing else.
void check_lines(const Scene& scene,
                 SampleView samples,
                 double error_bins,
                 double amplitude_error,
                 bool double_precision = false)
{
    for (const Algorithm algorithm : algorithms) {
        MultiGPUConfig config = config_for(algorithm);
        config.gpu.enable_double_precision = double_precision;
        const SparseFFTResult result = TestedEngine(config).sparse_fft(samples);
        const Score found = score(scene, result);
        CHECK_COUNT(found.missed, 0);
        CHECK_COUNT(found.invented, 0);
        CHECK_COUNT(result.bands.size(), 0);
        CHECK_NEAR(found.worst_error_bins, 0, error_bins);
        CHECK_NEAR(found.worst_amplitude_error, 0, amplitude_error);
    }
}

TEST(lines_in_noise_are_found)
{
    const Scene scene = Scene(size).lines(30, -10, 20).noise(0);
    check_lines(scene, scene.complex64(), 0.08, 0.25);
}

TEST(cosines_are_found_once_at_their_peak_amplitude)
{
    const Scene scene = Scene(size).lines(15, 0, 20, true).noise(0);
    check_lines(scene, scene.float32(), 0.05, 0.15);
}

TEST(lengths_need_not_be_powers_of_two)
{
    for (const std::size_t length : { 4099U, 60000U, 100003U }) {
        const Scene scene = Scene(length).lines(4, 10, 10).noise(0);
        check_lines(scene, scene.complex64(), 0.03, 0.1);
    }
}

// So short a chunk has 32 channels, and a few lines make one group of them all.
MultiGPUConfig with_few_channels()
{
    MultiGPUConfig config = config_for(Algorithm::pruned);
    config.base_config.sparsity = 1;
    config.base_config.min_snr_db = -5;
    return config;
}

TEST(a_group_that_fills_the_circle_loses_no_line_at_its_seam)
{
    TestedEngine engine(with_few_channels());
    for (std::uint64_t seed = 0; seed < 40; ++seed) {
        const Scene scene = Scene(1000, seed).lines(10, -20, 20).noise(-20);
        CHECK_COUNT(engine.sparse_fft(scene.complex64()).estimated_sparsity, 10);
    }
}

TEST(lines_on_either_side_of_the_seam_are_refitted_together)
{
    const Scene scene = Scene(1000).line(1.0 / 64, 0).line(0.25, -1).noise(-60);
    const SparseFFTResult result =
        TestedEngine(with_few_channels()).sparse_fft(scene.float32());
    CHECK_COUNT(result.estimated_sparsity, 2);
    CHECK_NEAR(score(scene, result).worst_amplitude_error, 0, 1e-3);
}

TEST(a_million_samples_hold_lines_beside_a_wide_band)
{
    const Scene scene =
        Scene(1U << 20U).line(-0.3, -15).line(0.41, 0).band(0, 0.15, 10).noise(0);
    for (const Algorithm algorithm : algorithms) {
        const SparseFFTResult result =
            TestedEngine(config_for(algorithm)).sparse_fft(scene.complex64());
        CHECK_COUNT(score(scene, result).missed + score(scene, result).invented, 0);
        CHECK_COUNT(result.bands.size(), 1);
        CHECK_NEAR(result.bands[0].high - result.bands[0].low, 0.15, 0.005);
    }
}

TEST(the_shortest_chunks_hold_a_line)
{
    for (const std::size_t length : { 16U, 17U, 100U }) {
        const Scene scene = Scene(length).line(0.21, 0);
        check_lines(scene, scene.complex64(), 1e-3, 1e-2);
    }
}

TEST(pure_tones_leave_nothing_behind)
{
    const Scene scene = Scene(size).line(0.1234567, 0).line(-0.25, -30).line(0, -10);
    check_lines(scene, scene.complex64(), 1e-4, 1e-3);
}

TEST(lines_at_the_edges_of_the_spectrum_wrap_round)
{
    const Scene scene = Scene(size)
                            .line(-0.5, 0)
                            .line(0.5 - 40.3 * bin, -3)
                            .line(-0.2 * bin, 0)
                            .noise(-20);
    check_lines(scene, scene.complex64(), 0.01, 0.03);
}

TEST(lines_three_bins_apart_are_told_apart)
{
    const Scene scene = Scene(size).line(0.1, 0).line(0.1 + 3 * bin, -3).noise(-20);
    check_lines(scene, scene.complex64(), 0.02, 0.06);
}

TEST(a_weak_line_is_found_80_db_under_a_strong_one)
{
    const Scene scene = Scene(size).line(0.1, 0).line(0.11, -80).noise(-90);
    check_lines(scene, scene.complex64(), 0.02, 0.06);
}

TEST(double_precision_reaches_past_float32)
{
    const Scene scene = Scene(size).line(0.1, 0).line(-0.3, -150).noise(-165);
    check_lines(scene, scene.complex128(), 0.02, 0.06, true);
    const SparseFFTResult single =
        TestedEngine(config_for(Algorithm::dense)).sparse_fft(scene.complex128());
    CHECK_COUNT(single.frequencies.size(), 1);
}

TEST(a_constant_is_not_doubled)
{
    for (const Algorithm algorithm : algorithms) {
        const SparseFFTResult result = TestedEngine(config_for(algorithm))
                                           .sparse_fft(std::vector<float>(size, -0.25F));
        CHECK(result.frequencies == std::vector<double>{ 0 });
        CHECK_NEAR(result.amplitudes[0].real(), -0.25, 1e-5);
        CHECK_NEAR(result.values[0].real(), -0.25 * size, 1);
    }
}

TEST(lines_beyond_sparsity_are_counted_and_make_no_band)
{
    const auto samples = Scene(size).lines(12, 0, 20).noise(0).complex64();
    for (const Algorithm algorithm : algorithms) {
        MultiGPUConfig config = config_for(algorithm);
        const SparseFFTResult all = TestedEngine(config).sparse_fft(samples);
        config.base_config.sparsity = 3;
        const SparseFFTResult few = TestedEngine(config).sparse_fft(samples);
        CHECK_COUNT(few.frequencies.size(), 3);
        CHECK_COUNT(few.estimated_sparsity, 12);
        CHECK_COUNT(few.bands.size(), 0);
        CHECK_NEAR(std::abs(few.amplitudes[2] / all.amplitudes[2]), 1, 0.02);
    }
}

TEST(lines_past_the_budget_stay_in_bands_and_none_is_invented)
{
    const Scene scene = Scene(size).lines(500, 0, 20).noise(0);
    MultiGPUConfig config = config_for(Algorithm::sublinear);
    config.base_config.sparsity = 10;
    const SparseFFTResult result = TestedEngine(config).sparse_fft(scene.complex64());
    CHECK(result.estimated_sparsity < 500 && !result.bands.empty());
    CHECK_COUNT(score(scene, result).invented, 0);
}

} // namespace
} // namespace gr::sparsefft::test
