// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/device.h"
#include "algorithm/plan.h"

#include <cstddef>
#include <memory>
#include <vector>

namespace gr::sparsefft {

using Devices = std::vector<std::shared_ptr<Device>>;

// How much of one plan's work may be under way, in counts that respect a budget of bytes.
struct Limits {
    std::size_t devices = 1;
    std::size_t batch_chunks = 1;
    std::size_t chunks_in_flight = 1;
};

Limits limits_for(const Plan& plan, std::size_t device_count);

// No plan's `chunks_in_flight` is greater.
std::size_t most_chunks_in_flight(std::size_t device_count);

// A plan, made ready on the first `limits.devices` of a scheduler's devices.
struct Deployment {
    Deployment(const Plan& planned, const Devices& devices);

    Plan plan;
    Limits limits;
    std::vector<std::unique_ptr<Workspace>> workspaces;
};

} // namespace gr::sparsefft
