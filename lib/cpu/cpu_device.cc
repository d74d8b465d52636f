// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/cpu_device.h"

#include "core/message.h"
#include "cpu/solver.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace gr::sparsefft::cpu {
namespace {

// Waking a thread takes tens of microseconds, so short tasks travel together. A longer
// batch would only add latency.
constexpr double batch_seconds = 250e-6;

std::size_t pages_to_bytes(int name)
{
    return static_cast<std::size_t>(sysconf(name) * sysconf(_SC_PAGESIZE));
}

// A worker that woke by taking the core from the thread that feeds it would starve itself
// and the others. A real-time policy that the user has set is left alone.
void yield_to_feeders()
{
    const sched_param no_priority{};
    if (sched_getscheduler(0) == SCHED_OTHER) {
        sched_setscheduler(0, SCHED_BATCH, &no_priority);
    }
}

void run(Batch& batch)
{
    for (Task* task : batch.tasks) {
        try {
            static_cast<Solver*>(batch.workspace)->solve(*task);
        } catch (...) {
            task->error = std::current_exception();
        }
    }
}

class CpuDevice : public Device
{
public:
    explicit CpuDevice(int core) : d_core(core) {}

    ~CpuDevice() override
    {
        {
            const std::lock_guard lock(d_mutex);
            d_closing = true;
        }
        d_wake.notify_one();
        if (d_thread.joinable()) {
            d_thread.join();
        }
    }

    GPUDeviceInfo info() const override
    {
        GPUDeviceInfo info;
        info.device_id = first_cpu_device_id + d_core;
        info.backend = Backend::cpu;
        info.device_name = message("CPU core ", d_core);
        info.memory_total = pages_to_bytes(_SC_PHYS_PAGES);
        info.memory_free = pages_to_bytes(_SC_AVPHYS_PAGES);
        return info;
    }

    std::unique_ptr<Workspace> prepare(const Plan& plan,
                                       const MultiGPUConfig& config) override
    {
        auto solver = make_solver(plan);
        solver->batch_chunks = static_cast<std::size_t>(
            std::clamp(batch_seconds / plan.expected_seconds,
                       1.0,
                       static_cast<double>(config.fft.batch_size)));
        return solver;
    }

    void submit(Batch& batch) override
    {
        {
            const std::lock_guard lock(d_mutex);
            if (!d_thread.joinable()) {
                d_thread = std::thread([this] { serve(); });
            }
            d_queue.push_back(&batch);
        }
        d_wake.notify_one();
    }

    bool try_run_here(Batch& batch) override
    {
        std::unique_lock lock(d_mutex);
        if (d_busy || !d_queue.empty()) {
            return false;
        }
        run_as_this_device(batch, lock);
        if (!d_queue.empty()) {
            d_wake.notify_one();
        }
        return true;
    }

private:
    void serve()
    {
        pthread_setname_np(pthread_self(), "sparsefft");
        yield_to_feeders();
        std::unique_lock lock(d_mutex);
        while (true) {
            d_wake.wait(lock,
                        [this] { return d_closing || (!d_busy && !d_queue.empty()); });
            if (d_closing) {
                return;
            }
            Batch* batch = d_queue.front();
            d_queue.erase(d_queue.begin());
            run_as_this_device(*batch, lock);
        }
    }

    void run_as_this_device(Batch& batch, std::unique_lock<std::mutex>& lock)
    {
        d_busy = true;
        lock.unlock();
        run(batch);
        batch.finished();
        lock.lock();
        d_busy = false;
    }

    int d_core;
    std::mutex d_mutex;
    std::condition_variable d_wake;
    // At most one batch for each scheduler.
    std::vector<Batch*> d_queue;
    bool d_busy = false;
    bool d_closing = false;
    std::thread d_thread;
};

int usable_cores()
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        return CPU_COUNT(&allowed);
    }
    return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

} // namespace

std::vector<std::shared_ptr<Device>> make_devices()
{
    std::vector<std::shared_ptr<Device>> devices;
    const int cores = usable_cores();
    devices.reserve(static_cast<std::size_t>(cores));
    for (int core = 0; core < cores; ++core) {
        devices.push_back(std::make_shared<CpuDevice>(core));
    }
    return devices;
}

} // namespace gr::sparsefft::cpu
