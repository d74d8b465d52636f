// SPDX-License-Identifier: GPL-3.0-or-later
#include "schedule/scheduler.h"

#include "core/background_thread.h"
#include "core/spin.h"
#include "schedule/dispatcher.h"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <utility>

namespace gr::sparsefft {
namespace {

using namespace std::chrono_literals;

// A deadline is noticed within two of these.
std::chrono::milliseconds tick_for(const MultiGPUConfig& config)
{
    return std::clamp(
        std::chrono::milliseconds(config.device_timeout_ms / 8), 1ms, 250ms);
}

} // namespace

class Scheduler::Shared : public Driver, public std::enable_shared_from_this<Shared>
{
public:
    Shared(std::shared_ptr<const DeviceSet> device_set, std::function<void()> on_ready)
        : d_tick(tick_for(device_set->config())),
          d_on_ready(std::move(on_ready)),
          d_devices(std::move(device_set)),
          d_dispatcher(d_devices, *this)
    {
    }

    // Only the caller's thread changes the list, so it can read its size and oldest job
    // without the lock.
    const JobQueue& jobs() const { return d_dispatcher.jobs(); }

    void submit(Job& job)
    {
        job.submitted_at = Clock::now();
        const auto lock = lock_briefly_held(d_mutex);
        d_dispatcher.add(job);
        d_owes_flush = jobs().waiting() < job.deployment->batch_chunks();
        if (!d_owes_flush) {
            change([&] { d_dispatcher.dispatch(); });
        }
    }

    void flush()
    {
        if (std::exchange(d_owes_flush, false)) {
            const auto lock = lock_briefly_held(d_mutex);
            change([&] { d_dispatcher.dispatch(); });
        }
    }

    void run(Job* jobs, std::size_t count)
    {
        auto lock = lock_briefly_held(d_mutex);
        std::for_each(jobs, jobs + count, [&](Job& job) { d_dispatcher.add(job); });
        d_offers_thread = true;
        change([&] { d_dispatcher.dispatch(); });
        d_offers_thread = false;
        while (d_borrowing != nullptr) {
            BatchSlot& slot = *d_borrowing;
            lock.unlock();
            const bool has_run = slot.device.try_run_here(slot);
            lock = lock_briefly_held(d_mutex);
            if (!has_run) {
                d_borrowing = nullptr;
                slot.deadline.resume();
                send(slot);
            }
        }
        if (!d_is_all_done && count > 1) {
            lock.unlock();
            lock_on_news(lock, [&] { return d_is_all_done.load(); });
        }
        for (std::size_t index = 0; index < count; ++index) {
            wait_for(jobs[index], lock);
            d_dispatcher.pop();
        }
    }

    void record_split(const Deployment& deployment, double seconds)
    {
        if (deployment.arbiter()) {
            const auto lock = lock_briefly_held(d_mutex);
            deployment.arbiter()->record_split(seconds, now());
        }
    }

    Job* front(std::chrono::microseconds timeout)
    {
        auto lock = lock_briefly_held(d_mutex);
        if (timeout.count() > 0 && jobs().size() > 0) {
            d_awaited = jobs().oldest();
            d_changed.wait_for(lock, timeout, [&] { return jobs().is_oldest_done(); });
            d_awaited = nullptr;
        }
        return jobs().is_oldest_done() ? jobs().oldest() : nullptr;
    }

    void wait_for(const Job& job)
    {
        auto lock = lock_briefly_held(d_mutex);
        wait_for(job, lock);
    }

    void pop()
    {
        // The mean is of about this many.
        constexpr double latest_chunks = 16;
        const double latency = seconds_since(jobs().oldest()->submitted_at);
        const auto lock = lock_briefly_held(d_mutex);
        d_dispatcher.pop();
        d_latency += (latency - d_latency) / std::min(++d_popped, latest_chunks);
        d_worst_latency = std::max(d_worst_latency, latency);
    }

    void clear()
    {
        const std::lock_guard lock(d_mutex);
        d_dispatcher.clear();
    }

    StreamStats stats()
    {
        const std::lock_guard lock(d_mutex);
        return { d_dispatcher.loads(), d_latency, d_worst_latency, jobs().size() };
    }

    void close()
    {
        std::unique_lock lock(d_mutex);
        d_dispatcher.clear();
        d_is_closing = true;
        d_changed.wait_for(lock, closing_patience, [&] {
            return !d_dispatcher.expects_batches() && d_invitations == 0;
        });
        const bool is_deserted = !d_dispatcher.has_batches();
        lock.unlock();
        d_watchdog_wake.notify_one();
        if (is_deserted) {
            d_watchdog.ends_within(closing_patience);
        }
    }

private:
    void wait_for(const Job& job, std::unique_lock<std::mutex>& lock)
    {
        d_awaited = &job;
        d_changed.wait(lock, [&] { return job.state == Job::State::done; });
        d_awaited = nullptr;
    }

    // Whatever can end a job goes through here, with the lock held.
    template <class Event>
    void change(Event event)
    {
        const bool was_ready = jobs().is_oldest_done();
        event();
        d_is_all_done = jobs().unfinished() == 0;
        if (d_is_closing ||
            (d_awaited != nullptr && d_awaited->state == Job::State::done)) {
            d_changed.notify_one();
        }
        if (!was_ready && jobs().is_oldest_done() && d_on_ready) {
            d_on_ready();
        }
    }

    void start(BatchSlot& slot) override
    {
        if (slot.device.traits().can_borrow_thread &&
            std::exchange(d_offers_thread, false)) {
            // Moving it would not free the caller.
            slot.deadline.pause();
            d_borrowing = &slot;
        } else {
            send(slot);
        }
    }

    void prepare(const std::shared_ptr<Deployment>& deployment, Step step) override
    {
        BackgroundThread().start([self = shared_from_this(), deployment, step] {
            deployment->prepare(step);
            const std::lock_guard lock(self->d_mutex);
            self->change([&] { self->d_dispatcher.prepared(); });
        });
    }

    void invite(const std::shared_ptr<Deployment>& deployment,
                std::size_t member) override
    {
        // A plan that ends during the self-test is neither kept nor made.
        BackgroundThread().start(
            [self = shared_from_this(), plan = std::weak_ptr(deployment), member] {
                self->d_devices->self_test(member);
                if (const auto wanted = plan.lock()) {
                    wanted->join(member);
                }
                const std::lock_guard lock(self->d_mutex);
                self->change([&] { --self->d_invitations; });
            });
        ++d_invitations;
    }

    double now() const override { return seconds_since(d_made_at); }

    void send(BatchSlot& slot)
    {
        if (!d_watchdog.is_started()) {
            d_watchdog.start([self = shared_from_this()] { self->watch(); });
        }
        if (!std::exchange(d_has_sent, true) && d_is_watchdog_asleep) {
            d_watchdog_wake.notify_one();
        }
        slot.device.submit(slot);
    }

    // The lock is held to the end, since the scheduler may be destroyed right after.
    void finished(BatchSlot& slot) override
    {
        const auto lock = lock_briefly_held(d_mutex);
        if (&slot == d_borrowing) {
            d_borrowing = nullptr;
            d_offers_thread = true;
        }
        change([&] { d_dispatcher.finish(slot); });
        d_offers_thread = false;
        if (d_is_closing) {
            d_watchdog_wake.notify_one();
        }
    }

    // It counts ticks and not the clock, so a process that was stopped, as by Ctrl-Z,
    // does not wake to find every device late.
    void watch()
    {
        pthread_setname_np(pthread_self(), "sparsefft-watch");
        std::unique_lock lock(d_mutex);
        const auto is_over = [&] { return d_is_closing && !d_dispatcher.has_batches(); };
        while (!d_watchdog_wake.wait_for(lock, d_tick, is_over)) {
            change([&] {
                d_dispatcher.pass_time(std::chrono::duration<double>(d_tick).count());
            });
            if (!std::exchange(d_has_sent, false) && jobs().unfinished() == 0 &&
                !d_dispatcher.expects_batches()) {
                d_is_watchdog_asleep = true;
                d_watchdog_wake.wait(lock, [&] { return d_has_sent || is_over(); });
                d_is_watchdog_asleep = false;
            }
        }
    }

    const std::chrono::milliseconds d_tick;
    const std::function<void()> d_on_ready;
    const std::shared_ptr<const DeviceSet> d_devices;
    const Clock::time_point d_made_at = Clock::now();
    // The caller's own.
    bool d_owes_flush = false;

    std::mutex d_mutex;
    Dispatcher d_dispatcher;
    std::condition_variable d_changed;
    const Job* d_awaited = nullptr;
    std::atomic<bool> d_is_all_done{ false };
    bool d_is_closing = false;
    std::size_t d_invitations = 0;

    // In run(), the next batch for a core is kept for the caller's thread.
    bool d_offers_thread = false;
    BatchSlot* d_borrowing = nullptr;

    BackgroundThread d_watchdog;
    std::condition_variable d_watchdog_wake;
    bool d_is_watchdog_asleep = false;
    // Since the last tick.
    bool d_has_sent = false;

    double d_popped = 0;
    double d_latency = 0;
    double d_worst_latency = 0;
};

Scheduler::Scheduler(std::shared_ptr<const DeviceSet> device_set,
                     std::function<void()> on_ready)
    : d_shared(std::make_shared<Shared>(std::move(device_set), std::move(on_ready)))
{
}

Scheduler::~Scheduler() { d_shared->close(); }

std::size_t Scheduler::in_flight() const { return d_shared->jobs().size(); }
void Scheduler::submit(Job& job) { d_shared->submit(job); }
void Scheduler::flush() { d_shared->flush(); }
void Scheduler::run(Job* jobs, std::size_t count) { d_shared->run(jobs, count); }
void Scheduler::record_split(const Deployment& deployment, double seconds)
{
    d_shared->record_split(deployment, seconds);
}
const Job& Scheduler::oldest() const { return *d_shared->jobs().oldest(); }
Job* Scheduler::front(std::chrono::microseconds timeout)
{
    return d_shared->front(timeout);
}
void Scheduler::wait_for(const Job& job) { d_shared->wait_for(job); }
void Scheduler::pop() { d_shared->pop(); }
void Scheduler::clear() { d_shared->clear(); }
StreamStats Scheduler::stats() const { return d_shared->stats(); }

} // namespace gr::sparsefft
