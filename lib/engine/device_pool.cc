// SPDX-License-Identifier: GPL-3.0-or-later
#include "engine/device_pool.h"

#include "core/fork.h"
#include "core/message.h"
#include "engine/gpu_plugin.h"
#include "engine/self_test.h"
#include "schedule/device_set.h"

#ifdef SPARSEFFT_WITH_CPU
#include "cpu/cpu_device.h"
#endif

#include <algorithm>
#include <iterator>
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

bool is_sound(const std::shared_ptr<Device>& device)
{
    return device->health()->is_sound();
}

Devices sound_among(const Devices& devices)
{
    Devices sound;
    std::copy_if(devices.begin(), devices.end(), std::back_inserter(sound), is_sound);
    return sound;
}

void test_each(const Devices& devices)
{
    for (const auto& device : devices) {
        self_test(*device);
    }
}

std::size_t limited(std::size_t count, const MultiGPUConfig& config)
{
    const auto most = static_cast<std::size_t>(config.max_devices);
    return most > 0 ? std::min(count, most) : count;
}

} // namespace

std::vector<GPUDeviceInfo> describe(const Devices& devices)
{
    test_each(devices);
    std::vector<GPUDeviceInfo> infos;
    for (const auto& device : devices) {
        infos.push_back(device->info());
    }
    return infos;
}

std::shared_ptr<DevicePool> DevicePool::instance()
{
    const std::lock_guard lock(process_mutex(ProcessLock::device_pool));
    // Never destroyed, since a thread may still be at work when the program ends.
    static auto& current = *new std::weak_ptr<DevicePool>;
    // A forked child inherits the pool without its threads, and needs its own.
    static unsigned owner = 0;

    auto pool = current.lock();
    if (!pool || owner != fork_depth()) {
        pool = std::make_shared<DevicePool>(find_cores());
        current = pool;
        owner = fork_depth();
    }
    return pool;
}

const GpuDiscovery& DevicePool::gpus()
{
    std::call_once(d_search, [this] { d_gpus = find_gpus(); });
    return d_gpus;
}

Devices DevicePool::all() { return with_cores(gpus().devices); }

Devices DevicePool::with_cores(Devices devices) const
{
    devices.insert(devices.end(), d_cores.begin(), d_cores.end());
    return devices;
}

std::vector<std::string> DevicePool::known_gpu_problems()
{
    std::vector<std::string> problems = gpus().problems;
    for (const auto& gpu : gpus().devices) {
        if (!is_sound(gpu)) {
            problems.push_back(gpu->health()->problem());
        }
    }
    return problems;
}

std::vector<std::string> DevicePool::gpu_problems()
{
    test_each(gpus().devices);
    return known_gpu_problems();
}

std::string DevicePool::with_gpu_problems(std::string text)
{
    for (const std::string& problem : known_gpu_problems()) {
        text += "; " + problem;
    }
    return text;
}

// Under `max_devices` the least used stay.
Devices DevicePool::take(Devices devices, const MultiGPUConfig& config)
{
    const std::lock_guard lock(d_users_mutex);
    while (devices.size() > limited(devices.size(), config)) {
        // Of named devices the first are kept, so that `manual_ratios` can follow them.
        const auto most_used = std::max_element(
            devices.rbegin(), devices.rend(), [&](const auto& one, const auto& other) {
                return config.device_ids.empty() &&
                       d_users[one.get()] < d_users[other.get()];
            });
        devices.erase(std::next(most_used).base());
    }
    for (const auto& device : devices) {
        ++d_users[device.get()];
    }
    return devices;
}

// Only those that are taken are tested, and the next stands in for one that fails.
Devices DevicePool::take_sound_gpus(const MultiGPUConfig& config)
{
    while (true) {
        Devices taken = take(sound_among(gpus().devices), config);
        test_each(taken);
        if (std::all_of(taken.begin(), taken.end(), is_sound)) {
            return taken;
        }
        release(taken);
    }
}

// A core that is set aside is selected all the same, since it may come back.
Devices DevicePool::take_by_backend(const MultiGPUConfig& config)
{
    if (shares_by_speed(config) && !d_cores.empty()) {
        return take(with_cores(sound_among(gpus().devices)), config);
    }
    const Backend backend = config.gpu.backend;
    Devices devices = backend == Backend::cpu ? Devices{} : take_sound_gpus(config);
    // GPUs that are set aside keep their places among the ratios, or the options that
    // suited this machine before a fault would be refused after it.
    const std::size_t places = config.manual_ratios.size();
    if (backend == Backend::automatic && devices.size() < places &&
        places == limited(gpus().devices.size(), config)) {
        Devices placed;
        std::size_t vacant = places - devices.size();
        for (const auto& gpu : gpus().devices) {
            if (std::find(devices.begin(), devices.end(), gpu) != devices.end()) {
                placed.push_back(gpu);
            } else if (vacant > 0) {
                placed.push_back(gpu);
                --vacant;
            }
        }
        release(devices);
        devices = take(placed, config);
    }
    // A program may have counted its ratios from what an engine selects by default.
    const bool has_core_ratios =
        places == devices.size() + d_cores.size() && config.max_devices == 0;
    if (backend != Backend::cuda && (devices.empty() || has_core_ratios)) {
        const Devices cores = take(d_cores, config);
        devices.insert(devices.end(), cores.begin(), cores.end());
    }
    if (devices.empty()) {
        const std::string text =
            message("backend (", to_string(backend), ") has no device");
        throw std::runtime_error(
            (backend == Backend::cpu ? text : with_gpu_problems(text)) +
            (backend == Backend::cuda ? "" : "; this build has no CPU back end"));
    }
    return devices;
}

std::shared_ptr<Device> DevicePool::with_id(std::int64_t id, Backend backend)
{
    const bool is_core = id >= first_cpu_device_id;
    require(backend != (is_core ? Backend::cuda : Backend::cpu),
            "device_ids holds ",
            id,
            ", which is not an id of backend=",
            to_string(backend),
            ": GPUs count from 0, and CPU cores from ",
            first_cpu_device_id);
    const Devices& known = is_core ? d_cores : gpus().devices;
    for (const auto& device : known) {
        if (device->identity().device_id == id) {
            return device;
        }
    }
    std::string ids;
    for (const auto& device : is_core ? d_cores : all()) {
        ids += message(ids.empty() ? "" : ", ", device->identity().device_id);
    }
    const std::string text = message("device_ids holds ",
                                     id,
                                     ", which is unknown: the ",
                                     is_core ? "CPU's ids" : "ids",
                                     " are ",
                                     ids);
    throw std::invalid_argument(is_core ? text : with_gpu_problems(text));
}

Devices DevicePool::select(const MultiGPUConfig& config)
{
    if (config.device_ids.empty()) {
        return take_by_backend(config);
    }
    Devices named;
    for (const std::int64_t id : config.device_ids) {
        named.push_back(with_id(id, config.gpu.backend));
    }
    named = take(named, config);
    test_each(named);
    return named;
}

void DevicePool::release(const Devices& selected)
{
    const std::lock_guard lock(d_users_mutex);
    for (const auto& device : selected) {
        --d_users[device.get()];
    }
}

Devices DevicePool::spare_cores(const MultiGPUConfig& config,
                                const Devices& selected) const
{
    const auto is_fallback = [](const auto& device) {
        return device->traits().is_fallback;
    };
    if (config.gpu.backend == Backend::cuda ||
        std::any_of(selected.begin(), selected.end(), is_fallback)) {
        return {};
    }
    Devices cores = d_cores;
    cores.resize(limited(cores.size(), config));
    return cores;
}

} // namespace gr::sparsefft
