// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "schedule/deployment.h"

#include <cstddef>
#include <memory>

namespace gr::sparsefft {

class BatchSlot;

// What a dispatcher needs of the world: real threads, or a simulation.
class Driver
{
public:
    virtual ~Driver() = default;
    // Gets the slot's batch to its device. It must not call the dispatcher.
    virtual void start(BatchSlot& slot) = 0;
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
    virtual void finished(BatchSlot& slot) = 0;
};

} // namespace gr::sparsefft
