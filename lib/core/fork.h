// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

// A forked child has none of its parent's other threads, and all the locks that they
// held.
namespace gr::sparsefft {

// What all engines share. A thread that holds several takes them in this order, and
// planner_mutex() last.
enum class ProcessLock { device_pool, gpu_healths, shared_tables };

// fork() waits for these and for planner_mutex(), so a child finds them free.
std::mutex& process_mutex(ProcessLock lock);

// One more in a child than in its parent.
unsigned fork_depth();

// An object that has threads or locks. A child makes its own, and never destroys its
// parent's, which would wait for those. Thread-safe.
template <class T>
class PerProcess
{
public:
    explicit PerProcess(std::unique_ptr<T> value) : d_entry(new Entry{ std::move(value) })
    {
    }
    PerProcess(const PerProcess&) = delete;
    PerProcess& operator=(const PerProcess&) = delete;

    ~PerProcess()
    {
        if (const Entry* entry = d_entry; entry->depth == fork_depth()) {
            delete entry;
        }
    }

    // At the first use in a child, renew(the parent's) returns the child's, or throws.
    template <class Renew>
    T& get(Renew renew)
    {
        Entry* entry = d_entry;
        if (entry->depth != fork_depth()) {
            auto own = std::make_unique<Entry>(Entry{ renew(*entry->value) });
            if (d_entry.compare_exchange_strong(entry, own.get())) {
                entry = own.release();
            }
        }
        return *entry->value;
    }

private:
    struct Entry {
        std::unique_ptr<T> value;
        unsigned depth = fork_depth();
    };
    std::atomic<Entry*> d_entry;
};

} // namespace gr::sparsefft
