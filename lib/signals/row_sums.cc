// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/row_sums.h"

#include "core/vector_code.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace gr::sparsefft {
namespace {

// Magnitudes order as their bits do, and a maximum of integers vectorises.
SPARSEFFT_INLINE std::int32_t bits_of_magnitude(float value)
{
    std::int32_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    return bits & INT32_MAX;
}

SPARSEFFT_INLINE float from_bits(std::int32_t bits)
{
    float value = 0;
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

} // namespace

SPARSEFFT_VECTORISED void add_row(const float* row, float weight, int count, float* sums)
{
    SPARSEFFT_INDEPENDENT
    for (int index = 0; index < count; ++index) {
        sums[index] += weight * row[index];
    }
}

SPARSEFFT_VECTORISED float weighted_sum(const float* row, const float* weights, int count)
{
    float sum = 0;
    for (int index = 0; index < count; ++index) {
        sum += row[index] * weights[index];
    }
    return sum;
}

SPARSEFFT_VECTORISED void add_pairs(const float* row, int pairs, float* out)
{
    SPARSEFFT_INDEPENDENT
    for (std::ptrdiff_t index = 0; index < pairs; ++index) {
        out[index] = row[2 * index] + row[2 * index + 1];
    }
}

SPARSEFFT_VECTORISED float largest_pair(const float* row, int count)
{
    std::int32_t largest = 0;
    for (int index = 0; index + 1 < count; ++index) {
        largest = std::max(largest, bits_of_magnitude(row[index] + row[index + 1]));
    }
    return from_bits(largest);
}

SPARSEFFT_VECTORISED float largest_magnitude(const float* values, int count)
{
    std::int32_t largest = 0;
    for (int index = 0; index < count; ++index) {
        largest = std::max(largest, bits_of_magnitude(values[index]));
    }
    return from_bits(largest);
}

} // namespace gr::sparsefft
