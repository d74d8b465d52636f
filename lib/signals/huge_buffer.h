// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/buffer.h"

#include <sys/mman.h>

#include <memory>

namespace gr::sparsefft {

// A Buffer of megabytes, on huge pages where the system grants them. Faults on small
// pages would take a tenth of the time for a few seconds of samples.
template <class Value>
class HugeBuffer
{
public:
    explicit HugeBuffer(std::size_t size) : d_storage(size + page_bytes / sizeof(Value))
    {
        const std::size_t bytes = size * sizeof(Value);
        void* first = d_storage.data();
        std::size_t room = bytes + page_bytes;
        d_data = static_cast<Value*>(std::align(page_bytes, bytes, first, room));
#ifdef MADV_HUGEPAGE
        madvise(d_data, bytes - bytes % page_bytes, MADV_HUGEPAGE);
#endif
    }

    Value& operator[](std::size_t index) { return d_data[index]; }
    const Value& operator[](std::size_t index) const { return d_data[index]; }

private:
    static constexpr std::size_t page_bytes = std::size_t{ 2 } << 20U;

    Buffer<Value> d_storage;
    Value* d_data = nullptr;
};

} // namespace gr::sparsefft
