// SPDX-License-Identifier: GPL-3.0-or-later
#include "engine/context.h"

#include "algorithm/sampling.h"

#include <random>

namespace gr::sparsefft {

Context::Context(const MultiGPUConfig& config)
    : d_config(config),
      d_seed(config.gpu.random_seed ? *config.gpu.random_seed : std::random_device()()),
      d_pool(DevicePool::instance())
{
    validate(config);
}

Context::~Context() { d_pool->release(d_devices); }

const Devices& Context::devices()
{
    const std::lock_guard lock(d_mutex);
    if (d_devices.empty()) {
        d_devices = d_pool->select(d_config);
    }
    return d_devices;
}

std::uint64_t Context::pattern(std::uint64_t chunk_index) const
{
    return pattern_of(d_seed, chunk_index);
}

std::shared_ptr<const Deployment> Context::deploy(const Plan& plan)
{
    return std::make_shared<const Deployment>(plan, d_config, devices());
}

} // namespace gr::sparsefft
