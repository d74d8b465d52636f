// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/planner.h"
#include "cuda/bench.h"
#include "engine/device_pool.h"
#include "engine/self_test.h"
#include "schedule/scheduler.h"
#include "support/streaming.h"

#include <thread>

// `backend=auto` on real threads. tests/schedule/test_merit.cc has its policy.
namespace gr::sparsefft::test {
namespace {

constexpr std::size_t size = 1U << 10U;
constexpr std::size_t chunks = 16;
const auto rows = Scene(chunks * size).line(0.1, 0).noise(-20).complex64();

std::size_t selected_of(Backend kind, const MultiGPUConfig& config)
{
    const auto devices = MultiGPUSparseFFT(config).get_selected_devices();
    return static_cast<std::size_t>(
        std::count_if(devices.begin(), devices.end(), [&](const GPUDeviceInfo& device) {
            return device.backend == kind;
        }));
}

TEST(a_seed_or_an_option_that_names_devices_or_shares_keeps_auto_to_the_gpus)
{
    const Bench bench(with_gpus(2));
    std::vector<MultiGPUConfig> configs(8);
    configs[0].gpu.random_seed = 0;
    configs[1].device_ids = { 1, 0 };
    configs[2].max_devices = 3;
    configs[3].distribution = Distribution::equal;
    configs[4].distribution = Distribution::memory_based;
    configs[5].distribution = Distribution::adaptive;
    configs[6].distribution = Distribution::manual;
    configs[6].manual_ratios = { 3, 1 };
    configs[7].enable_load_balancing = false;
    for (const MultiGPUConfig& config : configs) {
        CHECK(selected_of(Backend::cuda, config) == 2 &&
              selected_of(Backend::cpu, config) == 0);
    }

    const std::size_t cores = selected_of(Backend::cpu, {});
    CHECK(cores > 0 && selected_of(Backend::cuda, {}) == 2);
    configs[6].manual_ratios.assign(2 + cores, 1);
    CHECK_COUNT(selected_of(Backend::cpu, configs[6]), cores);
}

TEST(the_cores_start_without_waiting_for_a_gpu)
{
    const Bench bench;
    MultiGPUSparseFFT engine;
    engine.initialize();
    ChunkStream(engine, size, SampleType::complex64).stats();
    CHECK_NEAR(engine.sparse_fft(rows).frequencies.at(0), 0.1, 1e-5);
    CHECK(stand_in::take_counts().contexts.empty());
}

void stream_rows(ChunkStream& stream)
{
    const std::uint64_t first = stream.position();
    const auto reports = reports_of(stream, rows);
    CHECK_COUNT(reports.size(), chunks);
    for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
        CHECK_COUNT(reports[chunk].start, first + chunk * size);
        CHECK_NEAR(reports[chunk].result.frequencies.at(0), 0.1, 1e-4);
    }
}

TEST(a_gpu_is_tried_beside_a_stream_and_its_faults_cost_no_chunk)
{
    stand_in::Machine machine = with_gpus(2);
    machine.faulty_gpu = 1;
    const Bench bench(machine);
    const MultiGPUSparseFFT engine;
    ChunkStream stream(engine, size, SampleType::complex64);
    while (engine.get_performance_stats().count(0) == 0) {
        stream_rows(stream);
    }
    stand_in::crash_all_gpus();
    while (stream.stats().devices[0].is_available ||
           stream.stats().devices[1].is_available) {
        stream_rows(stream);
    }
    stream_rows(stream);
    CHECK(bench.count() == 2 && stream.stats().devices[1].busy_seconds == 0);
    CHECK_COUNT(selected_of(Backend::cuda, {}), 0);
}

// The stand-in is far slower than a real core.
class SlowCore : public Device
{
public:
    explicit SlowCore(std::shared_ptr<Device> core)
        : Device(core->identity(), core->traits()), d_core(std::move(core))
    {
    }

    std::shared_ptr<Workspace> prepare(const Plan& plan,
                                       const MultiGPUConfig& config) override
    {
        return d_core->prepare(plan, config);
    }
    void submit(Batch& batch) override { d_core->submit(batch); }
    bool is_idle() const override { return d_core->is_idle(); }
    bool try_run_here(Batch& batch) override
    {
        std::this_thread::sleep_for(delay);
        return d_core->try_run_here(batch);
    }

    std::chrono::milliseconds delay{ 0 };

private:
    std::size_t free_bytes() const override { return 0; }

    std::shared_ptr<Device> d_core;
};

TEST(a_gpu_that_proves_faster_takes_the_work_until_it_crashes)
{
    const Bench bench;
    const auto pool = DevicePool::instance();
    const auto core = std::make_shared<SlowCore>(pool->all().back());
    const auto device_set =
        std::make_shared<DeviceSet>(MultiGPUConfig(),
                                    Devices{ pool->all().front(), core },
                                    Devices{},
                                    std::make_shared<PerformanceHistory>(),
                                    self_test);
    Job job;
    job.deployment = std::make_shared<Deployment>(
        make_plan({}, size, SampleType::complex64), device_set);
    job.is_alone = true;
    job.task->samples = rows.data();
    Scheduler scheduler(device_set);
    const auto run = [&] {
        job.task->report = {};
        scheduler.run(&job, 1);
        CHECK_NEAR(job.task->report.result.frequencies.at(0), 0.1, 1e-4);
    };
    // However slow this machine is, the core ends up slower.
    while (scheduler.stats().devices[0].chunks < 3) {
        core->delay += std::chrono::milliseconds(10);
        run();
    }
    core->delay = {};
    stand_in::crash_all_gpus();
    while (scheduler.stats().devices[0].is_available) {
        run();
    }
    CHECK(bench.count() == 1 && holds(bench.warnings(), "the CPU takes over"));
}

} // namespace
} // namespace gr::sparsefft::test
