// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "schedule/batcher.h"
#include "schedule/dealer.h"

#include <cstddef>
#include <exception>
#include <vector>

namespace gr::sparsefft {

// Sets aside the devices that fail or are late, and puts their jobs back in the queue.
class Failover
{
public:
    Failover(const DeviceSet& devices, JobQueue& jobs, Dealer& dealer, Batcher& batcher);

    // Acts on any change in a device's condition, which another engine may have made.
    void follow_conditions();
    // Moves the batches that this much more time makes late.
    void pass_time(double seconds);
    // A device has given a batch back, late or not, with an error or without.
    void check_answer(BatchSlot& slot);
    // Takes back the jobs of every batch.
    void withdraw_all();

    std::size_t faults(std::size_t member) const { return d_records[member].faults; }

private:
    struct Record {
        Condition known_condition = Condition::sound;
        std::size_t faults = 0;
    };

    bool can_do_without(std::size_t member) const;
    void handle_error(BatchSlot& slot);
    void handle_lateness(BatchSlot& slot);
    void withdraw_from(std::size_t member);
    void withdraw(BatchSlot& slot, const std::exception_ptr& final_error = {});

    const DeviceSet& d_devices;
    JobQueue& d_jobs;
    Dealer& d_dealer;
    Batcher& d_batcher;

    std::vector<Record> d_records;
};

} // namespace gr::sparsefft
