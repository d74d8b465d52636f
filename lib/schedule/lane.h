// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/device.h"
#include "schedule/job.h"

#include <optional>
#include <vector>

namespace gr::sparsefft {

class Lane;

// What a dispatcher needs of the world: real threads, or a simulation.
class Driver
{
public:
    virtual ~Driver() = default;
    // Gets the lane's batch to its device. It must not call the dispatcher.
    virtual void start(Lane& lane) = 0;
    // Has Deployment::prepare() called where it holds nobody up. This owes
    // Dispatcher::prepared().
    virtual void prepare(const std::shared_ptr<Deployment>& deployment, Step step) = 0;
    // Has the member's self-test and then Deployment::join() called where they hold
    // nobody up.
    virtual void invite(const std::shared_ptr<Deployment>& deployment,
                        std::size_t member) = 0;
    // In seconds. Only speeds are measured by it, and no deadline.
    virtual double now() const = 0;
    // The device has given it back. This owes Dispatcher::finish().
    virtual void finished(Lane& lane) = 0;
};

// A CPU core or one stream of a GPU, and the one batch that a dispatcher can have on it.
class Lane : public Batch
{
public:
    Lane(Driver& driver, Device& its_device, std::size_t its_member)
        : device(its_device), member(its_member), d_driver(driver)
    {
    }

    void finished() override { d_driver.finished(*this); }
    bool is_out() const { return !tasks.empty(); }

    // Around each batch.
    void begin(const std::shared_ptr<Workspace>& its_workspace)
    {
        workspace = its_workspace;
        is_withdrawn = false;
        has_started = false;
        expected_seconds = 0;
        d_seen_running.reset();
    }

    void end()
    {
        workspace.reset();
        arbiter.reset();
        is_trial = false;
        tasks.clear();
        jobs.clear();
        error = nullptr;
        has_deadline = false;
    }

    // Counts time towards the deadline, and returns whether that has passed. Waiting for
    // the device and running on it are timed apart, each from when it is first seen.
    bool is_late_after(double passed_seconds)
    {
        const bool is_running = has_started;
        d_age = d_seen_running == is_running ? d_age + passed_seconds : 0;
        d_seen_running = is_running;
        return d_age > allowed_seconds;
    }
    bool was_seen_running() const { return d_seen_running == true; }

    Device& device;
    // Its device's place in the device set.
    const std::size_t member;
    // Empty once it is withdrawn.
    std::vector<Job*> jobs;
    // On one reference core.
    double expected_seconds = 0;

    // Its plan's, if the device set has GPUs on merit, and then also the time of its
    // start.
    std::shared_ptr<Arbiter> arbiter;
    double started_at = 0;
    // It has no jobs, and is only there to be timed.
    bool is_trial = false;

    // Without a deadline, it is waited for.
    bool has_deadline = false;
    double allowed_seconds = 0;

    // Its device had already been set aside, and is used for want of another.
    bool is_last_resort = false;

private:
    Driver& d_driver;
    double d_age = 0;
    std::optional<bool> d_seen_running;
};

} // namespace gr::sparsefft
