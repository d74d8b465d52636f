// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "schedule/deployment.h"

#include <gnuradio/sparsefft/engine/config.h>

#include <memory>
#include <mutex>
#include <vector>

namespace gr::sparsefft {

// The devices of the process, which every engine shares so that none is oversubscribed.
// The pool, and its threads, last as long as someone holds it.
class DevicePool
{
public:
    static std::shared_ptr<DevicePool> instance();

    explicit DevicePool(Devices devices);

    const Devices& devices() const { return d_devices; }

    // The devices that the options allow, by id. Under `max_devices` it takes those with
    // the fewest users. Throws std::runtime_error if there is none.
    Devices select(const MultiGPUConfig& config);
    void release(const Devices& selected);

private:
    Devices d_devices;
    std::mutex d_mutex;
    std::vector<int> d_users;
};

} // namespace gr::sparsefft
