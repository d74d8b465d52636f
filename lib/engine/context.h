// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/fork.h"
#include "engine/device_pool.h"
#include "schedule/deployment.h"
#include "schedule/device_set.h"

#include <gnuradio/sparsefft/engine/config.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

namespace gr::sparsefft {

// What an engine shares with the streams made from it. Thread-safe.
class Context
{
public:
    explicit Context(const MultiGPUConfig& config);

    const MultiGPUConfig& config() const { return d_config; }
    std::shared_ptr<DevicePool> pool();
    PerformanceHistory& history() { return *selected().history; }

    // Selects the devices on the first call, and again in a forked child.
    std::shared_ptr<const DeviceSet> device_set();
    // That GPU alone, for samples that lie on it. Throws std::invalid_argument unless it
    // is selected.
    std::shared_ptr<const DeviceSet> set_of_gpu(int device_id);

    std::uint64_t pattern(std::uint64_t chunk_index) const;

    std::shared_ptr<Deployment> deploy(const Plan& plan);

private:
    // A forked child selects anew.
    struct Selected {
        ~Selected();

        std::shared_ptr<DevicePool> pool = DevicePool::instance();
        std::shared_ptr<PerformanceHistory> history =
            std::make_shared<PerformanceHistory>();
        std::mutex mutex;
        std::shared_ptr<const DeviceSet> device_set;
        std::map<int, std::shared_ptr<const DeviceSet>> gpu_sets;
    };
    Selected& selected();

    MultiGPUConfig d_config;
    std::uint64_t d_seed;
    PerProcess<Selected> d_selected{ std::make_unique<Selected>() };
};

} // namespace gr::sparsefft
