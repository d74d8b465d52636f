// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/device.h"
#include "algorithm/plan.h"
#include "schedule/arbiter.h"
#include "schedule/device_set.h"

#include <atomic>
#include <cstddef>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace gr::sparsefft {

// A plan, made ready on those of a device set that are to run it, and how much of its
// work may be under way. Only one scheduler may use it.
class Deployment
{
public:
    // Throws what failure() holds, if no device can run the plan.
    Deployment(const Plan& planned, std::shared_ptr<const DeviceSet> device_set);

    enum class Outcome { ready, unprepared, nobody };
    // Chooses the members that are to take a step now: the sound ones of the first rank
    // that has any with room, or else one fallback, whatever its condition.
    Outcome choose(Step step, Choice& chosen) const;
    // Makes the plan ready on those that choose() would take. That can be slow, and
    // nothing else may be called meanwhile.
    void prepare(Step step);
    // Why there is nobody.
    std::exception_ptr failure() const;

    // Makes the plan ready on a GPU on merit, if it can. That is slow, and anything else
    // may be called meanwhile.
    void join(std::size_t member);
    // Null unless the device set has GPUs on merit.
    const std::shared_ptr<Arbiter>& arbiter() const { return d_arbiter; }

    // Null until the member has been chosen, or has joined.
    const std::shared_ptr<Workspace>& workspace(std::size_t member) const
    {
        return d_preparations[member].is_ready ? d_preparations[member].workspace
                                               : d_no_workspace;
    }

    // The rest is for the devices that were chosen first.

    // Whether one signal is to be split over them: under `manual`, or where it is faster.
    bool splits_signal() const;
    // The largest batch of any of them.
    std::size_t batch_chunks() const { return d_batch_chunks; }
    // Enough to keep them busy: of so many chunks that are borrowed, or within a budget
    // of bytes. GPUs on merit add to these while they can be of use.
    std::size_t borrowed_in_flight(std::size_t chunks) const;
    std::size_t chunks_in_flight() const;
    std::size_t most_chunks_in_flight() const { return d_with_merit.chunks; }
    // How many tasks must wait for a busy device before it starts a further stream.
    std::size_t trigger_tasks() const { return d_trigger_tasks; }

    const Plan plan;

private:
    // How far one member has got with the plan.
    struct Preparation {
        std::shared_ptr<Workspace> workspace;
        bool has_no_room = false;
        std::atomic<bool> is_ready{ false };
    };
    struct Refusal {
        std::string cause;
        std::exception_ptr error;
    };
    struct InFlight {
        std::size_t borrowed = 0;
        std::size_t chunks = 0;
    };

    std::optional<Refusal> prepare_on(std::size_t member);
    bool has_fast_gpu() const { return d_arbiter && d_arbiter->has_fast_gpu(); }
    void size_queues(const Choice& chosen);

    std::shared_ptr<const DeviceSet> d_devices;
    std::vector<Preparation> d_preparations;
    const std::shared_ptr<Workspace> d_no_workspace;
    std::shared_ptr<Arbiter> d_arbiter;
    std::exception_ptr d_first_refusal;
    std::size_t d_batch_chunks = 1;
    InFlight d_without_merit;
    InFlight d_with_merit;
    std::size_t d_trigger_tasks = 1;
};

} // namespace gr::sparsefft
