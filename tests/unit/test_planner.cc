// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/planner.h"
#include "algorithm/sampling.h"
#include "support/scene.h"
#include "support/testing.h"

#include <algorithm>
#include <cmath>

namespace gr::sparsefft::test {
namespace {

Plan plan_for(const SparseFFTConfig& targets, std::size_t size)
{
    MultiGPUConfig config;
    config.base_config = targets;
    return make_plan(config, size, SampleType::complex64);
}

TEST(auto_reads_more_as_the_weakest_line_falls)
{
    const auto at = [](double min_snr_db) {
        return plan_for({ 10, Algorithm::automatic, min_snr_db }, 1U << 22U);
    };
    CHECK(at(-10).algorithm == Algorithm::sublinear);
    CHECK(at(-10).gathered_samples() < (1U << 22U) / 40);
    for (int level_db = -10; level_db >= -44; --level_db) {
        CHECK(at(level_db).min_snr_db <= level_db);
        CHECK(at(level_db).gathered_samples() >= at(level_db + 1).gathered_samples());
    }
    CHECK(at(-100).min_snr_db > -100 && at(-100).min_snr_db <= at(-44).min_snr_db);
}

TEST(a_short_chunk_falls_to_the_next_algorithm_down)
{
    CHECK(plan_for({ 10, Algorithm::sublinear }, 8192).algorithm == Algorithm::pruned);
    CHECK(plan_for({ 10, Algorithm::sublinear }, 256).algorithm == Algorithm::dense);
    CHECK(plan_for({ 10, Algorithm::pruned }, 256).algorithm == Algorithm::dense);
    CHECK(plan_for({}, 4096).algorithm == Algorithm::dense);
}

TEST(the_last_decibels_cost_the_drift_only_with_a_lighter_window)
{
    const auto at = [](double dynamic_range_db) {
        return plan_for({ 10, Algorithm::automatic, -100, 0, 2048, dynamic_range_db },
                        1U << 16U);
    };
    CHECK(at(90).algorithm == Algorithm::pruned);
    CHECK(at(60).algorithm == Algorithm::dense);
    CHECK(at(60).min_snr_db < at(90).min_snr_db - 1);
    CHECK(at(45).min_snr_db < at(60).min_snr_db);
}

TEST(frames_grow_with_sparsity)
{
    CHECK(plan_for({ 1000 }, 1U << 22U).frame_size >
          4 * plan_for({ 10 }, 1U << 22U).frame_size);
}

TEST(every_span_of_min_burst_holds_a_whole_frame)
{
    std::mt19937_64 random(5);
    for (std::size_t trial = 0; trial < 300; ++trial) {
        const auto size = static_cast<std::size_t>(
            std::exp2(4 + static_cast<double>(random() % 1800) / 100));
        const auto min_burst = static_cast<std::int64_t>(size >> random() % 10);
        const Plan plan = plan_for({ 10, algorithms[trial % 3], -20, min_burst }, size);
        const std::uint64_t pattern = random();

        // A burst that starts just after one frame does has to hold the next.
        std::size_t burst_start = 0;
        for (std::size_t frame = 0; frame < plan.frame_count; ++frame) {
            const std::size_t start = frame_start(plan, pattern, frame);
            CHECK(start >= burst_start && start + plan.frame_size <= size);
            CHECK(start + plan.frame_size <= burst_start + plan.min_burst);
            burst_start = start + 1;
        }
        CHECK(burst_start + plan.min_burst > size);
    }
}

TEST(samples_read_counts_shared_samples_once)
{
    const Plan plan = plan_for({ 10, Algorithm::sublinear }, 1U << 15U);
    std::vector<bool> is_read(plan.fft_size);
    for (std::size_t frame = 0; frame < plan.frame_count; ++frame) {
        const auto start = static_cast<std::ptrdiff_t>(frame_start(plan, 9, frame));
        std::fill_n(is_read.begin() + start, plan.frame_size, true);
    }
    CHECK_COUNT(distinct_samples(plan, 9),
                std::count(is_read.begin(), is_read.end(), true));
    CHECK(distinct_samples(plan, 9) < plan.gathered_samples());
}

} // namespace
} // namespace gr::sparsefft::test
