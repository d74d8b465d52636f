// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/device.h"
#include "schedule/deployment.h"
#include "schedule/performance_history.h"

#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace gr::sparsefft {

// A task, and the plan that it runs under. Jobs of several plans can be in flight.
struct Job : Task {
    std::shared_ptr<const Deployment> deployment;
};

// Hands jobs to whichever device is free, and gives them back in the order submitted.
// It has no thread: a device that finishes a batch dispatches the next. One thread at a
// time may call it. The caller owns the jobs, and keeps each alive until it is popped or
// the scheduler is gone.
class Scheduler
{
public:
    // `on_ready` is called, with the lock held, when the oldest job has just finished.
    Scheduler(const Devices& devices,
              const MultiGPUConfig& config,
              PerformanceHistory& history,
              std::function<void()> on_ready = {});
    // Waits for the batches that devices hold, and drops the jobs that wait.
    ~Scheduler();

    // Jobs that have been submitted and not popped.
    std::size_t in_flight() const { return d_submitted - d_popped; }

    // At most most_chunks_in_flight() jobs may be in flight. A job may wait for its batch
    // to fill until flush(), which the caller owes once it has no more at hand.
    void submit(Job& job);
    void flush();

    // Runs a job to its end, on this thread if a device can borrow it. None may be in
    // flight.
    void run(Job& job);

    // The oldest job, finished or not. There must be one.
    const Job& oldest() const { return *entry(d_popped).job; }
    // The oldest job once it has finished, or null if there is none within `timeout`.
    Job* front(std::chrono::microseconds timeout);
    // Waits for the oldest job. There must be one.
    Job& front();
    void pop();

private:
    struct Entry {
        Job* job = nullptr;
        bool finished = false;
    };

    // A CPU core or one stream of a GPU, and the one batch that this scheduler can have
    // on it.
    class Lane;

    Entry& entry(std::size_t sequence) { return d_entries[sequence % d_entries.size()]; }
    const Entry& entry(std::size_t sequence) const
    {
        return d_entries[sequence % d_entries.size()];
    }
    bool is_front_ready() const;
    void enqueue(Job& job);
    void dispatch();
    void load(Lane& lane, std::size_t count);
    void finish(Lane& lane);

    PerformanceHistory& d_history;
    std::function<void()> d_on_ready;
    std::vector<std::unique_ptr<Lane>> d_lanes;

    std::mutex d_mutex;
    std::condition_variable d_changed;
    std::vector<Entry> d_entries;
    // Jobs are numbered as they are submitted.
    std::size_t d_popped = 0;
    std::size_t d_dispatched = 0;
    std::size_t d_submitted = 0;
    std::size_t d_busy_lanes = 0;
    bool d_closing = false;
};

} // namespace gr::sparsefft
