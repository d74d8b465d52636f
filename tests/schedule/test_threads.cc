// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/planner.h"
#include "cpu/cpu_device.h"
#include "engine/splitter.h"
#include "support/scene.h"
#include "support/streaming.h"
#include "support/testing.h"
#include "support/warnings.h"

#include <future>
#include <thread>

// Real threads and real cores. scripts/sanitize also runs these under ThreadSanitizer.
namespace gr::sparsefft::test {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t size = 1U << 15U;

// A real core that sits on its batches until the test lets go.
class StuckCore : public Device
{
public:
    StuckCore() : Device(identity_of_extra_core(), core_traits()) {}

    std::shared_ptr<Workspace> prepare(const Plan& plan,
                                       const MultiGPUConfig& config) override
    {
        return d_core->prepare(plan, config);
    }
    void submit(Batch& batch) override
    {
        batch.has_started = true;
        d_batch = &batch;
    }
    bool is_idle() const override { return d_batch == nullptr; }

    // It does the work, as a core that was in the middle of it would.
    void let_go()
    {
        Batch& batch = *d_batch.exchange(nullptr);
        batch.is_withdrawn = false;
        while (!d_core->try_run_here(batch)) {
        }
    }

private:
    static GPUDeviceInfo identity_of_extra_core()
    {
        GPUDeviceInfo info;
        info.device_id = 2 * first_cpu_device_id;
        return info;
    }
    std::size_t free_bytes() const override { return 0; }

    std::shared_ptr<Device> d_core = cpu::make_devices().front();
    std::atomic<Batch*> d_batch{ nullptr };
};

struct Bench : Warnings {
    Bench()
    {
        MultiGPUConfig config = config_for(Algorithm::sublinear);
        config.device_timeout_ms = 20;
        device_set = std::make_shared<DeviceSet>(
            config, Devices{ stuck, cpu::make_devices().front() });
        job.deployment = std::make_shared<Deployment>(
            make_plan(config, size, SampleType::complex64), device_set);
        job.task->samples = samples.data();
        job.task->loan = loan;
    }

    bool is_answered() const
    {
        const auto& found = job.task->report.result.frequencies;
        return !job.error && found.size() == 1 && std::abs(found[0] - 0.1) < 1e-6;
    }

    std::vector<std::complex<float>> samples =
        Scene(size).line(0.1, 0).noise(-10).complex64();
    std::shared_ptr<StuckCore> stuck = std::make_shared<StuckCore>();
    std::shared_ptr<Loan> loan = std::make_shared<Loan>();
    std::shared_ptr<DeviceSet> device_set;
    Job job;
};

TEST(the_watchdog_moves_a_late_task_and_its_device_cannot_read_samples_that_are_gone)
{
    Bench bench;
    std::promise<void> ready;
    Scheduler scheduler(bench.device_set, [&] { ready.set_value(); });
    scheduler.submit(bench.job);
    scheduler.flush();
    ready.get_future().wait();
    scheduler.pop();
    CHECK(bench.is_answered() && !bench.stuck->info().is_available && bench.count() == 1);

    bench.loan->recall();
    std::vector<std::complex<float>>().swap(bench.samples);
    bench.stuck->let_go();
    CHECK(bench.is_answered() && bench.stuck->info().is_available);
    CHECK_COUNT(scheduler.stats().devices[0].chunks, 0);
}

TEST(a_split_chunk_whose_device_hangs_is_given_up_and_then_runs_whole)
{
    Bench bench;
    Scheduler scheduler(bench.device_set);
    Splitter splitter(2);
    CHECK(!splitter.run(scheduler, bench.job));
    std::thread late([&] { bench.stuck->let_go(); });
    const Devices sound{ bench.device_set->selected().back() };
    const auto device_set =
        std::make_shared<DeviceSet>(bench.device_set->config(), sound);
    bench.job.deployment =
        std::make_shared<Deployment>(bench.job.deployment->plan, device_set);
    Scheduler(device_set).run(&bench.job, 1);
    late.join();
    CHECK(bench.is_answered());
}

TEST(a_scheduler_ends_without_the_batch_that_a_device_keeps)
{
    std::shared_ptr<StuckCore> stuck;
    std::weak_ptr<DeviceSet> device_set;
    const Warnings said;
    {
        Bench bench;
        stuck = bench.stuck;
        device_set = bench.device_set;
        Scheduler scheduler(bench.device_set);
        scheduler.submit(bench.job);
        scheduler.flush();
        bench.loan->recall();
    }
    CHECK(!device_set.expired());
    stuck->let_go();
    while (!device_set.expired()) {
        std::this_thread::sleep_for(1ms);
    }
}

TEST(engines_on_several_threads_share_the_cores_and_get_the_same_results)
{
    const auto samples = Scene(24 * size).lines(5, 0, 10).noise(0).complex64();
    MultiGPUConfig config = config_for(Algorithm::sublinear);
    const auto expected = MultiGPUSparseFFT(config).sparse_fft_batch(samples, size);
    // Every stall of this machine now counts as a fault.
    config.device_timeout_ms = 1;
    config.distribution = Distribution::adaptive;
    const Warnings said;

    const auto streamed = [&](Strategy strategy) {
        MultiGPUConfig its = config;
        its.scheduler.strategy = strategy;
        MultiGPUSparseFFT engine(its);
        ChunkStream stream(engine, size, SampleType::complex64);
        auto meddling = std::async(std::launch::async, [&] {
            for (int round = 0; round < 20; ++round) {
                stream.retarget(its.base_config);
                stream.stats();
                engine.reset_performance_history();
            }
        });
        std::vector<SparseFFTResult> results;
        for (const ChunkReport& report : reports_of(stream, samples)) {
            results.push_back(report.result);
        }
        meddling.get();
        return results;
    };
    const auto split = [&] {
        MultiGPUConfig its = config;
        its.distribution = Distribution::manual;
        its.manual_ratios.assign(MultiGPUSparseFFT(config).get_selected_devices().size(),
                                 1);
        MultiGPUSparseFFT engine(its);
        std::vector<SparseFFTResult> results;
        for (std::size_t first = 0; first < samples.size(); first += size) {
            results.push_back(engine.sparse_fft({ &samples[first], size }));
        }
        return results;
    };
    for (int round = 0; round < 5; ++round) {
        std::array runs{ std::async(std::launch::async, streamed, Strategy::interleave),
                         std::async(std::launch::async, streamed, Strategy::sequential),
                         std::async(std::launch::async, split),
                         std::async(std::launch::async, [&] {
                             return MultiGPUSparseFFT(config).sparse_fft_batch(samples,
                                                                               size);
                         }) };
        for (auto& run : runs) {
            const std::vector<SparseFFTResult> results = run.get();
            CHECK(std::equal(results.begin(),
                             results.end(),
                             expected.begin(),
                             expected.end(),
                             are_identical));
        }
    }
}

TEST(an_engine_goes_on_after_a_batch_that_was_refused_half_way)
{
    auto samples = Scene(40 * size).line(0.1, 0).noise(0).complex64();
    MultiGPUSparseFFT engine(config_for(Algorithm::dense));
    for (int round = 0; round < 5; ++round) {
        auto spoilt = samples;
        spoilt[3 * size] = std::nanf("");
        CHECK(is_refused("row 3", [&] { engine.sparse_fft_batch(spoilt, size); }));
    }
    for (const SparseFFTResult& result : engine.sparse_fft_batch(samples, size)) {
        CHECK_NEAR(result.frequencies.at(0), 0.1, 1e-5);
    }
}

} // namespace
} // namespace gr::sparsefft::test
