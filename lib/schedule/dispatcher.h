// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "schedule/batcher.h"
#include "schedule/dealer.h"
#include "schedule/failover.h"
#include "schedule/gpu_offload.h"
#include "schedule/job_queue.h"

#include <memory>
#include <vector>

namespace gr::sparsefft {

// The scheduling policy. It passes each event to the parts that decide: the Dealer shares
// the jobs out, the Batcher starts them, GpuOffload moves some from cores to GPUs, and
// Failover takes them back after a fault. None has a thread, lock or clock of its own, so
// a test can drive them in virtual time.
class Dispatcher
{
public:
    Dispatcher(std::shared_ptr<const DeviceSet> devices, Driver& driver);
    // The parts refer to each other.
    Dispatcher(const Dispatcher&) = delete;
    Dispatcher& operator=(const Dispatcher&) = delete;

    // The caller keeps a job alive until it is popped or cleared.
    void add(Job& job) { d_jobs.push(job); }
    const JobQueue& jobs() const { return d_jobs; }
    void pop() { d_jobs.pop(); }
    // Gives up every job.
    void clear();

    // Starts all that can start. The next three call it themselves.
    void dispatch();
    void finish(BatchSlot& slot);
    void prepared();
    // Moves the batches that this much more time makes late.
    void pass_time(double seconds);

    // Whether any device holds a batch.
    bool has_batches() const;
    // The same, apart from the devices that have hung.
    bool expects_batches() const;

    std::vector<DeviceLoad> loads() const;

private:
    void complete(BatchSlot& slot);

    std::shared_ptr<const DeviceSet> d_devices;
    JobQueue d_jobs;
    TaskTally d_tally;
    Dealer d_dealer;
    Batcher d_batcher;
    GpuOffload d_offload;
    Failover d_failover;
    // Only their chunks and busy times.
    std::vector<DeviceLoad> d_work_done;
};

} // namespace gr::sparsefft
