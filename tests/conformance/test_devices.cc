// SPDX-License-Identifier: GPL-3.0-or-later
#include "support/scene.h"
#include "support/streaming.h"
#include "support/testing.h"

#include <numeric>

// Several devices give what one gives, bit for bit.
namespace gr::sparsefft::test {
namespace {

// Those of the first one's model.
std::vector<std::int64_t> like_devices()
{
    const auto devices =
        MultiGPUSparseFFT(config_for(Algorithm::automatic)).get_selected_devices();
    std::vector<std::int64_t> ids;
    for (const GPUDeviceInfo& device : devices) {
        if (device.backend == Backend::cpu ||
            device.device_name == devices[0].device_name) {
            ids.push_back(device.device_id);
        }
    }
    return ids;
}

MultiGPUConfig on_one(MultiGPUConfig config)
{
    config.device_ids = { like_devices().front() };
    return config;
}

MultiGPUConfig on_all(MultiGPUConfig config, Distribution distribution)
{
    config.device_ids = like_devices();
    config.distribution = distribution;
    if (distribution == Distribution::manual) {
        config.manual_ratios.resize(config.device_ids.size());
        std::iota(config.manual_ratios.begin(), config.manual_ratios.end(), 2);
    }
    return config;
}

void check_split(const MultiGPUConfig& config, SampleView samples)
{
    MultiGPUSparseFFT one(on_one(config));
    MultiGPUSparseFFT all(on_all(config, Distribution::manual));
    for (int chunk = 0; chunk < 2; ++chunk) {
        const SparseFFTResult result = all.sparse_fft(samples);
        CHECK(!result.frequencies.empty() &&
              are_identical(result, one.sparse_fft(samples)));
    }
    CHECK(all.get_performance_stats().size() >=
          std::min<std::size_t>(2, like_devices().size()));
}

TEST(a_split_signal_gives_the_same_bits)
{
    constexpr std::size_t size = 1U << 15U;
    const Scene scene =
        Scene(size).lines(6, 0, 20).line(1e-4, 0).band(0.3, 0.32, 10).noise(-5);
    for (const Algorithm algorithm : algorithms) {
        MultiGPUConfig config = config_for(algorithm);
        check_split(config, scene.complex64());
        config.gpu.enable_double_precision = true;
        check_split(config, scene.float32());
    }
}

TEST(so_does_one_with_bursts_or_with_lines_that_raise_the_floor)
{
    constexpr std::size_t size = 1U << 15U;
    MultiGPUConfig config = config_for(Algorithm::pruned);
    config.base_config.min_burst = 1000;
    check_split(
        config,
        Scene(size).line(0.1, 0).burst(-0.2, 10, 5000, 1000).noise(0).complex64());

    check_split(config_for(Algorithm::sublinear),
                Scene(size).comb_that_hides_lines().noise(0).complex64());
}

TEST(so_does_one_with_a_step_of_noise_and_a_drift)
{
    constexpr std::size_t size = 1U << 15U;
    const Scene scene = Scene(size)
                            .noise(0)
                            .modulate([](double time) { return time < 0.4 ? 1 : 3; })
                            .lines(8, 10, 20)
                            .chirp(0.13, 10, 90)
                            .burst(-0.13, 20, 9000, 9000);
    check_split(config_for(Algorithm::sublinear), scene.complex64());
}

TEST(a_split_signal_without_lines_or_with_nan_ends_as_a_whole_one_does)
{
    auto samples = Scene(1U << 14U).noise(0).complex64();
    MultiGPUSparseFFT engine(on_all(config_for(Algorithm::pruned), Distribution::manual));
    CHECK(are_identical(
        engine.sparse_fft(samples),
        MultiGPUSparseFFT(on_one(config_for(Algorithm::pruned))).sparse_fft(samples)));
    samples[9000] = std::nanf("");
    CHECK(is_refused("NaN", [&] { engine.sparse_fft(samples); }));
}

TEST(a_signal_under_min_signal_size_is_not_split)
{
    const auto samples = Scene(1U << 14U).lines(4, 0, 0).noise(0).complex64();
    MultiGPUConfig config = on_all(config_for(Algorithm::pruned), Distribution::manual);
    config.min_signal_size = static_cast<std::int64_t>(samples.size()) + 1;
    MultiGPUSparseFFT engine(config);
    engine.sparse_fft(samples);
    const PerformanceStats stats = engine.get_performance_stats();
    CHECK(stats.size() == 1 &&
          stats.at(static_cast<int>(config.device_ids.back())).size() == 1);
}

TEST(batches_and_streams_give_the_same_bits_under_every_distribution)
{
    constexpr std::size_t size = 1U << 10U;
    const std::size_t chunks = 4 * like_devices().size() + 8;
    const auto samples = Scene(chunks * size).lines(3, 0, 10).noise(-10).complex64();
    const MultiGPUConfig usual = config_for(Algorithm::automatic);
    const auto expected =
        MultiGPUSparseFFT(on_one(usual)).sparse_fft_batch(samples, size);
    for (int index = 0; index <= static_cast<int>(Distribution::adaptive); ++index) {
        MultiGPUConfig config = on_all(usual, static_cast<Distribution>(index));
        config.scheduler.strategy = static_cast<Strategy>(index % 2);
        config.enable_load_balancing = index > 1;
        MultiGPUSparseFFT engine(config);
        const auto results = engine.sparse_fft_batch(samples, size);
        ChunkStream stream(engine, size, SampleType::complex64);
        const auto reports = reports_of(stream, samples);
        CHECK_COUNT(reports.size(), chunks);
        for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
            CHECK(are_identical(results[chunk], expected[chunk]));
            CHECK(are_identical(reports[chunk].result, expected[chunk]));
        }
        CHECK(index > 0 ||
              engine.get_performance_stats().size() == config.device_ids.size());
    }
}

} // namespace
} // namespace gr::sparsefft::test
