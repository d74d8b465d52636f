// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/task.h"
#include "core/clock.h"
#include "schedule/deployment.h"

#include <atomic>
#include <exception>
#include <memory>

namespace gr::sparsefft {

// A task, and the plan that it runs under. Jobs of several plans can be in flight.
struct Job {
    // Leaves the task to a device that is late, and goes on with a copy. So a late answer
    // lands where nobody looks.
    void move_on()
    {
        auto copy = std::make_shared<Task>();
        static_cast<Order&>(*copy) = static_cast<const Order&>(*task);
        task = std::move(copy);
        ++moves;
    }

    // A GPU's trial may still be reading its storage, even after it is popped.
    bool is_lent() const { return is_in_trial != nullptr && *is_in_trial; }

    std::shared_ptr<Task> task = std::make_shared<Task>();
    std::shared_ptr<Deployment> deployment;
    // Of a stream's chunk.
    std::uint64_t start = 0;
    // Nothing else is in flight, so it goes to the best device, whatever the shares.
    bool is_alone = false;

    // Set if no device could run it, or if it is a step of a split chunk and its device
    // let it down. Such a step cannot be repeated, as it may be half done.
    std::exception_ptr error;
    // How often it was taken from a device, which may still be reading its samples.
    int moves = 0;

    // The rest is the scheduler's.
    enum class State { waiting, running, done };
    State state = State::done;
    Job* next = nullptr;
    // Of the GPU that has tried its samples, if any.
    const std::atomic<bool>* is_in_trial = nullptr;
    Clock::time_point submitted_at;
};

} // namespace gr::sparsefft
