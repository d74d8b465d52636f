// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/buffer.h"

#include <array>

namespace gr::sparsefft {

// Unset numbers for a function's own use. Those of a usual frame or window lie on the
// stack, since allocating them would take as long as the sum that they are for.
class ScratchRow
{
public:
    explicit ScratchRow(int size)
    {
        if (size > on_the_stack) {
            d_long = Buffer<float>(size);
            d_data = d_long.data();
        }
    }
    ScratchRow(const ScratchRow&) = delete;
    ScratchRow& operator=(const ScratchRow&) = delete;

    float* data() { return d_data; }
    const float* data() const { return d_data; }
    float& operator[](std::ptrdiff_t index) { return d_data[index]; }
    const float& operator[](std::ptrdiff_t index) const { return d_data[index]; }

private:
    static constexpr int on_the_stack = 2048;

    alignas(cache_line_bytes) std::array<float, on_the_stack> d_short;
    Buffer<float> d_long;
    float* d_data = d_short.data();
};

} // namespace gr::sparsefft
