// SPDX-License-Identifier: GPL-3.0-or-later
#include "schedule/performance_history.h"

#include <algorithm>

namespace gr::sparsefft {

void PerformanceHistory::add_device(int device_id)
{
    const std::lock_guard lock(d_mutex);
    d_times.try_emplace(device_id);
}

void PerformanceHistory::record(int device_id, double seconds)
{
    const std::lock_guard lock(d_mutex);
    Times& times = d_times.at(device_id);
    times.ring[times.recorded++ % kept_times] = seconds;
}

PerformanceStats PerformanceHistory::stats() const
{
    const std::lock_guard lock(d_mutex);
    PerformanceStats stats;
    for (const auto& [device_id, times] : d_times) {
        const std::size_t oldest = times.recorded - std::min(times.recorded, kept_times);
        for (std::size_t index = oldest; index < times.recorded; ++index) {
            stats[device_id].push_back(times.ring[index % kept_times]);
        }
    }
    return stats;
}

void PerformanceHistory::reset()
{
    const std::lock_guard lock(d_mutex);
    for (auto& entry : d_times) {
        entry.second.recorded = 0;
    }
}

} // namespace gr::sparsefft
