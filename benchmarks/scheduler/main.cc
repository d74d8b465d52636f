// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/planner.h"
#include "schedule/scheduler.h"
#include "support/simulation.h"
#include "support/speed_sweep.h"

#include <algorithm>
#include <cstdio>

#include <thread>

// The scheduler apart from any transform: what it costs, and how well it shares.
namespace gr::sparsefft {
namespace {

constexpr double overhead_target_us = 5;
constexpr double efficiency_target = 0.95;
constexpr double auto_target = 1.05;

// Gives each batch straight back, from the thread that calls give_back().
class IdleDevice : public Device
{
public:
    explicit IdleDevice(GPUDeviceInfo info) : Device(std::move(info), core_traits()) {}

    std::shared_ptr<Workspace> prepare(const Plan& /*plan*/,
                                       const MultiGPUConfig& config) override
    {
        auto workspace = std::make_shared<Workspace>();
        workspace->batch_chunks = static_cast<std::size_t>(config.fft.batch_size);
        return workspace;
    }
    void submit(Batch& batch) override { d_batch = &batch; }
    bool is_idle() const override { return d_batch == nullptr; }

    void give_back()
    {
        if (!is_idle()) {
            d_batch.exchange(nullptr)->finished();
        }
    }

private:
    std::size_t free_bytes() const override { return 0; }

    std::atomic<Batch*> d_batch{ nullptr };
};

// Wall time for each chunk, with a second thread for the devices.
double overhead_us(int device_count, std::int64_t batch_size)
{
    constexpr std::size_t chunks = 300000;
    MultiGPUConfig config;
    config.distribution = Distribution::adaptive;
    config.fft.batch_size = batch_size;
    std::vector<std::shared_ptr<IdleDevice>> devices;
    for (GPUDeviceInfo info; info.device_id < device_count; ++info.device_id) {
        devices.push_back(std::make_shared<IdleDevice>(info));
    }
    const auto device_set =
        std::make_shared<DeviceSet>(config, Devices(devices.begin(), devices.end()));
    const auto deployment = std::make_shared<Deployment>(
        make_plan(config, 4096, SampleType::complex64), device_set);
    std::vector<Job> jobs(deployment->chunks_in_flight());
    Scheduler scheduler(device_set);
    std::atomic<bool> is_over{ false };
    std::thread worker([&] {
        while (!is_over) {
            for (const auto& device : devices) {
                device->give_back();
            }
        }
    });

    const Clock::time_point start = Clock::now();
    for (std::size_t submitted = 0; submitted < chunks || scheduler.in_flight() > 0;) {
        for (; submitted < chunks && scheduler.in_flight() < jobs.size(); ++submitted) {
            Job& job = jobs[submitted % jobs.size()];
            job.deployment = deployment;
            scheduler.submit(job);
        }
        scheduler.flush();
        scheduler.wait_for(scheduler.oldest());
        while (scheduler.front({}) != nullptr) {
            scheduler.pop();
        }
    }
    const double seconds = seconds_since(start);
    is_over = true;
    worker.join();
    return 1e6 * seconds / chunks;
}

bool report_overhead()
{
    bool is_met = true;
    std::printf("Microseconds a chunk, on devices that do nothing.\n\n"
                "| devices | batch_size 1 | batch_size 8 |\n|---|---|---|\n");
    for (const int devices : { 1, 2, 16 }) {
        const double alone = overhead_us(devices, 1);
        const double batched = overhead_us(devices, 8);
        std::printf("| %d | %.2f | %.2f |\n", devices, alone, batched);
        is_met &= std::max(alone, batched) < overhead_target_us;
    }
    return is_met;
}

// The worst over the kinds of device, and over which of them slows.
test::Efficiency worst_efficiency(const MultiGPUConfig& config)
{
    test::Efficiency worst{ 1, 1 };
    for (const Backend backend : { Backend::cuda, Backend::cpu }) {
        for (std::size_t slowing = 0; slowing < 8; ++slowing) {
            const test::Efficiency next =
                test::simulate_unequal_devices(config, backend, slowing);
            worst = { std::min(worst.before, next.before),
                      std::min(worst.after, next.after) };
        }
    }
    return worst;
}

bool report_simulation()
{
    bool is_met = true;
    std::printf("\nSimulated throughput over the ideal, for 8 devices whose speeds "
                "differ fourfold.\n\n"
                "| distribution | load balancing | from the start | after one halves its "
                "speed |\n"
                "|---|---|---|---|\n");
    for (const Distribution distribution :
         { Distribution::equal, Distribution::adaptive }) {
        for (const bool balances : { false, true }) {
            MultiGPUConfig config;
            config.distribution = distribution;
            config.enable_load_balancing = balances;
            const test::Efficiency worst = worst_efficiency(config);
            std::printf("| `%s` | %s | %.1f%% | %.1f%% |\n",
                        std::string(to_string(distribution)).c_str(),
                        balances ? "on" : "off",
                        100 * worst.before,
                        100 * worst.after);
            is_met &= distribution != Distribution::adaptive ||
                      std::min(worst.before, worst.after) >= efficiency_target;
        }
    }
    return is_met;
}

bool report_auto()
{
    bool is_met = true;
    std::printf(
        "\nSimulated time of backend=auto. A GPU's times are in a core's for a chunk.\n\n"
        "| use | over the cores alone, at worst | over the reference, on average | at "
        "worst "
        "|\n"
        "|---|---|---|---|\n");
    for (const auto& [use, name] : { std::pair{ test::Use::stream, "a stream" },
                                     { test::Use::long_batch, "a long batch" },
                                     { test::Use::short_batches, "batches of 2 to 68" },
                                     { test::Use::lone_calls, "lone signals" } }) {
        const test::SweepResult sweep = test::sweep_speeds(use);
        std::printf("| %s | %.3f (%s) | %.2f | %.2f (%s) |\n",
                    name,
                    sweep.over_cores.ratio,
                    sweep.over_cores.where.c_str(),
                    sweep.mean_over_reference,
                    sweep.over_reference.ratio,
                    sweep.over_reference.where.c_str());
        is_met &= sweep.over_cores.ratio <= auto_target;
    }
    return is_met;
}

} // namespace
} // namespace gr::sparsefft

int main()
{
    const bool is_cheap = gr::sparsefft::report_overhead();
    const bool shares_well = gr::sparsefft::report_simulation();
    return gr::sparsefft::report_auto() && shares_well && is_cheap ? 0 : 1;
}
