// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/device.h"

#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace gr::sparsefft {

// The devices of the process, which all engines share so that none is oversubscribed.
// GPUs are looked for and tested only once somebody asks for them. Thread-safe.
class DevicePool
{
public:
    // It lasts as long as anyone holds it.
    static std::shared_ptr<DevicePool> instance();

    explicit DevicePool(const Devices& cores);

    // GPUs first, those that failed their test too.
    std::vector<GPUDeviceInfo> describe();
    std::vector<std::string> gpu_problems();

    // Under `max_devices`, the least used. Throws std::runtime_error if there is none.
    Devices select(const MultiGPUConfig& config);
    void release(const Devices& selected);

private:
    struct Member {
        std::shared_ptr<Device> device;
        Backend backend;
        bool is_sound = true;
        std::size_t users = 0;
    };

    void add_gpus();
    std::vector<Member*> sound_members(Backend backend);

    std::mutex d_mutex;
    std::vector<Member> d_members;
    bool d_has_sought_gpus = false;
    std::vector<std::string> d_gpu_problems;
};

} // namespace gr::sparsefft
