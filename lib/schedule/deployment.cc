// SPDX-License-Identifier: GPL-3.0-or-later
#include "schedule/deployment.h"

#include "algorithm/cost.h"

#include <algorithm>

namespace gr::sparsefft {
namespace {

// Waking a thread takes tens of microseconds, so short tasks travel together. A longer
// batch would only add latency.
constexpr double batch_seconds = 250e-6;
constexpr std::size_t most_batch_chunks = 8;

// One batch that runs, and the rest waiting, so that a device outlasts a time slice of
// the thread that feeds it.
constexpr std::size_t batches_per_device = 4;
// Waiting chunks beyond one for each device must fit in this.
constexpr std::size_t queue_bytes = std::size_t{ 8 } << 20U;
// Devices beyond the first join only while all their buffers fit in this.
constexpr std::size_t working_bytes = std::size_t{ 2 } << 30U;

} // namespace

Limits limits_for(const Plan& plan, std::size_t device_count)
{
    Limits limits;
    const std::size_t chunk_bytes = plan.gathered_bytes();
    limits.devices = std::clamp<std::size_t>(
        working_bytes / (chunk_bytes + workspace_bytes(plan)), 1, device_count);
    limits.batch_chunks = std::clamp<std::size_t>(
        static_cast<std::size_t>(batch_seconds / plan.expected_seconds),
        1,
        most_batch_chunks);
    limits.chunks_in_flight =
        std::min(limits.devices * limits.batch_chunks * batches_per_device,
                 limits.devices + queue_bytes / chunk_bytes);
    return limits;
}

std::size_t most_chunks_in_flight(std::size_t device_count)
{
    return device_count * most_batch_chunks * batches_per_device;
}

Deployment::Deployment(const Plan& planned, const Devices& devices)
    : plan(planned), limits(limits_for(planned, devices.size()))
{
    for (std::size_t index = 0; index < limits.devices; ++index) {
        workspaces.push_back(devices[index]->prepare(plan));
    }
}

} // namespace gr::sparsefft
