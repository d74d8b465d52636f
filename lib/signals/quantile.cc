// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/quantile.h"

#include "core/vector_code.h"

#include <cstdint>
#include <cstring>

namespace gr::sparsefft {
namespace {

// Turns a float's bits into an integer that orders as the float does, and back.
std::int32_t reordered(std::int32_t bits) { return bits < 0 ? bits ^ INT32_MAX : bits; }

} // namespace

// By bisection on the value's bits, since counting vectorises and partitioning does not.
float quantile(const std::vector<float>& values, double share)
{
    const auto rank = static_cast<int>(rank_of(share, values.size()));
    std::vector<std::int32_t> keys(values.size());
    std::memcpy(keys.data(), values.data(), values.size() * sizeof(float));
    const std::int32_t bits = vectorised([&keys, rank] {
        for (std::int32_t& key : keys) {
            key = reordered(key);
        }
        std::int64_t found = INT32_MIN;
        for (std::int64_t step = std::int64_t{ 1 } << 31U; step > 0; step /= 2) {
            const auto tried = static_cast<std::int32_t>(found + step);
            int below = 0;
            for (const std::int32_t key : keys) {
                below += key < tried ? 1 : 0;
            }
            found = below <= rank ? tried : found;
        }
        return reordered(static_cast<std::int32_t>(found));
    });
    float value = 0;
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

} // namespace gr::sparsefft
