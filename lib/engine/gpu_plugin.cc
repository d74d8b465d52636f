// SPDX-License-Identifier: GPL-3.0-or-later
#include "engine/gpu_plugin.h"

#include "core/fork.h"
#include "core/message.h"

#include <dlfcn.h>

#include <filesystem>
#include <map>
#include <mutex>

namespace gr::sparsefft {
namespace {

std::string& chosen_plugin()
{
    static std::string path;
    return path;
}

std::string own_plugin()
{
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(&own_plugin), &library);
    std::error_code ignored;
    return std::filesystem::weakly_canonical(library.dli_fname, ignored)
        .replace_filename(SPARSEFFT_PLUGIN_NAME);
}

// Found at load time: the library's name can be relative, and the program can move on.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): only for want of memory.
const std::string installed_plugin = own_plugin();

// By id. A GPU that has been set aside stays so after the last engine has gone.
std::map<int, std::shared_ptr<const Health>> known_healths;

void recall_healths(const Devices& gpus)
{
    const std::lock_guard lock(process_mutex(ProcessLock::gpu_healths));
    for (const auto& gpu : gpus) {
        auto& known = known_healths[gpu->identity().device_id];
        if (known) {
            gpu->health()->inherit(*known);
        }
        known = gpu->health();
    }
}

GpuDiscovery none_because(const std::string& problem) { return { {}, { problem } }; }

GpuDiscovery load(const std::string& path)
{
    void* plugin = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* entry = plugin != nullptr ? dlsym(plugin, "sparsefft_find_gpus") : nullptr;
    if (entry == nullptr) {
        return none_because(message("the CUDA plugin does not load: ", dlerror()));
    }
    GpuDiscovery discovery;
    reinterpret_cast<decltype(&sparsefft_find_gpus)>(entry)(gpu_search(), discovery);
    recall_healths(discovery.devices);
    return discovery;
}

} // namespace

void set_gpu_plugin(const std::string& path)
{
    chosen_plugin() = path;
    const std::lock_guard lock(process_mutex(ProcessLock::gpu_healths));
    known_healths.clear();
}

GpuSearch& gpu_search()
{
    static GpuSearch search;
    return search;
}

GpuDiscovery find_gpus()
{
    if (!chosen_plugin().empty()) {
        return load(chosen_plugin());
    }
    if (std::error_code error; !std::filesystem::exists(installed_plugin, error)) {
        return none_because(message("there is no CUDA plugin at ",
                                    installed_plugin,
                                    ": build the module where nvcc is found"));
    }
    // cuFFT is hundreds of megabytes, which a machine without a driver need not map.
    if (dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL) == nullptr) {
        return none_because(message("there is no NVIDIA driver: ", dlerror()));
    }
    return load(installed_plugin);
}

} // namespace gr::sparsefft
