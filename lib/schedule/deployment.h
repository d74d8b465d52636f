// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/device.h"
#include "algorithm/plan.h"

#include <cstddef>
#include <memory>
#include <vector>

namespace gr::sparsefft {

// A plan, made ready on a scheduler's devices, and how much of its work may be under way.
struct Deployment {
    Deployment(const Plan& planned, const MultiGPUConfig& config, const Devices& devices);

    Plan plan;
    // For the first devices: as many as a budget of the host's memory allows. Null for
    // one that has no room.
    std::vector<std::unique_ptr<Workspace>> workspaces;
    // The largest batch of any of them.
    std::size_t batch_chunks = 1;
    // Enough to keep them busy, within a budget of bytes.
    std::size_t chunks_in_flight = 0;
};

// No plan's `chunks_in_flight` is greater.
std::size_t most_chunks_in_flight(std::size_t device_count, const MultiGPUConfig& config);

} // namespace gr::sparsefft
