// SPDX-License-Identifier: GPL-3.0-or-later
#include "schedule/deployment.h"

#include "algorithm/cost.h"
#include "core/message.h"

#include <algorithm>

namespace gr::sparsefft {
namespace {

// Beyond those that run, so that a device outlasts a time slice of the thread that feeds
// it.
constexpr std::size_t waiting_batches = 3;
// Chunks beyond one for each stream must fit in this: for all CPU cores, and for each
// GPU.
constexpr std::size_t cpu_queue_bytes = std::size_t{ 8 } << 20U;
constexpr std::size_t gpu_queue_bytes = std::size_t{ 32 } << 20U;
// CPU cores beyond the first join only while all their buffers fit in this.
constexpr std::size_t working_bytes = std::size_t{ 2 } << 30U;

} // namespace

Deployment::Deployment(const Plan& planned,
                       const MultiGPUConfig& config,
                       const Devices& devices)
    : plan(planned)
{
    const std::size_t chunk_bytes = plan.gathered_bytes();
    const std::size_t most_cores =
        std::max<std::size_t>(1, working_bytes / (chunk_bytes + workspace_bytes(plan)));
    std::size_t streams = 0;
    std::size_t cores = 0;
    std::size_t gpus = 0;
    std::vector<std::string> refusals;
    for (const auto& device : devices) {
        const bool is_core = device->identity().backend == Backend::cpu;
        if (is_core && cores == most_cores) {
            break;
        }
        try {
            workspaces.push_back(device->prepare(plan, config));
        } catch (const NoRoom& error) {
            workspaces.emplace_back();
            refusals.emplace_back(error.what());
            continue;
        }
        const Workspace& workspace = *workspaces.back();
        ++(is_core ? cores : gpus);
        streams += workspace.streams;
        batch_chunks = std::max(batch_chunks, workspace.batch_chunks);
        chunks_in_flight +=
            (workspace.streams + waiting_batches) * workspace.batch_chunks;
    }
    if (streams == 0) {
        throw NoRoom(refusals.front() +
                     ": choose a smaller fft_size, a higher min_snr_db or backend=cpu");
    }
    for (const std::string& refusal : refusals) {
        warn(refusal, ": this plan goes without that GPU");
    }
    const std::size_t queue_bytes = std::max(cpu_queue_bytes, gpus * gpu_queue_bytes);
    chunks_in_flight = std::min(chunks_in_flight, streams + queue_bytes / chunk_bytes);
}

std::size_t most_chunks_in_flight(std::size_t device_count, const MultiGPUConfig& config)
{
    return device_count *
           (static_cast<std::size_t>(config.scheduler.max_streams) + waiting_batches) *
           static_cast<std::size_t>(config.fft.batch_size);
}

} // namespace gr::sparsefft
