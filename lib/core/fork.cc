// SPDX-License-Identifier: GPL-3.0-or-later
#include "core/fork.h"

#include <gnuradio/sparsefft/engine/planner_mutex.h>

#include <pthread.h>

#include <array>

namespace gr::sparsefft {
namespace {

std::array<std::mutex, static_cast<std::size_t>(ProcessLock::shared_tables) + 1> mutexes;
// Another may be named before the fork has ended.
std::mutex* locked_planner = nullptr;
std::atomic<unsigned> depth{ 0 };

void lock_all()
{
    for (std::mutex& mutex : mutexes) {
        mutex.lock();
    }
    locked_planner = &planner_mutex();
    locked_planner->lock();
}

void unlock_all()
{
    locked_planner->unlock();
    for (std::mutex& mutex : mutexes) {
        mutex.unlock();
    }
}

void begin_child()
{
    ++depth;
    unlock_all();
}

[[maybe_unused]] const int registered = pthread_atfork(lock_all, unlock_all, begin_child);

} // namespace

std::mutex& process_mutex(ProcessLock lock)
{
    return mutexes[static_cast<std::size_t>(lock)];
}

unsigned fork_depth() { return depth.load(std::memory_order_relaxed); }

} // namespace gr::sparsefft
