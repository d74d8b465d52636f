// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "schedule/dealer.h"
#include "schedule/device_set.h"
#include "schedule/job.h"
#include "schedule/lane.h"

#include <deque>
#include <memory>
#include <string>
#include <vector>

namespace gr::sparsefft {

// The scheduling policy: which device takes which jobs and when, and what follows a
// fault. It has no thread, lock or clock of its own, so a test can drive it in virtual
// time.
class Dispatcher
{
public:
    Dispatcher(std::shared_ptr<const DeviceSet> device_set, Driver& driver);

    // The caller keeps a job alive until it is popped or cleared.
    void add(Job& job);
    const JobList& jobs() const { return d_jobs; }
    std::size_t unfinished() const { return d_unfinished; }
    std::size_t waiting() const { return d_waiting; }
    bool is_oldest_done() const;
    void pop() { d_jobs.pop(); }
    // Gives up every job.
    void clear();

    // Starts all that can start. The next three call it themselves.
    void dispatch();
    void finish(Lane& lane);
    void prepared();
    // Moves the batches that this much more time makes late.
    void pass_time(double seconds);

    bool has_lanes_out() const;
    // The same, apart from those on hung devices.
    bool expects_batches() const;

    std::vector<DeviceLoad> loads() const;

private:
    struct Seat {
        std::deque<Lane> lanes;
        std::size_t lanes_out = 0;
        // It holds a batch that was moved because another engine's kept the device.
        bool is_blocked = false;
        Condition known_condition = Condition::sound;
        // It has had batches without a break, and this many tasks since it last let
        // another engine's go first.
        bool is_in_turn = false;
        std::size_t turn_tasks = 0;
        DeviceLoad load;

        // For an Arbiter.
        double last_end = 0;
        std::vector<std::shared_ptr<Task>> trial_tasks;
        std::atomic<bool> is_in_trial{ false };
    };

    template <class Predicate>
    bool has_lane(Predicate predicate) const;

    void follow_conditions();
    void deal_again();
    bool choose_members();
    void deal();
    void avoid_taken_devices();
    void read_paces();
    void pass_over_blocked();
    std::size_t best_member() const;
    void serve(std::size_t member);
    void balance();
    std::size_t free_streams(std::size_t member) const;
    std::size_t largest_batch(std::size_t member) const;
    std::size_t room_of(std::size_t member) const;
    void start(Lane& lane, std::size_t count);
    void launch(Lane& lane, int moves);

    // In dispatcher_merit.cc.
    void serve_on_merit();
    void describe_to_arbiter(std::size_t member);
    Arbiter::Backlog dealt_backlog() const;
    void serve_gpu(std::size_t member, Arbiter::Backlog& backlog);
    void start_trial();
    void tell_arbiter(Lane& lane);

    void complete(Lane& lane);
    void handle_error(Lane& lane);
    void handle_lateness(Lane& lane);
    void withdraw(Lane& lane, const std::exception_ptr& final_error = {});
    void end(Job& job, const std::exception_ptr& error = {});

    std::shared_ptr<const DeviceSet> d_devices;
    Driver& d_driver;
    std::vector<Seat> d_seats;
    Dealer d_dealer;
    // For the jobs that are dealt, which have one plan and one step.
    Choice d_chosen;
    std::vector<double> d_shares;
    std::vector<double> d_paces;
    double d_fastest_pace = 0;
    std::shared_ptr<Arbiter> d_arbiter;
    // What it allows in this round: how many cores may start, and on how many tasks each.
    std::size_t d_cores_to_start = 0;
    std::size_t d_core_room = 0;
    // No job is dealt meanwhile.
    bool d_is_preparing = false;

    JobList d_jobs;
    std::size_t d_unfinished = 0;
    std::size_t d_waiting = 0;
    Job* d_first_waiting = nullptr;
    Job* d_first_undealt = nullptr;
};

} // namespace gr::sparsefft
