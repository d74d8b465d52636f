// SPDX-License-Identifier: GPL-3.0-or-later
#include "schedule/scheduler.h"

#include <algorithm>
#include <utility>

namespace gr::sparsefft {

class Scheduler::Lane : public Batch
{
public:
    Lane(Scheduler& scheduler,
         std::shared_ptr<Device> its_device,
         std::size_t index,
         int id)
        : device(std::move(its_device)),
          device_index(index),
          device_id(id),
          d_scheduler(scheduler)
    {
    }

    void finished() override { d_scheduler.finish(*this); }
    bool is_busy() const { return !tasks.empty(); }

    bool serves(const Deployment& deployment) const
    {
        return device_index < deployment.workspaces.size() &&
               deployment.workspaces[device_index] &&
               stream < deployment.workspaces[device_index]->streams;
    }

    std::shared_ptr<Device> device;
    std::size_t device_index;
    int device_id;
    std::size_t first_sequence = 0;

private:
    Scheduler& d_scheduler;
};

Scheduler::Scheduler(const Devices& devices,
                     const MultiGPUConfig& config,
                     PerformanceHistory& history,
                     std::function<void()> on_ready)
    : d_history(history),
      d_on_ready(std::move(on_ready)),
      d_entries(most_chunks_in_flight(devices.size(), config))
{
    for (std::size_t index = 0; index < devices.size(); ++index) {
        const GPUDeviceInfo info = devices[index]->identity();
        history.add_device(info.device_id);
        const std::int64_t streams =
            info.backend == Backend::cpu ? 1 : config.scheduler.max_streams;
        for (std::int64_t stream = 0; stream < streams; ++stream) {
            Lane& lane = *d_lanes.emplace_back(
                std::make_unique<Lane>(*this, devices[index], index, info.device_id));
            lane.stream = static_cast<std::size_t>(stream);
            lane.tasks.reserve(static_cast<std::size_t>(config.fft.batch_size));
        }
    }
    // Every device gets a batch before any gets a second.
    std::stable_sort(
        d_lanes.begin(), d_lanes.end(), [](const auto& one, const auto& other) {
            return one->stream < other->stream;
        });
}

Scheduler::~Scheduler()
{
    std::unique_lock lock(d_mutex);
    d_closing = true;
    d_changed.wait(lock, [this] { return d_busy_lanes == 0; });
}

void Scheduler::enqueue(Job& job)
{
    job.error = nullptr;
    entry(d_submitted++) = { &job, false };
}

void Scheduler::submit(Job& job)
{
    const std::lock_guard lock(d_mutex);
    enqueue(job);
    if (d_submitted - d_dispatched >= job.deployment->batch_chunks) {
        dispatch();
    }
}

void Scheduler::flush()
{
    const std::lock_guard lock(d_mutex);
    dispatch();
}

void Scheduler::run(Job& job)
{
    // With nothing in flight no device calls back, so the lanes are this thread's alone.
    enqueue(job);
    for (const auto& candidate : d_lanes) {
        Lane& lane = *candidate;
        if (!lane.serves(*job.deployment)) {
            continue;
        }
        load(lane, 1);
        if (lane.device->try_run_here(lane)) {
            pop();
            return;
        }
        lane.tasks.clear();
        --d_dispatched;
        --d_busy_lanes;
    }
    flush();
    front();
    pop();
}

bool Scheduler::is_front_ready() const
{
    return in_flight() > 0 && entry(d_popped).finished;
}

Job* Scheduler::front(std::chrono::microseconds timeout)
{
    std::unique_lock lock(d_mutex);
    if (timeout.count() > 0 && in_flight() > 0) {
        d_changed.wait_for(lock, timeout, [this] { return is_front_ready(); });
    }
    return is_front_ready() ? entry(d_popped).job : nullptr;
}

Job& Scheduler::front()
{
    std::unique_lock lock(d_mutex);
    d_changed.wait(lock, [this] { return is_front_ready(); });
    return *entry(d_popped).job;
}

void Scheduler::pop()
{
    const std::lock_guard lock(d_mutex);
    ++d_popped;
}

// Gives every idle lane an even share of the waiting jobs. None waits for a batch to
// fill.
void Scheduler::dispatch()
{
    for (auto lane = d_lanes.begin(); lane != d_lanes.end(); ++lane) {
        if (d_closing || d_dispatched == d_submitted) {
            return;
        }
        const Deployment& deployment = *entry(d_dispatched).job->deployment;
        const auto is_ready = [&](const std::unique_ptr<Lane>& other) {
            return !other->is_busy() && other->serves(deployment);
        };
        if (is_ready(*lane)) {
            const auto ready =
                static_cast<std::size_t>(std::count_if(lane, d_lanes.end(), is_ready));
            load(**lane, divided_up(d_submitted - d_dispatched, ready));
            (*lane)->device->submit(**lane);
        }
    }
}

// Moves up to `count` waiting jobs of one plan into an idle lane's batch.
void Scheduler::load(Lane& lane, std::size_t count)
{
    const Deployment* deployment = entry(d_dispatched).job->deployment.get();
    lane.workspace = deployment->workspaces[lane.device_index].get();
    count = std::min(count, lane.workspace->batch_chunks);
    lane.first_sequence = d_dispatched;
    while (lane.tasks.size() < count &&
           entry(d_dispatched).job->deployment.get() == deployment) {
        lane.tasks.push_back(entry(d_dispatched++).job);
    }
    ++d_busy_lanes;
}

void Scheduler::finish(Lane& lane)
{
    // The lock is held to the end, since the scheduler may be destroyed right after.
    const std::lock_guard lock(d_mutex);
    for (std::size_t index = 0; index < lane.tasks.size(); ++index) {
        entry(lane.first_sequence + index).finished = true;
        d_history.record(lane.device_id,
                         lane.tasks[index]->report.result.computation_time);
    }
    const bool was_oldest = lane.first_sequence == d_popped;
    lane.tasks.clear();
    --d_busy_lanes;
    dispatch();
    if (was_oldest || d_closing) {
        d_changed.notify_one();
    }
    if (was_oldest && d_on_ready) {
        d_on_ready();
    }
}

} // namespace gr::sparsefft
