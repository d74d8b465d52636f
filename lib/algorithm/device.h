// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/plan.h"

#include <gnuradio/sparsefft/engine/chunk_stream.h>
#include <gnuradio/sparsefft/engine/device_info.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace gr::sparsefft {

// One chunk on its way through a device.
struct Task {
    // The whole chunk, or if `gathered`, only the plan's extents, back to back.
    const void* samples = nullptr;
    bool gathered = false;
    std::uint64_t pattern = 0;

    // The device fills in all but `start`, or else `error`.
    ChunkReport report;
    std::exception_ptr error;
};

// A device's FFT plans and buffers for one plan. Only that device looks further in.
class Workspace
{
public:
    virtual ~Workspace() = default;

    // How many batches it can run at once, and the most chunks in one.
    std::size_t streams = 1;
    std::size_t batch_chunks = 1;
};

// Tasks of one plan that travel together. Its owner leaves it alone until finished().
class Batch
{
public:
    virtual ~Batch() = default;
    // Called once, on whichever thread saw the work end, with no lock of the device held.
    virtual void finished() = 0;

    Workspace* workspace = nullptr;
    // Which of the workspace's streams is its own.
    std::size_t stream = 0;
    std::vector<Task*> tasks;
};

// A device has too little memory for even one chunk of a plan.
struct NoRoom : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// A GPU or one CPU core, shared by every engine in the process. All of it is thread-safe.
// A result depends on the plan, the pattern and the samples, never on its batch.
class Device
{
public:
    virtual ~Device() = default;

    virtual GPUDeviceInfo info() const = 0;
    // The part of that which never changes, without asking a driver.
    virtual GPUDeviceInfo identity() const { return info(); }

    // Does all the planning and allocation that the plan's chunks will need, or throws
    // NoRoom.
    virtual std::unique_ptr<Workspace> prepare(const Plan& plan,
                                               const MultiGPUConfig& config) = 0;

    // Queues a batch without waiting. Batches start in the order given.
    virtual void submit(Batch& batch) = 0;

    // For a caller who would only wait: an idle CPU core borrows the caller's thread,
    // which saves two thread switches. Returns false, having done nothing, otherwise.
    virtual bool try_run_here(Batch& /*batch*/) { return false; }
};

using Devices = std::vector<std::shared_ptr<Device>>;

// The GPUs of this machine, and in words for its user, why any or all are not among them.
struct GpuDiscovery {
    Devices devices;
    std::vector<std::string> problems;
};

// The one entry of the CUDA plugin.
extern "C" void sparsefft_find_gpus(GpuDiscovery& discovery);

} // namespace gr::sparsefft
