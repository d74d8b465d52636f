// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstddef>

namespace gr::sparsefft {

// All that the engine and the scheduler need to know of a kind of device.
struct DeviceTraits {
    // What messages call it, before its id.
    const char* noun = "";
    // It can run up to `max_streams` batches at once. Otherwise it runs one.
    bool has_streams = false;
    // Samples have to be uploaded to it, and its buffers take none of the host's memory.
    bool has_own_memory = false;
    // The memory that the chunks waiting for it may take.
    std::size_t queue_bytes = 0;
    // Device::try_run_here() can succeed.
    bool can_borrow_thread = false;
    // It depends on a driver, so it has to solve a known signal before it gets work.
    bool needs_self_test = false;
    // Its first plan takes so long to make that `auto` starts without it.
    bool is_slow_to_start = false;
    // It is still sound after a plan that it failed to make, or an answer that came late.
    bool recovers = false;
    // Work goes to it when no other device is left, even if it has been set aside.
    bool is_fallback = false;
};

constexpr DeviceTraits core_traits()
{
    DeviceTraits traits;
    traits.noun = "CPU device";
    traits.queue_bytes = std::size_t{ 4 } << 20U;
    traits.can_borrow_thread = true;
    traits.recovers = true;
    traits.is_fallback = true;
    return traits;
}

constexpr DeviceTraits gpu_traits()
{
    DeviceTraits traits;
    traits.noun = "GPU";
    traits.has_streams = true;
    traits.has_own_memory = true;
    traits.queue_bytes = std::size_t{ 32 } << 20U;
    traits.needs_self_test = true;
    traits.is_slow_to_start = true;
    return traits;
}

} // namespace gr::sparsefft
