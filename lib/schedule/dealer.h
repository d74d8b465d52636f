// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "schedule/device_set.h"
#include "schedule/driver.h"
#include "schedule/job_queue.h"
#include "schedule/task_tally.h"

#include <cstddef>
#include <vector>

namespace gr::sparsefft {

// Chooses the devices for the waiting jobs, and says in the tally how many each is due.
// The jobs that are dealt at any moment have one plan and one step.
class Dealer
{
public:
    Dealer(const DeviceSet& devices, JobQueue& jobs, TaskTally& tally, Driver& driver);

    // Deals by the shares, and returns whether any job is dealt. A job for which no
    // device is left ends with an error.
    bool deal();
    // Forgets what was dealt, after a change in the devices or the jobs.
    void reset();
    // The plan that Driver::prepare() was asked for is ready.
    void prepared() { d_is_preparing = false; }

    // These two balance the load. Work does not queue behind another engine's while a
    // device of about that speed is idle.
    void avoid_taken_devices();
    // Moves tasks to a member, until `wanted` are due to it or more would end later.
    void top_up(std::size_t member, std::size_t wanted);

    // A member is blocked while another engine keeps it from a batch that is overdue. It
    // is then chosen only if there is no other.
    bool is_blocked(std::size_t member) const { return d_blocked[member] != 0; }
    void block(std::size_t member) { d_blocked[member] = 1; }
    void unblock(std::size_t member);

    bool is_chosen(std::size_t member) const { return d_chosen[member] != 0; }
    // Of the chosen members, as DeviceTimes::pace().
    double pace(std::size_t member) const { return d_paces[member]; }
    double fastest_pace() const { return d_fastest_pace; }
    // Of every member: 0 unless it is chosen and still sound.
    std::vector<double> current_shares() const;

private:
    bool choose_members();
    void pass_over_blocked();
    void read_paces();
    std::size_t best_member() const;

    const DeviceSet& d_devices;
    JobQueue& d_jobs;
    TaskTally& d_tally;
    Driver& d_driver;

    Choice d_chosen;
    Choice d_blocked;
    std::vector<double> d_shares;
    std::vector<double> d_paces;
    double d_fastest_pace = 0;
    // No job is dealt meanwhile.
    bool d_is_preparing = false;
};

} // namespace gr::sparsefft
