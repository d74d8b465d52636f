// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "schedule/batch_slot.h"
#include "schedule/dealer.h"

#include <cstddef>
#include <deque>
#include <limits>
#include <vector>

namespace gr::sparsefft {

// How many more batches may start in one round of dispatching, and how large each may be.
struct BatchQuota {
    std::size_t batches = std::numeric_limits<std::size_t>::max();
    std::size_t tasks_each = std::numeric_limits<std::size_t>::max();
};

// Packs the jobs that are dealt into batches, and starts those on the devices' streams.
class Batcher
{
public:
    Batcher(const DeviceSet& devices,
            JobQueue& jobs,
            TaskTally& tally,
            Dealer& dealer,
            Driver& driver);

    // One for each of the member's streams.
    std::deque<BatchSlot>& slots(std::size_t member) { return d_streams[member].slots; }
    const std::deque<BatchSlot>& slots(std::size_t member) const
    {
        return d_streams[member].slots;
    }
    bool has_batches(std::size_t member) const { return d_tally.running(member) > 0; }

    // Starts what is due to each member. With load balancing, those that then have room
    // take over from the others.
    void start_dealt(BatchQuota quota);

    // These four need a job that is dealt, and answer for its plan and step.
    std::size_t free_streams(std::size_t member) const;
    std::size_t largest_batch(std::size_t member) const;
    // Whether so many tasks justify a further batch. For an idle member, any do.
    bool is_worth_starting(std::size_t member, std::size_t tasks) const;
    // Fills a free slot with the oldest waiting jobs, which must be due to its member.
    void start(BatchSlot& slot, std::size_t count);

    // Starts a slot that is filled. `moves` is the most that any of its jobs has had.
    void launch(BatchSlot& slot, int moves);
    // Frees a slot that its device has given back.
    void release(BatchSlot& slot);
    // Under `sequential`, an engine keeps a device only while it sends batch after batch.
    void end_turn_if_idle(std::size_t member);

private:
    struct DeviceStreams {
        std::deque<BatchSlot> slots;
        // It has had batches without a break, and this many tasks since it last let
        // another engine's go first.
        bool is_in_turn = false;
        std::size_t turn_tasks = 0;
    };

    void start_due(std::size_t member, BatchQuota& quota);
    void take_over(std::size_t member, BatchQuota& quota);
    std::size_t room_of(std::size_t member, const BatchQuota& quota) const;
    const Deployment& deployment() const { return *d_jobs.first_waiting()->deployment; }
    Step step() const { return d_jobs.first_waiting()->task->step; }

    const DeviceSet& d_devices;
    JobQueue& d_jobs;
    TaskTally& d_tally;
    Dealer& d_dealer;
    Driver& d_driver;

    std::vector<DeviceStreams> d_streams;
};

} // namespace gr::sparsefft
