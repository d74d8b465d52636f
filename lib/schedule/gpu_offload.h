// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "schedule/arbiter.h"
#include "schedule/batcher.h"
#include "schedule/dealer.h"

#include <atomic>
#include <cstddef>
#include <memory>
#include <vector>

namespace gr::sparsefft {

// Carries out what a plan's Arbiter decides for the GPUs of Rank::on_merit. The jobs are
// dealt to the cores as if there were no GPU, and a GPU takes from theirs. Without such
// GPUs it does nothing.
class GpuOffload
{
public:
    GpuOffload(const DeviceSet& devices,
               const JobQueue& jobs,
               TaskTally& tally,
               const Dealer& dealer,
               Batcher& batcher,
               Driver& driver);

    // Starts the GPUs' batches and trials, and returns what the cores may then start.
    // Some job must be dealt.
    BatchQuota start_gpus();
    // Tells the Arbiter how long a batch took that has just come back, from any device.
    void record(BatchSlot& slot);
    // Makes room among the cores' shares for the GPUs that are worth using.
    void add_gpu_shares(std::vector<double>& shares) const;

private:
    struct Trial {
        std::vector<std::shared_ptr<Task>> tasks;
        std::atomic<bool> is_running{ false };
    };

    void describe_to_arbiter(std::size_t gpu);
    Arbiter::Backlog dealt_backlog() const;
    void start_batches(std::size_t gpu, Arbiter::Backlog& backlog);
    void start_trial(std::size_t gpu, Job& job);
    void record_trial(BatchSlot& slot, double seconds);
    bool was_any_gpu_busy(double since) const;

    const DeviceSet& d_devices;
    const JobQueue& d_jobs;
    TaskTally& d_tally;
    const Dealer& d_dealer;
    Batcher& d_batcher;
    Driver& d_driver;

    // Of the plan that was dealt last.
    std::shared_ptr<Arbiter> d_arbiter;
    // For each GPU.
    std::vector<Trial> d_trials;
    // When each member last gave a batch back.
    std::vector<double> d_last_ends;
};

} // namespace gr::sparsefft
