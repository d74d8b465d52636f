// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/device.h"
#include "core/message.h"
#include "cuda/runtime.h"
#include "cuda/solver.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace gr::sparsefft::cuda {
namespace {

constexpr std::pair<int, int> oldest_capability{ 7, 5 };
// Events are polled, because a host callback never fires after an error.
constexpr std::chrono::microseconds poll_interval{ 20 };

// One worker stages and queues each batch on its stream, and reports those that have
// ended.
class CudaDevice : public Device
{
public:
    explicit CudaDevice(GPUDeviceInfo info)
        : d_info(std::move(info)), d_thread([this] { serve(); })
    {
    }

    CudaDevice(const CudaDevice&) = delete;
    CudaDevice& operator=(const CudaDevice&) = delete;

    ~CudaDevice() override
    {
        {
            const std::lock_guard lock(d_mutex);
            d_closing = true;
        }
        d_wake.notify_one();
        d_thread.join();
    }

    GPUDeviceInfo info() const override
    {
        GPUDeviceInfo info = d_info;
        try {
            const DeviceScope scope(info.device_id);
            check(cudaMemGetInfo(&info.memory_free, &info.memory_total),
                  "cudaMemGetInfo");
        } catch (const std::runtime_error& error) {
            warn("GPU ", info.device_id, " does not answer: ", error.what());
            info.is_available = false;
        }
        return info;
    }

    GPUDeviceInfo identity() const override { return d_info; }

    std::unique_ptr<Workspace> prepare(const Plan& plan,
                                       const MultiGPUConfig& config) override
    {
        return make_solver(d_info.device_id, *d_pool, plan, config);
    }

    void submit(Batch& batch) override
    {
        {
            const std::lock_guard lock(d_mutex);
            d_queue.push_back(&batch);
        }
        d_wake.notify_one();
    }

private:
    // The next batch to start. While others run, it is null if none comes within a poll.
    Batch* next_batch(std::unique_lock<std::mutex>& lock)
    {
        const auto has_news = [this] { return d_closing || !d_queue.empty(); };
        if (d_running.empty()) {
            d_wake.wait(lock, has_news);
        } else {
            d_wake.wait_for(lock, poll_interval, has_news);
        }
        if (d_queue.empty()) {
            return nullptr;
        }
        Batch* batch = d_queue.front();
        d_queue.erase(d_queue.begin());
        return batch;
    }

    void serve()
    {
        pthread_setname_np(pthread_self(), "sparsefft-gpu");
        for (std::unique_lock lock(d_mutex); !d_closing; lock.lock()) {
            Batch* fresh = next_batch(lock);
            lock.unlock();
            if (fresh != nullptr && !advance(*fresh, true)) {
                d_running.push_back(fresh);
            }
            d_running.erase(
                std::remove_if(d_running.begin(),
                               d_running.end(),
                               [this](Batch* batch) { return advance(*batch, false); }),
                d_running.end());
        }
    }

    // Returns whether the batch has ended, well or badly, and has been handed back.
    bool advance(Batch& batch, bool is_fresh) const
    {
        auto& solver = *static_cast<Solver*>(batch.workspace);
        try {
            if (is_fresh) {
                check(cudaSetDevice(d_info.device_id), "cudaSetDevice");
                solver.start(batch);
                return false;
            }
            if (!solver.try_finish(batch)) {
                return false;
            }
        } catch (const std::exception& error) {
            const std::runtime_error failure(
                message("GPU ", d_info.device_id, ": ", error.what()));
            for (Task* task : batch.tasks) {
                task->error = std::make_exception_ptr(failure);
            }
        }
        batch.finished();
        return true;
    }

    const GPUDeviceInfo d_info;
    const std::shared_ptr<MemoryPool> d_pool = std::make_shared<MemoryPool>();
    std::mutex d_mutex;
    std::condition_variable d_wake;
    std::vector<Batch*> d_queue;
    bool d_closing = false;
    // The worker's own.
    std::vector<Batch*> d_running;
    std::thread d_thread;
};

std::shared_ptr<Device> open_device(int device_id)
{
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, device_id), "cudaGetDeviceProperties");
    GPUDeviceInfo info;
    info.device_id = device_id;
    info.backend = Backend::cuda;
    info.device_name = properties.name;
    info.memory_total = properties.totalGlobalMem;
    info.compute_capability = { properties.major, properties.minor };
    info.compute_units = properties.multiProcessorCount;
    info.max_threads_per_block = properties.maxThreadsPerBlock;
    if (info.compute_capability < oldest_capability) {
        throw std::runtime_error(message(info.device_name,
                                         " has compute capability ",
                                         properties.major,
                                         ".",
                                         properties.minor,
                                         ", and ",
                                         oldest_capability.first,
                                         ".",
                                         oldest_capability.second,
                                         " is needed"));
    }
    return std::make_shared<CudaDevice>(info);
}

} // namespace
} // namespace gr::sparsefft::cuda

namespace gr::sparsefft {

extern "C" void sparsefft_find_gpus(GpuDiscovery& discovery)
{
    // On an error the count is left unwritten.
    int count = 0;
    if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
        discovery.problems.push_back(
            message("CUDA finds no GPU: ", cudaGetErrorString(status)));
        return;
    }
    for (int device_id = 0; device_id < count; ++device_id) {
        try {
            discovery.devices.push_back(cuda::open_device(device_id));
        } catch (const std::runtime_error& error) {
            discovery.problems.push_back(
                message("GPU ", device_id, " is left out: ", error.what()));
        }
    }
}

} // namespace gr::sparsefft
