// SPDX-License-Identifier: GPL-3.0-or-later
#include "cuda/bench.h"
#include "engine/gpu_plugin.h"

#include <string>

namespace gr::sparsefft::test {
namespace {

constexpr std::size_t size = 1U << 15U;

std::vector<std::complex<float>> plain()
{
    return Scene(size).line(0.1, 0).noise(0).complex64();
}

MultiGPUConfig one_stream(std::int64_t batch_size)
{
    MultiGPUConfig config = gpu_config();
    config.base_config.algorithm = Algorithm::sublinear;
    config.base_config.sparsity = 64;
    config.scheduler.max_streams = 1;
    config.fft.batch_size = batch_size;
    return config;
}

TEST(a_batch_takes_one_launch_and_another_if_lines_raise_the_floor)
{
    const Bench bench;
    const Scene crowded = Scene(size).comb_that_hides_lines().noise(0);
    const std::vector<std::vector<std::complex<float>>> rows{ plain(),
                                                              crowded.complex64(),
                                                              plain() };
    std::vector<std::complex<float>> mixed;
    for (const auto& row : rows) {
        mixed.insert(mixed.end(), row.begin(), row.end());
    }
    MultiGPUSparseFFT engine(one_stream(3));
    MultiGPUSparseFFT single(one_stream(1));
    engine.sparse_fft(rows[0]);
    single.sparse_fft(rows[0]);

    stand_in::take_counts();
    const auto results = engine.sparse_fft_batch(mixed, size);
    const stand_in::Counts counts = stand_in::take_counts();
    CHECK_COUNT(counts.launches, 2);
    // The graphs of a full batch were made with the plan.
    CHECK_COUNT(counts.captures, 0);
    CHECK_COUNT(score(crowded, results[1]).missed + score(crowded, results[1]).invented,
                0);
    for (std::size_t row = 0; row < rows.size(); ++row) {
        CHECK(are_identical(results[row], single.sparse_fft(rows[row])));
        const stand_in::Counts alone = stand_in::take_counts();
        CHECK_COUNT(alone.launches, row == 1 ? 2 : 1);
        CHECK(row == 1 || alone.kernels <= 16);
    }
}

TEST(a_graph_is_captured_once_and_an_interrupted_capture_costs_no_batch)
{
    const Bench bench;
    const auto rows = Scene(2 * size).line(0.1, 0).noise(0).complex64();
    MultiGPUSparseFFT engine(one_stream(3));
    engine.sparse_fft(plain());
    stand_in::interrupt_capture();
    for (int round = 0; round < 3; ++round) {
        stand_in::take_counts();
        CHECK_NEAR(engine.sparse_fft_batch(rows, size)[1].frequencies.at(0), 0.1, 1e-5);
        const stand_in::Counts counts = stand_in::take_counts();
        CHECK_COUNT(counts.captures, round < 2 ? 1 : 0);
        CHECK((counts.launches == 1) == (round > 0));
    }
    CHECK(bench.count() == 1 && holds(bench.warnings(), "interrupted"));
    CHECK(engine.get_devices()[0].is_available);
}

TEST(the_stage_timer_hears_once_of_each_stage_and_changes_no_result)
{
    const Bench bench;
    const auto samples = Scene(size).comb_that_hides_lines().noise(0).complex64();
    MultiGPUSparseFFT usual(one_stream(1));
    const SparseFFTResult expected = usual.sparse_fft(samples);
    std::string stages;
    double total_seconds = 0;
    gpu_search().stage_timer = [&](std::string_view stage, double seconds) {
        stages += std::string(stage) + " ";
        total_seconds += seconds;
    };
    const SparseFFTResult timed = MultiGPUSparseFFT(one_stream(1)).sparse_fft(samples);
    gpu_search() = {};
    CHECK(are_identical(timed, expected));
    CHECK(stages ==
          "gather upload window FFT floor detection fit bands report download ");
    CHECK(total_seconds > 0);
}

} // namespace
} // namespace gr::sparsefft::test
