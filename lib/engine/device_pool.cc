// SPDX-License-Identifier: GPL-3.0-or-later
#include "engine/device_pool.h"

#ifdef SPARSEFFT_WITH_CPU
#include "cpu/cpu_device.h"
#endif

#include <unistd.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace gr::sparsefft {
namespace {

Devices find_devices()
{
#ifdef SPARSEFFT_WITH_CPU
    return cpu::make_devices();
#else
    return {};
#endif
}

} // namespace

std::shared_ptr<DevicePool> DevicePool::instance()
{
    static std::mutex mutex;
    static std::weak_ptr<DevicePool> current;
    // A forked child inherits the pool without its threads, and needs its own.
    static pid_t owner = 0;

    const std::lock_guard lock(mutex);
    auto pool = current.lock();
    if (!pool || owner != getpid()) {
        pool = std::make_shared<DevicePool>(find_devices());
        current = pool;
        owner = getpid();
    }
    return pool;
}

DevicePool::DevicePool(Devices devices)
    : d_devices(std::move(devices)), d_users(d_devices.size())
{
}

Devices DevicePool::select(const MultiGPUConfig& config)
{
    const Backend backend = config.gpu.backend;
    std::vector<std::size_t> chosen;
    for (std::size_t index = 0; index < d_devices.size(); ++index) {
        if (backend == Backend::automatic ||
            d_devices[index]->info().backend == backend) {
            chosen.push_back(index);
        }
    }
    if (chosen.empty()) {
        throw std::runtime_error(
            backend == Backend::cuda
                ? "backend (cuda) has no device: this build has no CUDA back end"
                : "backend has no device: this build has no CPU back end");
    }

    const std::lock_guard lock(d_mutex);
    const auto most = static_cast<std::size_t>(config.max_devices);
    if (most > 0 && most < chosen.size()) {
        std::stable_sort(chosen.begin(), chosen.end(), [this](auto one, auto other) {
            return d_users[one] < d_users[other];
        });
        chosen.resize(most);
        std::sort(chosen.begin(), chosen.end());
    }
    Devices selected;
    for (const std::size_t index : chosen) {
        ++d_users[index];
        selected.push_back(d_devices[index]);
    }
    return selected;
}

void DevicePool::release(const Devices& selected)
{
    const std::lock_guard lock(d_mutex);
    for (const auto& device : selected) {
        const auto place = std::find(d_devices.begin(), d_devices.end(), device);
        --d_users[static_cast<std::size_t>(place - d_devices.begin())];
    }
}

} // namespace gr::sparsefft
