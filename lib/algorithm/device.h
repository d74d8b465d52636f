// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/device_traits.h"
#include "algorithm/health.h"
#include "algorithm/plan.h"
#include "algorithm/task.h"

#include <gnuradio/sparsefft/engine/device_info.h>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace gr::sparsefft {

// A device's FFT plans and buffers for one plan. Only that device looks further in.
class Workspace
{
public:
    virtual ~Workspace() = default;

    // How many batches it can run at once, and the most chunks in one.
    std::size_t streams = 1;
    std::size_t batch_chunks = 1;
    // Whether a batch may hold any number of neighbouring pieces of a split chunk.
    bool joins_pieces = false;
};

// Tasks of one plan and one step that travel together. Its owner keeps it alive, and
// touches only its flags, until finished(). A hung device never gives it back.
class Batch
{
public:
    virtual ~Batch() = default;
    // Called once, on whichever thread saw the work end, with no lock of the device held.
    virtual void finished() = 0;

    std::shared_ptr<Workspace> workspace;
    // Which of the workspace's streams is its own.
    std::size_t stream = 0;
    std::vector<std::shared_ptr<Task>> tasks;
    // It goes before the batches that wait for the device.
    bool keeps_turn = false;
    // Nobody wants the answers any more.
    std::atomic<bool> is_withdrawn{ false };

    // The device sets these. `seconds` counts no time that it gave to another batch.
    std::atomic<bool> has_started{ false };
    double seconds = 0;
    std::exception_ptr error;
    // The device's own, from one use of the batch to the next: see TurnQueue.
    double turn = 0;
};

// A device has too little memory for even one chunk of a plan.
struct NoRoom : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// A GPU or one CPU core, shared by every engine in the process. All of it is thread-safe.
// A result depends on the plan, the pattern and the samples: never on its batch, nor on
// whether its chunk was split.
class Device
{
public:
    Device(GPUDeviceInfo identity, const DeviceTraits& traits)
        : d_identity(std::move(identity)), d_traits(traits)
    {
    }
    virtual ~Device() = default;

    // All but `memory_free` and `is_available`.
    const GPUDeviceInfo& identity() const { return d_identity; }
    const DeviceTraits& traits() const { return d_traits; }
    // For messages.
    std::string name() const
    {
        return std::string(d_traits.noun) + " " + std::to_string(d_identity.device_id);
    }
    const std::shared_ptr<Health>& health() const { return d_health; }

    GPUDeviceInfo info() const
    {
        GPUDeviceInfo info = d_identity;
        info.memory_free = free_bytes();
        info.is_available = d_health->is_sound();
        return info;
    }

    // Does all the planning and allocation that the plan's chunks will need. Throws
    // NoRoom, or std::runtime_error if the device fails.
    virtual std::shared_ptr<Workspace> prepare(const Plan& plan,
                                               const MultiGPUConfig& config) = 0;

    // Host memory for that many gathered chunks, from which any GPU can upload them
    // directly. Null if there is none, or if staging them would be faster.
    virtual std::shared_ptr<std::byte> pinned_memory(std::size_t /*chunks*/,
                                                     std::size_t /*chunk_bytes*/)
    {
        return nullptr;
    }

    // Waits for the stream that produces samples in this device's memory, however long it
    // takes. Throws std::invalid_argument if they are not there.
    virtual void wait_for_samples(const GpuSamples& /*samples*/)
    {
        throw std::invalid_argument(name() + " cannot read a GPU's memory");
    }

    // Queues a batch without waiting.
    virtual void submit(Batch& batch) = 0;

    // Whether it holds no engine's batch. That can change at any moment.
    virtual bool is_idle() const = 0;

    // For a caller who would only wait: an idle CPU core borrows the caller's thread,
    // which saves two thread switches. Returns false, having done nothing, otherwise.
    virtual bool try_run_here(Batch& /*batch*/) { return false; }

private:
    virtual std::size_t free_bytes() const = 0;

    GPUDeviceInfo d_identity;
    DeviceTraits d_traits;
    std::shared_ptr<Health> d_health = std::make_shared<Health>();
};

using Devices = std::vector<std::shared_ptr<Device>>;

// Is told a batch's time in one stage.
using StageTimer = std::function<void(std::string_view stage, double seconds)>;

// Only tests and benchmarks change these.
struct GpuSearch {
    // Further workers make one card stand for several. Their ids follow the last card's.
    int workers_per_card = 1;
    // For the self-test and for making any plan, as the driver may have kernels to
    // compile.
    std::chrono::milliseconds self_test_patience = std::chrono::minutes(2);
    // A plan that is made while this is set launches its kernels one by one, with events
    // between the stages. It is called on the GPU's worker.
    StageTimer stage_timer;
};

// The GPUs of this machine, and in words for its user, why any or all are not among them.
struct GpuDiscovery {
    Devices devices;
    std::vector<std::string> problems;
};

// The one entry of the CUDA plugin.
extern "C" void sparsefft_find_gpus(const GpuSearch& search, GpuDiscovery& discovery);

} // namespace gr::sparsefft
