// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sparsefft/engine/device_info.h>

#include <array>
#include <cstddef>
#include <map>
#include <mutex>
#include <vector>

namespace gr::sparsefft {

// The latest task times of some devices. Thread-safe, and recording never allocates.
class PerformanceHistory
{
public:
    static constexpr std::size_t kept_times = 256;

    void add_device(int device_id);
    void record(int device_id, double seconds);
    PerformanceStats stats() const;
    void reset();

private:
    struct Times {
        std::array<double, kept_times> ring{};
        std::size_t recorded = 0;
    };

    mutable std::mutex d_mutex;
    std::map<int, Times> d_times;
};

} // namespace gr::sparsefft
