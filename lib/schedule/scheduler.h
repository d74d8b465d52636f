// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "schedule/device_set.h"
#include "schedule/job.h"

#include <chrono>
#include <functional>
#include <memory>

namespace gr::sparsefft {

// Runs a Dispatcher on real threads and a real clock, and gives jobs back in the order
// submitted. A device that finishes a batch dispatches the next, and a watchdog keeps the
// deadlines. One thread at a time may call it, but any may call stats(). The caller owns
// the jobs, and keeps each alive until it is popped or cleared, or the scheduler is gone.
class Scheduler
{
public:
    // `on_ready` is called, with the lock held, when the oldest job has just finished.
    explicit Scheduler(std::shared_ptr<const DeviceSet> device_set,
                       std::function<void()> on_ready = {});
    // Waits only a moment for the devices. What they still hold then is left to them.
    ~Scheduler();

    // Jobs that have been submitted and not popped.
    std::size_t in_flight() const;

    // A job may wait for its batch to fill until flush(), which the caller owes once it
    // has no more at hand.
    void submit(Job& job);
    void flush();

    // Runs jobs to their ends, lending this thread to a core. None may be in flight.
    void run(Job* jobs, std::size_t count);

    // Tells the deployment's Arbiter, if it has one, how long a split signal took.
    void record_split(const Deployment& deployment, double seconds);

    // The oldest job, finished or not. There must be one.
    const Job& oldest() const;
    // The oldest job once it has finished, or null if there is none within `timeout`.
    Job* front(std::chrono::microseconds timeout);
    // Waits for a job in flight.
    void wait_for(const Job& job);
    void pop();
    // Gives up every job in flight.
    void clear();

    StreamStats stats() const;

private:
    // Shared with the watchdog, which keeps it while a device holds a batch.
    class Shared;
    std::shared_ptr<Shared> d_shared;
};

} // namespace gr::sparsefft
