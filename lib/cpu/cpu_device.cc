// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/cpu_device.h"

#include "algorithm/turn_queue.h"
#include "core/background_thread.h"
#include "core/clock.h"
#include "core/cores.h"
#include "core/message.h"
#include "core/spin.h"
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

// Here the result is still in the cache, and every core can do its share. An error is no
// fault of this core's: the task's owner tries again, and gets it then.
void format(Task& task)
{
    try {
        task.formatted = task.formatter ? (*task.formatter)(task.report.result) : nullptr;
    } catch (...) {
        task.formatted = nullptr;
    }
}

void solve(Batch& batch)
{
    const Clock::time_point start = Clock::now();
    batch.has_started = true;
    try {
        const auto& tasks = batch.tasks;
        for (std::size_t index = 0; index < tasks.size() && !batch.is_withdrawn;
             ++index) {
            const Task* next =
                index + 1 < tasks.size() ? tasks[index + 1].get() : nullptr;
            static_cast<Solver&>(*batch.workspace).solve(*tasks[index], next);
            format(*tasks[index]);
        }
    } catch (...) {
        batch.error = std::current_exception();
    }
    TurnQueue::charge(batch, seconds_since(start));
}

// One core's queue. Its thread shares it with the device, which a hung one outlives.
class Core : public std::enable_shared_from_this<Core>
{
public:
    bool is_idle() const { return d_held == 0; }

    void submit(Batch& batch)
    {
        auto lock = lock_briefly_held(d_mutex);
        d_queue.push(batch);
        ++d_held;
        // Whoever is being this core looks at the queue when it is done.
        if (!d_is_busy) {
            wake(lock);
        }
    }

    bool try_run_here(Batch& batch)
    {
        auto lock = lock_briefly_held(d_mutex);
        if (d_is_busy || !d_queue.empty()) {
            return false;
        }
        ++d_held;
        run(batch, lock);
        if (!d_queue.empty()) {
            wake(lock);
        }
        return true;
    }

    void close()
    {
        {
            const std::lock_guard lock(d_mutex);
            d_is_closing = true;
        }
        d_wake.notify_one();
        d_thread.ends_within(closing_patience);
    }

private:
    void wake(std::unique_lock<std::mutex>& lock)
    {
        if (!d_thread.is_started()) {
            d_thread.start([self = shared_from_this()] { self->serve(); });
        }
        lock.unlock();
        d_wake.notify_one();
    }

    void serve()
    {
        pthread_setname_np(pthread_self(), "sparsefft");
        yield_to_feeders();
        std::unique_lock lock(d_mutex);
        while (true) {
            d_wake.wait(lock, [this] {
                return d_is_closing || (!d_is_busy && !d_queue.empty());
            });
            if (d_is_closing) {
                return;
            }
            Batch& batch = d_queue.pop();
            const bool has_sequel = batch.tasks.front()->step != Step::whole;
            run(batch, lock);
            if (has_sequel && d_queue.empty()) {
                lock.unlock();
                lock_on_news(lock, [this] { return !is_idle(); });
            }
        }
    }

    void run(Batch& batch, std::unique_lock<std::mutex>& lock)
    {
        d_is_busy = true;
        lock.unlock();
        solve(batch);
        --d_held;
        batch.finished();
        lock = lock_briefly_held(d_mutex);
        d_is_busy = false;
    }

    std::mutex d_mutex;
    std::condition_variable d_wake;
    // At most one batch for each scheduler.
    TurnQueue d_queue;
    // Those that wait, and the one that runs.
    std::atomic<int> d_held{ 0 };
    bool d_is_busy = false;
    bool d_is_closing = false;
    BackgroundThread d_thread;
};

GPUDeviceInfo identity_of(int core)
{
    GPUDeviceInfo info;
    info.device_id = first_cpu_device_id + core;
    info.backend = Backend::cpu;
    info.device_name = message("CPU core ", core);
    info.memory_total = pages_to_bytes(_SC_PHYS_PAGES);
    return info;
}

class CpuDevice : public Device
{
public:
    explicit CpuDevice(int core) : Device(identity_of(core), core_traits()) {}
    ~CpuDevice() override { d_core->close(); }

    std::shared_ptr<Workspace> prepare(const Plan& plan,
                                       const MultiGPUConfig& config) override
    {
        auto solver = make_solver(plan);
        solver->batch_chunks = static_cast<std::size_t>(
            std::clamp(batch_seconds / plan.expected_seconds,
                       1.0,
                       static_cast<double>(config.fft.batch_size)));
        return solver;
    }

    void submit(Batch& batch) override { d_core->submit(batch); }
    bool is_idle() const override { return d_core->is_idle(); }
    bool try_run_here(Batch& batch) override { return d_core->try_run_here(batch); }

private:
    std::size_t free_bytes() const override { return pages_to_bytes(_SC_AVPHYS_PAGES); }

    std::shared_ptr<Core> d_core = std::make_shared<Core>();
};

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
