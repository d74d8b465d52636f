// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sparsefft/engine/config.h>

#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace gr::sparsefft {

//! A GPU's id is its CUDA ordinal. CPU cores count from here.
inline constexpr int first_cpu_device_id = 1000;

//! A GPU or one CPU core.
struct GPUDeviceInfo {
    int device_id = 0;
    Backend backend = Backend::cpu;
    std::string device_name;
    //! Bytes. A CPU core reports the host's memory.
    std::size_t memory_total = 0;
    std::size_t memory_free = 0;
    //! Major and minor version; (0, 0) for a CPU core.
    std::pair<int, int> compute_capability{ 0, 0 };
    int compute_units = 1;
    int max_threads_per_block = 1;
    bool is_available = true;
};

//! For each device's id, its recent task times in seconds, oldest first.
using PerformanceStats = std::map<int, std::vector<double>>;

} // namespace gr::sparsefft
