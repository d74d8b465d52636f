// SPDX-License-Identifier: GPL-3.0-or-later
#include "engine/context.h"

#include "algorithm/sampling.h"
#include "core/message.h"
#include "engine/self_test.h"

#include <random>
#include <utility>

namespace gr::sparsefft {
namespace {

// Not in validate(), which Python calls as it sets the options one by one.
void validate_ratios(const MultiGPUConfig& config)
{
    const bool is_manual = config.distribution == Distribution::manual;
    require(is_manual || config.manual_ratios.empty(),
            "manual_ratios needs distribution=manual, and distribution is ",
            to_string(config.distribution));
    require(
        !is_manual || !config.manual_ratios.empty(),
        "manual_ratios is empty: distribution=manual needs one for each selected device");
}

} // namespace

Context::Context(const MultiGPUConfig& config)
    : d_config(config),
      d_seed(config.gpu.random_seed ? *config.gpu.random_seed : std::random_device()())
{
    validate(config);
    validate_ratios(config);
}

Context::Selected::~Selected()
{
    if (device_set) {
        pool->release(device_set->selected());
    }
}

Context::Selected& Context::selected()
{
    return d_selected.get([](Selected&) { return std::make_unique<Selected>(); });
}

std::shared_ptr<DevicePool> Context::pool() { return selected().pool; }

std::shared_ptr<const DeviceSet> Context::device_set()
{
    Selected& own = selected();
    const std::lock_guard lock(own.mutex);
    if (!own.device_set) {
        const Devices devices = own.pool->select(d_config);
        try {
            own.device_set =
                std::make_shared<DeviceSet>(d_config,
                                            devices,
                                            own.pool->spare_cores(d_config, devices),
                                            own.history,
                                            self_test);
        } catch (...) {
            own.pool->release(devices);
            throw;
        }
    }
    return own.device_set;
}

std::shared_ptr<const DeviceSet> Context::set_of_gpu(int device_id)
{
    const auto whole = device_set();
    for (std::size_t member = 0; member < whole->on_merit(); ++member) {
        if ((*whole)[member].device->identity().device_id == device_id) {
            whole->self_test(member);
        }
    }
    Selected& own = selected();
    const std::lock_guard lock(own.mutex);
    if (const auto known = own.gpu_sets.find(device_id); known != own.gpu_sets.end()) {
        return known->second;
    }
    std::string ids;
    for (const auto& device : whole->selected()) {
        if (!device->traits().has_own_memory) {
            continue;
        }
        if (device->identity().device_id == device_id) {
            MultiGPUConfig alone = d_config;
            alone.distribution = Distribution::equal;
            alone.manual_ratios.clear();
            return own.gpu_sets[device_id] = std::make_shared<DeviceSet>(
                       alone, Devices{ device }, Devices{}, own.history);
        }
        ids += message(ids.empty() ? "" : ", ", device->identity().device_id);
    }
    throw std::invalid_argument(
        message("the samples are on GPU ",
                device_id,
                ", but with backend=",
                to_string(d_config.gpu.backend),
                " this engine has selected ",
                ids.empty() ? "no GPU" : "only GPU " + ids,
                ": select that GPU, or copy the samples to the host"));
}

std::uint64_t Context::pattern(std::uint64_t chunk_index) const
{
    return pattern_of(d_seed, chunk_index);
}

std::shared_ptr<Deployment> Context::deploy(const Plan& plan)
{
    return std::make_shared<Deployment>(plan, device_set());
}

} // namespace gr::sparsefft
