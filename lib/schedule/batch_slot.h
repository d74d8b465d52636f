// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/device.h"
#include "schedule/deadline.h"
#include "schedule/driver.h"
#include "schedule/job.h"

#include <vector>

namespace gr::sparsefft {

// Room for one batch on one stream of a device. It is used again and again, so that
// nothing is allocated.
class BatchSlot : public Batch
{
public:
    BatchSlot(Driver& driver, Device& its_device, std::size_t its_member)
        : device(its_device), member(its_member), d_driver(driver)
    {
    }

    void finished() override { d_driver.finished(*this); }
    // From the batch's start until its device gives it back, even if it is withdrawn.
    bool is_busy() const { return !tasks.empty(); }

    // Around each batch.
    void begin(const Deployment& deployment)
    {
        workspace = deployment.workspace(member);
        arbiter = deployment.arbiter();
        is_withdrawn = false;
        has_started = false;
        expected_seconds = 0;
    }

    void end()
    {
        workspace.reset();
        arbiter.reset();
        is_trial = false;
        tasks.clear();
        jobs.clear();
        error = nullptr;
        deadline = {};
    }

    Device& device;
    // Its device's place in the DeviceSet.
    const std::size_t member;
    // Empty once it is withdrawn.
    std::vector<Job*> jobs;
    // On one reference core.
    double expected_seconds = 0;

    // Its plan's, if there are GPUs on merit, and then also the time of its start.
    std::shared_ptr<Arbiter> arbiter;
    double started_at = 0;
    // It has no jobs, and is only there to be timed.
    bool is_trial = false;

    Deadline deadline;
    // Its device had already been set aside, and is used for want of another.
    bool is_last_resort = false;

private:
    Driver& d_driver;
};

} // namespace gr::sparsefft
