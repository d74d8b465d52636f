// SPDX-License-Identifier: GPL-3.0-or-later
#include "schedule/device_set.h"

#include "core/message.h"

#include <algorithm>
#include <numeric>

namespace gr::sparsefft {
namespace {

// In multiprocessors of 128 float32 lanes. Turing's and the A100's have 64. A core counts
// as one.
double compute_weight(const GPUDeviceInfo& info)
{
    const bool is_narrow =
        info.backend == Backend::cuda && info.compute_capability <= std::pair(8, 0);
    return info.compute_units * (is_narrow ? 0.5 : 1);
}

// Those without memory of their own divide the host's among them.
std::vector<double> memory_weights(const Devices& devices)
{
    const auto uses_host = [](const auto& device) {
        return !device->traits().has_own_memory;
    };
    const auto sharers = std::count_if(devices.begin(), devices.end(), uses_host);
    double host_share = 0;
    std::vector<double> weights;
    for (const auto& device : devices) {
        const auto bytes = static_cast<double>(device->info().memory_free + 1);
        if (uses_host(device) && host_share == 0) {
            host_share = bytes / static_cast<double>(sharers);
        }
        weights.push_back(uses_host(device) ? host_share : bytes);
    }
    return weights;
}

std::vector<double> manual_weights(std::vector<double> ratios, const Devices& devices)
{
    std::string ids;
    for (const auto& device : devices) {
        ids += message(ids.empty() ? "" : ", ", device->identity().device_id);
    }
    require(ratios.size() == devices.size(),
            "manual_ratios has ",
            ratios.size(),
            " value(s), and must have one for each of the ",
            devices.size(),
            " selected device(s): ",
            ids);
    // So that their sum cannot overflow.
    const double greatest = *std::max_element(ratios.begin(), ratios.end());
    for (double& ratio : ratios) {
        ratio /= greatest;
    }
    return ratios;
}

std::vector<double> weights_of(const MultiGPUConfig& config, const Devices& devices)
{
    if (config.distribution == Distribution::manual) {
        return manual_weights(config.manual_ratios, devices);
    }
    if (config.distribution == Distribution::memory_based) {
        return memory_weights(devices);
    }
    std::vector<double> weights;
    for (const auto& device : devices) {
        weights.push_back(config.distribution == Distribution::equal
                              ? 1
                              : compute_weight(device->identity()));
    }
    return weights;
}

} // namespace

bool shares_by_speed(const MultiGPUConfig& config)
{
    return config.gpu.backend == Backend::automatic && !config.gpu.random_seed &&
           config.device_ids.empty() && config.max_devices == 0 &&
           config.distribution == MultiGPUConfig().distribution &&
           config.enable_load_balancing;
}

DeviceSet::DeviceSet(const MultiGPUConfig& config,
                     const Devices& selected,
                     const Devices& spare_cores,
                     std::shared_ptr<PerformanceHistory> history,
                     std::function<void(Device&)> self_test)
    : d_config(config), d_history(std::move(history)), d_self_test(std::move(self_test))
{
    const auto first_quick =
        std::find_if(selected.begin(), selected.end(), [](const auto& device) {
            return !device->traits().is_slow_to_start;
        });
    if (shares_by_speed(config) && first_quick != selected.end()) {
        d_on_merit = static_cast<std::size_t>(first_quick - selected.begin());
    }
    const auto add =
        [&](const std::shared_ptr<Device>& device, Rank rank, double weight) {
            d_members.push_back(
                { device, rank, weight, &d_history->of(device->identity().device_id) });
        };
    const std::vector<double> weights = weights_of(config, selected);
    for (std::size_t index = 0; index < selected.size(); ++index) {
        if (index < d_on_merit) {
            add(selected[index], Rank::on_merit, 0);
        } else if (weights[index] > 0) {
            add(selected[index], Rank::sharing, weights[index]);
        } else {
            add(selected[index], Rank::without_share, 1);
        }
    }
    for (const auto& core : spare_cores) {
        add(core, Rank::spare, 1);
    }
}

Devices DeviceSet::selected() const
{
    Devices devices;
    for (const Member& member : d_members) {
        if (member.rank != Rank::spare) {
            devices.push_back(member.device);
        }
    }
    return devices;
}

void DeviceSet::share_out(const Choice& chosen, std::vector<double>& shares) const
{
    shares.assign(size(), 0);
    double fastest = 0;
    for (std::size_t index = 0;
         d_config.distribution == Distribution::adaptive && index < size();
         ++index) {
        if (const double pace = d_members[index].times->pace();
            chosen[index] && pace > 0) {
            shares[index] = 1 / pace;
            fastest = std::max(fastest, shares[index]);
        }
    }
    // One that is not yet measured counts as the fastest, so that it soon is.
    for (std::size_t index = 0; index < size(); ++index) {
        if (chosen[index] && shares[index] == 0) {
            shares[index] = fastest > 0 ? fastest : d_members[index].weight;
        }
    }
    const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
    for (double& share : shares) {
        share = share > 0 ? share / total : 0;
    }
}

bool DeviceSet::has_substitute(std::size_t index) const
{
    return std::any_of(d_members.begin(), d_members.end(), [&](const Member& member) {
        return &member != &d_members[index] && member.rank != Rank::on_merit &&
               member.is_sound();
    });
}

bool DeviceSet::may_any_return() const
{
    return std::any_of(d_members.begin(), d_members.end(), [](const Member& member) {
        return member.may_return();
    });
}

void DeviceSet::set_aside(std::size_t index,
                          Condition condition,
                          const std::string& cause) const
{
    const Device& device = *d_members[index].device;
    const bool has_other_gpu =
        std::any_of(d_members.begin(), d_members.end(), [&](const Member& member) {
            return member.device.get() != &device && !member.traits().is_fallback &&
                   member.is_sound();
        });
    const bool cpu_takes_over =
        !device.traits().is_fallback && !has_other_gpu && has_substitute(index);
    const bool may_return = device.traits().recovers && condition == Condition::hung;
    device.health()->set_aside(condition,
                               message(device.name(),
                                       " is set aside",
                                       may_return ? " until it answers" : "",
                                       cpu_takes_over ? ", and the CPU takes over" : "",
                                       ": ",
                                       cause));
}

} // namespace gr::sparsefft
