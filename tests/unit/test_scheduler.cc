// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/planner.h"
#include "schedule/scheduler.h"
#include "support/testing.h"

#include <array>
#include <random>
#include <utility>

namespace gr::sparsefft::test {
namespace {

// Holds its batch until the test lets it finish.
class ManualDevice : public Device
{
public:
    explicit ManualDevice(int id) : d_id(id) {}

    GPUDeviceInfo info() const override
    {
        GPUDeviceInfo info;
        info.device_id = d_id;
        return info;
    }
    std::unique_ptr<Workspace> prepare(const Plan& /*plan*/,
                                       const MultiGPUConfig& config) override
    {
        auto workspace = std::make_unique<Workspace>();
        workspace->batch_chunks = static_cast<std::size_t>(config.fft.batch_size);
        return workspace;
    }
    void submit(Batch& batch) override { d_batch = &batch; }

    std::size_t held() const { return d_batch != nullptr ? d_batch->tasks.size() : 0; }

    void finish()
    {
        if (Batch* batch = std::exchange(d_batch, nullptr)) {
            for (Task* task : batch->tasks) {
                ++task->report.result.samples_read;
            }
            batch->finished();
        }
    }

private:
    int d_id;
    Batch* d_batch = nullptr;
};

struct Bench {
    explicit Bench(int device_count)
    {
        for (int id = 0; id < device_count; ++id) {
            devices.push_back(std::make_shared<ManualDevice>(id));
        }
        const Devices all(devices.begin(), devices.end());
        deployment = std::make_shared<Deployment>(
            make_plan({}, 1024, SampleType::complex64), MultiGPUConfig{}, all);
        scheduler.emplace(all, MultiGPUConfig{}, history, [this] { ++wakes; });
    }

    void submit(Job& job)
    {
        job.deployment = deployment;
        scheduler->submit(job);
        scheduler->flush();
    }

    std::vector<std::shared_ptr<ManualDevice>> devices;
    std::shared_ptr<const Deployment> deployment;
    PerformanceHistory history;
    int wakes = 0;
    std::optional<Scheduler> scheduler;
};

TEST(a_lone_chunk_starts_at_once_and_a_later_one_waits_for_it)
{
    std::array<Job, 2> jobs;
    Bench bench(2);
    bench.submit(jobs[0]);
    CHECK_COUNT(bench.devices[0]->held(), 1);
    bench.submit(jobs[1]);

    bench.devices[1]->finish();
    CHECK(bench.scheduler->front({}) == nullptr && bench.wakes == 0);
    bench.devices[0]->finish();
    CHECK(bench.scheduler->front({}) == jobs.data() && bench.wakes == 1);
}

TEST(jobs_run_once_and_come_back_in_order_whichever_device_finishes)
{
    std::mt19937 random(11);
    for (int device_count = 1; device_count <= 8; ++device_count) {
        std::vector<Job> jobs(2000);
        Bench bench(device_count);
        std::size_t submitted = 0;
        for (std::size_t popped = 0; popped < jobs.size();) {
            if (random() % 3 != 0 && submitted < jobs.size() &&
                bench.scheduler->in_flight() < bench.deployment->chunks_in_flight) {
                bench.submit(jobs[submitted++]);
            } else {
                bench.devices[random() % bench.devices.size()]->finish();
            }
            while (const Job* job = bench.scheduler->front({})) {
                CHECK(job == &jobs[popped++]);
                CHECK_COUNT(job->report.result.samples_read, 1);
                bench.scheduler->pop();
            }
        }
        CHECK_COUNT(bench.history.stats().size(), device_count);
        CHECK(bench.history.stats().at(0).size() < jobs.size());
    }
}

TEST(work_in_flight_is_bounded_by_bytes)
{
    MultiGPUConfig dense;
    dense.base_config.algorithm = Algorithm::dense;
    const Bench bench(16);
    const auto in_flight = [&](std::size_t size) {
        const Devices all(bench.devices.begin(), bench.devices.end());
        return Deployment(make_plan(dense, size, SampleType::complex64), dense, all)
            .chunks_in_flight;
    };
    CHECK(in_flight(1024) > 100);
    CHECK_COUNT(in_flight(1U << 21U), 16);
    CHECK_COUNT(in_flight(1U << 28U), 1);
}

} // namespace
} // namespace gr::sparsefft::test
