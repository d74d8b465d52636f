// SPDX-License-Identifier: GPL-3.0-or-later
#include "schedule/scheduler.h"

#include <algorithm>
#include <utility>

namespace gr::sparsefft {

class Scheduler::Lane : public Batch
{
public:
    Lane(Scheduler& scheduler, std::shared_ptr<Device> its_device)
        : device(std::move(its_device)),
          device_id(device->info().device_id),
          d_scheduler(scheduler)
    {
        tasks.reserve(most_chunks_in_flight(1));
    }

    void finished() override { d_scheduler.finish(*this); }
    bool is_busy() const { return !tasks.empty(); }

    std::shared_ptr<Device> device;
    int device_id;
    std::size_t first_sequence = 0;

private:
    Scheduler& d_scheduler;
};

Scheduler::Scheduler(Devices devices,
                     PerformanceHistory& history,
                     std::function<void()> on_ready)
    : d_history(history),
      d_on_ready(std::move(on_ready)),
      d_entries(most_chunks_in_flight(devices.size()))
{
    for (auto& device : devices) {
        d_lanes.push_back(std::make_unique<Lane>(*this, std::move(device)));
        history.add_device(d_lanes.back()->device_id);
    }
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
    if (d_submitted - d_dispatched >= job.deployment->limits.batch_chunks) {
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
    for (std::size_t index = 0; index < job.deployment->limits.devices; ++index) {
        Lane& lane = *d_lanes[index];
        load(index, 1);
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

// Gives every idle device an even share of the waiting jobs. None waits for a batch to
// fill.
void Scheduler::dispatch()
{
    for (std::size_t index = 0; index < d_lanes.size(); ++index) {
        if (d_closing || d_dispatched == d_submitted) {
            return;
        }
        const Limits& limits = entry(d_dispatched).job->deployment->limits;
        Lane& lane = *d_lanes[index];
        if (index < limits.devices && !lane.is_busy()) {
            const std::size_t idle = d_lanes.size() - d_busy_lanes;
            const std::size_t share = (d_submitted - d_dispatched + idle - 1) / idle;
            load(index, std::min(share, limits.batch_chunks));
            lane.device->submit(lane);
        }
    }
}

// Moves up to `count` waiting jobs of one plan into an idle lane's batch.
void Scheduler::load(std::size_t lane_index, std::size_t count)
{
    Lane& lane = *d_lanes[lane_index];
    const Deployment* deployment = entry(d_dispatched).job->deployment.get();
    lane.workspace = deployment->workspaces[lane_index].get();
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
