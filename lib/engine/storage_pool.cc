// SPDX-License-Identifier: GPL-3.0-or-later
#include "engine/storage_pool.h"

#include "core/background_thread.h"
#include "core/buffer.h"

#include <algorithm>
#include <utility>

namespace gr::sparsefft {
namespace {

// Pinned pages are paid for whether they are used or not.
constexpr std::size_t most_pinned_bytes = std::size_t{ 1 } << 30U;

} // namespace

StoragePool::StoragePool(const Deployment& deployment,
                         std::shared_ptr<const DeviceSet> device_set,
                         std::size_t chunks)
    : d_devices(std::move(device_set)),
      d_chunk_bytes(divided_up(deployment.plan.gathered_bytes(), cache_line_bytes) *
                    cache_line_bytes),
      d_slots(std::min(chunks, most_pinned_bytes / d_chunk_bytes))
{
    if (const auto gpu = first_gpu(deployment, d_devices->size())) {
        d_has_tried = true;
        pin_on(*gpu);
    }
}

// Among the first members, one that is ready to run the plan.
std::optional<std::size_t> StoragePool::first_gpu(const Deployment& deployment,
                                                  std::size_t members) const
{
    for (std::size_t index = 0; index < members; ++index) {
        const DeviceSet::Member& member = (*d_devices)[index];
        if (member.traits().has_own_memory && member.is_sound() &&
            deployment.workspace(index)) {
            return index;
        }
    }
    return std::nullopt;
}

void StoragePool::pin_on(std::size_t member)
{
    auto slab = d_slots > 0
                    ? (*d_devices)[member].device->pinned_memory(d_slots, d_chunk_bytes)
                    : nullptr;
    const std::lock_guard lock(d_mutex);
    d_slab = std::move(slab);
    for (std::size_t slot = 0; d_slab && slot < d_slots; ++slot) {
        d_free.push_back(d_slab.get() + slot * d_chunk_bytes);
    }
    d_has_free = !d_free.empty();
}

void StoragePool::improve(Storage& storage, const Deployment& deployment)
{
    const auto gpu = first_gpu(deployment, d_has_tried ? 0 : d_devices->on_merit());
    if (gpu && !d_has_tried.exchange(true)) {
        BackgroundThread().start(
            [pool = shared_from_this(), member = *gpu] { pool->pin_on(member); });
    }
    if (!storage.is_pinned && d_has_free) {
        storage = take();
    }
}

Storage StoragePool::take()
{
    std::unique_lock lock(d_mutex);
    if (d_free.empty()) {
        const auto buffer = std::make_shared<Buffer<std::byte>>(d_chunk_bytes);
        return { { buffer, buffer->data() }, false };
    }
    std::byte* const slot = d_free.back();
    d_free.pop_back();
    d_has_free = !d_free.empty();
    lock.unlock();
    const auto give_back = [pool = shared_from_this()](std::byte* used) {
        const std::lock_guard relock(pool->d_mutex);
        pool->d_free.push_back(used);
        pool->d_has_free = true;
    };
    return { { slot, give_back }, true };
}

} // namespace gr::sparsefft
