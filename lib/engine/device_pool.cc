// SPDX-License-Identifier: GPL-3.0-or-later
#include "engine/device_pool.h"

#include "core/message.h"
#include "engine/gpu_plugin.h"
#include "engine/self_test.h"

#ifdef SPARSEFFT_WITH_CPU
#include "cpu/cpu_device.h"
#endif

#include <unistd.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace gr::sparsefft {
namespace {

Devices find_cores()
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
        pool = std::make_shared<DevicePool>(find_cores());
        current = pool;
        owner = getpid();
    }
    return pool;
}

DevicePool::DevicePool(const Devices& cores)
{
    for (const auto& core : cores) {
        d_members.push_back({ core, Backend::cpu });
    }
}

void DevicePool::add_gpus()
{
    if (std::exchange(d_has_sought_gpus, true)) {
        return;
    }
    GpuDiscovery found = find_gpus();
    d_gpu_problems = std::move(found.problems);
    auto place = d_members.begin();
    for (const auto& gpu : found.devices) {
        Member member{ gpu, Backend::cuda };
        try {
            self_test(gpu);
        } catch (const std::runtime_error& error) {
            member.is_sound = false;
            d_gpu_problems.push_back(message(
                "GPU ", gpu->identity().device_id, " is left out: ", error.what()));
            warn(d_gpu_problems.back());
        }
        place = d_members.insert(place, member) + 1;
    }
}

std::vector<GPUDeviceInfo> DevicePool::describe()
{
    const std::lock_guard lock(d_mutex);
    add_gpus();
    std::vector<GPUDeviceInfo> infos;
    for (const Member& member : d_members) {
        infos.push_back(member.device->info());
        infos.back().is_available &= member.is_sound;
    }
    return infos;
}

std::vector<std::string> DevicePool::gpu_problems()
{
    const std::lock_guard lock(d_mutex);
    add_gpus();
    return d_gpu_problems;
}

std::vector<DevicePool::Member*> DevicePool::sound_members(Backend backend)
{
    if (backend == Backend::cuda) {
        add_gpus();
    }
    std::vector<Member*> members;
    for (Member& member : d_members) {
        if (member.backend == backend && member.is_sound) {
            members.push_back(&member);
        }
    }
    return members;
}

Devices DevicePool::select(const MultiGPUConfig& config)
{
    const std::lock_guard lock(d_mutex);
    const Backend backend = config.gpu.backend;
    std::vector<Member*> chosen =
        sound_members(backend == Backend::cpu ? Backend::cpu : Backend::cuda);
    if (chosen.empty() && backend == Backend::automatic) {
        chosen = sound_members(Backend::cpu);
    }
    if (chosen.empty()) {
        std::string text = message("backend (", to_string(backend), ") has no device");
        for (const std::string& problem : d_gpu_problems) {
            text += backend == Backend::cpu ? "" : "; " + problem;
        }
        throw std::runtime_error(
            text + (backend == Backend::cuda ? "" : "; this build has no CPU back end"));
    }

    const auto most = static_cast<std::size_t>(config.max_devices);
    if (most > 0 && most < chosen.size()) {
        std::stable_sort(chosen.begin(), chosen.end(), [](auto* one, auto* other) {
            return one->users < other->users;
        });
        chosen.resize(most);
        std::sort(chosen.begin(), chosen.end());
    }
    Devices selected;
    for (Member* member : chosen) {
        ++member->users;
        selected.push_back(member->device);
    }
    return selected;
}

void DevicePool::release(const Devices& selected)
{
    const std::lock_guard lock(d_mutex);
    for (Member& member : d_members) {
        member.users -= static_cast<std::size_t>(
            std::count(selected.begin(), selected.end(), member.device));
    }
}

} // namespace gr::sparsefft
