// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/task.h"
#include "schedule/deployment.h"
#include "schedule/device_set.h"

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace gr::sparsefft {

// Storage for the gathered chunks of one plan. Where the plan runs on a GPU, it is one
// slab of pinned memory, so that the samples are copied only once. Thread-safe.
class StoragePool : public std::enable_shared_from_this<StoragePool>
{
public:
    // `chunks` is how many are usually held at once.
    StoragePool(const Deployment& deployment,
                std::shared_ptr<const DeviceSet> device_set,
                std::size_t chunks);

    // Pageable while there is no slab, or it is used up.
    Storage take();

    // Exchanges pageable storage for pinned, if there is any by now. Where a GPU has
    // joined the deployment since, the slab is first made in the background.
    void improve(Storage& storage, const Deployment& deployment);

private:
    std::optional<std::size_t> first_gpu(const Deployment& deployment,
                                         std::size_t members) const;
    void pin_on(std::size_t member);

    const std::shared_ptr<const DeviceSet> d_devices;
    const std::size_t d_chunk_bytes;
    const std::size_t d_slots;
    std::atomic<bool> d_has_tried{ false };

    std::mutex d_mutex;
    std::shared_ptr<std::byte> d_slab;
    std::vector<std::byte*> d_free;
    std::atomic<bool> d_has_free{ false };
};

} // namespace gr::sparsefft
