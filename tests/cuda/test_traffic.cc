// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/planner.h"
#include "cuda/bench.h"
#include "engine/context.h"
#include "engine/storage_pool.h"
#include "support/streaming.h"

#include <gnuradio/sparsefft/engine/chunk_stream.h>

#include <algorithm>
#include <thread>

namespace gr::sparsefft::test {
namespace {

TEST(only_the_frames_go_up_and_only_the_results_come_down)
{
    constexpr std::size_t size = 1U << 22U;
    const Scene scene = Scene(size).lines(50, -10, 20).noise(0);
    const auto samples = scene.complex64();
    const Bench bench;
    MultiGPUConfig config = gpu_config();
    config.base_config = { 60, Algorithm::automatic, -10 };
    config.scheduler.max_streams = 1;
    MultiGPUSparseFFT engine(config);
    engine.sparse_fft(samples);

    stand_in::take_counts();
    const SparseFFTResult result = engine.sparse_fft(samples);
    const stand_in::Counts counts = stand_in::take_counts();
    std::cout << " [" << counts.bytes_up << " bytes up, " << counts.bytes_down
              << " down]";
    CHECK_COUNT(score(scene, result).missed + score(scene, result).invented, 0);
    CHECK(counts.bytes_up > 0 && counts.bytes_up <= size * sizeof(samples[0]) * 6 / 100);
    CHECK(counts.bytes_down > 0 && counts.bytes_down < (64U << 10U));
    // Nothing is made, and the host waits for nothing, on the way.
    CHECK_COUNT(counts.allocations + counts.fft_plans, 0);
    CHECK_COUNT(counts.pageable_copies + counts.stream_waits, 0);
}

TEST(a_streams_frames_go_up_from_where_they_were_gathered_if_that_can_be_pinned)
{
    constexpr std::size_t size = 1U << 16U;
    const auto samples = Scene(3 * size).line(0.1, 0).noise(0).complex64();
    for (const bool can_pin : { true, false }) {
        stand_in::Machine machine;
        machine.can_register_memory = can_pin;
        const Bench bench(machine);
        MultiGPUConfig config = gpu_config();
        config.gpu.memory.pool_size_mb = 0;
        MultiGPUSparseFFT engine(config);
        const auto expected = engine.sparse_fft_batch(samples, size);
        ChunkStream stream(engine, size, SampleType::complex64);
        const std::size_t pinned_bytes = stand_in::holdings().pinned_bytes;

        // The old plan's storage goes with it.
        stream.retarget(config.base_config);
        stand_in::take_counts();
        const auto reports = reports_of(stream, samples);
        const stand_in::Counts counts = stand_in::take_counts();
        CHECK(are_identical(reports.at(2).result, expected[2]));
        CHECK_COUNT(counts.registered_uploads, can_pin ? counts.uploads : 0);
        CHECK(counts.uploads > 0 && counts.pageable_copies == 0);
        CHECK_COUNT(stand_in::holdings().pinned_bytes, pinned_bytes);
        CHECK(bench.warnings().empty());
    }
}

TEST(under_auto_storage_is_pinned_once_a_gpu_has_joined)
{
    const Bench bench;
    const MultiGPUConfig config;
    Context context(config);
    const auto deployment =
        context.deploy(make_plan(config, 1U << 16U, SampleType::complex64));
    const auto pool = std::make_shared<StoragePool>(*deployment, context.device_set(), 1);
    Storage first = pool->take();
    Storage second = pool->take();
    pool->improve(first, *deployment);
    CHECK(!first.is_pinned && stand_in::take_counts().contexts.empty());

    deployment->join(0);
    for (int turn = 0; !first.is_pinned && turn < 60000; ++turn) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        pool->improve(first, *deployment);
    }
    pool->improve(second, *deployment);
    CHECK(first.is_pinned && !second.is_pinned);
    first = {};
    pool->improve(second, *deployment);
    CHECK(second.is_pinned);
}

TEST(a_readers_frames_are_gathered_into_pinned_memory)
{
    struct Constant : SampleReader {
        std::size_t size() const override { return 1U << 18U; }
        SampleType type() const override { return SampleType::complex64; }
        void read(std::size_t /*first*/, std::size_t count, void* out) override
        {
            std::fill_n(static_cast<std::complex<float>*>(out), count, 1);
        }
    } reader;
    const Bench bench;
    CHECK_NEAR(MultiGPUSparseFFT(gpu_config()).sparse_fft(reader).amplitudes.at(0).real(),
               1,
               1e-4);
    CHECK_COUNT(stand_in::take_counts().registered_uploads, 1);
}

TEST(a_second_plan_takes_its_memory_from_the_pool)
{
    const Bench bench;
    const auto samples = Scene(4096).line(0.1, 0).complex64();
    MultiGPUSparseFFT keeper(gpu_config());
    MultiGPUSparseFFT(gpu_config()).sparse_fft(samples);
    stand_in::take_counts();
    CHECK_COUNT(keeper.sparse_fft(samples).frequencies.size(), 1);
    CHECK_COUNT(stand_in::take_counts().allocations, 0);
}

TEST(a_stream_keeps_every_gpu_busy_and_its_order)
{
    constexpr std::size_t size = 1024;
    constexpr std::size_t chunks = 40;
    stand_in::Machine machine;
    machine.gpus = 3;
    const Bench bench(machine);
    MultiGPUSparseFFT engine(gpu_config());
    ChunkStream stream(engine, size, SampleType::complex64);
    Scene scene(chunks * size);
    for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
        scene.burst(0.01 * static_cast<double>(chunk), 0, chunk * size, size);
    }

    stand_in::take_counts();
    CHECK_COUNT(stream.feed(scene.noise(-30).complex64()), chunks * size);
    for (std::size_t chunk = 0; chunk < chunks; ++chunk, stream.pop()) {
        const ChunkReport* report = stream.front(std::chrono::seconds(100));
        CHECK_NEAR(
            report->result.frequencies.at(0), 0.01 * static_cast<double>(chunk), 1e-4);
    }
    CHECK_COUNT(stand_in::take_counts().busy_streams.size(), 3);
    CHECK_COUNT(engine.get_performance_stats().size(), 3);
}

} // namespace
} // namespace gr::sparsefft::test
