// SPDX-License-Identifier: GPL-3.0-or-later
#include "cuda/bench.h"
#include "engine/device_pool.h"

#include <gnuradio/sparsefft/engine/chunk_stream.h>

#include <chrono>
#include <thread>

namespace gr::sparsefft::test {
namespace {

const auto samples = Scene(256).line(0.1, 0).noise(-30).complex64();

std::vector<int> ids_of(const std::vector<GPUDeviceInfo>& devices)
{
    std::vector<int> ids;
    ids.reserve(devices.size());
    for (const GPUDeviceInfo& device : devices) {
        ids.push_back(device.device_id);
    }
    return ids;
}

TEST(gpus_are_described_as_the_driver_says_and_auto_takes_them_with_the_cores)
{
    stand_in::Machine machine;
    machine.gpus = 2;
    const Bench bench(machine);
    const MultiGPUSparseFFT engine;
    const GPUDeviceInfo gpu = engine.get_devices().at(1);
    CHECK(gpu.backend == Backend::cuda && gpu.device_name == "Stand-in" &&
          gpu.is_available);
    CHECK(gpu.compute_capability == std::pair(8, 1) && gpu.compute_units == 20);
    CHECK(gpu.memory_total == machine.memory_bytes &&
          gpu.memory_free == gpu.memory_total);
    CHECK(ids_of(engine.get_selected_devices()) == ids_of(engine.get_devices()));
    CHECK(engine.get_gpu_problems().empty() && bench.warnings().empty());
}

TEST(the_cpu_back_end_never_calls_cuda)
{
    const Bench bench;
    MultiGPUConfig config;
    config.gpu.backend = Backend::cpu;
    CHECK_COUNT(MultiGPUSparseFFT(config).sparse_fft(samples).frequencies.size(), 1);
    CHECK_COUNT(stand_in::take_counts().calls, 0);
}

TEST(without_a_driver_auto_takes_the_cpu_and_cuda_says_why)
{
    stand_in::Machine machine;
    machine.gpus = 0;
    const Bench bench(machine);
    CHECK(MultiGPUSparseFFT().get_selected_devices().at(0).backend == Backend::cpu);
    CHECK(is_refused<std::runtime_error>(
        "no driver", [] { MultiGPUSparseFFT(gpu_config()).initialize(); }));
    CHECK(bench.warnings().empty());
}

TEST(a_gpu_that_answers_wrongly_or_is_too_old_is_left_out)
{
    stand_in::Machine machine;
    machine.gpus = 3;
    machine.faulty_gpu = 0;
    machine.old_gpu = 2;
    const Bench bench(machine);
    MultiGPUSparseFFT engine(gpu_config());
    CHECK(ids_of(engine.get_selected_devices()) == std::vector{ 1 });
    CHECK(!engine.get_devices().at(0).is_available);
    CHECK(holds(bench.warnings(), "GPU 0 is left out") &&
          holds(bench.warnings(), "wrongly"));
    CHECK(holds(engine.get_gpu_problems().at(0), "compute capability 6.1"));
    CHECK_NEAR(engine.sparse_fft(samples).frequencies.at(0), 0.1, 1e-4);
}

TEST(no_context_is_made_on_a_gpu_that_is_left_out)
{
    const auto contexts_under = [](auto choose) {
        stand_in::Machine machine = with_gpus(3);
        machine.faulty_gpu = 0;
        const Bench bench(machine);
        MultiGPUConfig config;
        config.distribution = Distribution::memory_based;
        choose(config);
        {
            MultiGPUSparseFFT engine(config);
            engine.sparse_fft(samples);
            CHECK_COUNT(engine.get_selected_devices().size(), 1);
        }
        // This one's worker has buffers to free, and has never run a batch.
        ChunkStream(MultiGPUSparseFFT(config), 256, SampleType::complex64).stats();
        config.device_ids = { 7 };
        CHECK(is_refused("unknown", [&] { MultiGPUSparseFFT(config).initialize(); }));
        return stand_in::take_counts().contexts;
    };
    CHECK(contexts_under([](auto& config) { config.device_ids = { 1 }; }) ==
          std::set{ 1 });
    CHECK(contexts_under([](auto& config) {
              config.device_ids = { 2, 1 };
              config.max_devices = 1;
          }) == std::set{ 2 });
    CHECK(contexts_under([](auto& config) {
              config.device_ids = { first_cpu_device_id };
          }).empty());
    // GPU 0 fails its test, and the next takes its place.
    CHECK(contexts_under([](auto& config) { config.max_devices = 1; }) ==
          std::set{ 0, 1 });
}

TEST(a_question_about_all_gpus_tests_each_once_in_a_process)
{
    stand_in::Machine machine = with_gpus(2);
    machine.faulty_gpu = 1;
    const Bench bench(machine);
    CHECK(holds(MultiGPUSparseFFT().get_gpu_problems().at(0), "GPU 1 is left out"));
    CHECK(stand_in::take_counts().contexts == std::set{ 0, 1 });
    MultiGPUSparseFFT(gpu_config()).initialize();
    CHECK(stand_in::take_counts().contexts.empty());
}

// They are freed on a thread of their own, which a busy machine leaves behind.
std::size_t holdings_after_release()
{
    using namespace std::chrono_literals;
    for (auto waited = 0ms;; waited += 1ms) {
        const stand_in::Holdings left = stand_in::holdings();
        const std::size_t total = left.gpu_bytes + left.pinned_bytes + left.handles;
        if (total == 0 || waited > 10s) {
            return total;
        }
        std::this_thread::sleep_for(1ms);
    }
}

// Fails each call in turn of whatever `life` does, until it has no more to fail.
template <class Life>
void check_every_failure_is_noticed(const Bench& bench, Life life)
{
    const auto pool = DevicePool::instance();
    const auto health = pool->select(gpu_config()).front()->health();
    for (std::size_t doomed = 1;; ++doomed) {
        const std::size_t warned = bench.warnings().size();
        stand_in::take_counts();
        stand_in::fail_call(doomed);
        const bool has_thrown = is_refused<std::runtime_error>("", life);
        stand_in::fail_call(0);
        const bool was_noticed = has_thrown || bench.warnings().size() > warned;
        if (stand_in::take_counts().calls < doomed) {
            CHECK(!was_noticed && doomed > 5);
            return;
        }
        CHECK(was_noticed);
        CHECK_COUNT(holdings_after_release(), 0);
        health->restore();
    }
}

TEST(no_call_fails_unnoticed_or_leaks)
{
    const Bench bench;
    MultiGPUConfig config = gpu_config();
    config.scheduler.max_streams = 2;
    config.fft.batch_size = 1;
    config.gpu.memory.pool_size_mb = 0;
    for (const bool is_unified : { false, true }) {
        config.gpu.memory.use_unified_memory = is_unified;
        check_every_failure_is_noticed(bench, [&] {
            CHECK_COUNT(MultiGPUSparseFFT(config).sparse_fft(samples).frequencies.size(),
                        1);
        });
    }
}

TEST(a_failure_while_finding_gpus_is_a_problem_and_not_an_error)
{
    for (std::size_t doomed = 1; doomed <= 60; ++doomed) {
        const Bench bench;
        stand_in::fail_call(doomed);
        const MultiGPUSparseFFT engine;
        CHECK(!engine.get_gpu_problems().empty() || !bench.warnings().empty());
        CHECK(!engine.get_selected_devices().empty());
    }
}

} // namespace
} // namespace gr::sparsefft::test
