// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/row_sums.h"

#include "core/vector_code.h"

#include <algorithm>
#include <array>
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

template <std::ptrdiff_t Size>
SPARSEFFT_INLINE void add_groups_of(const float* row, int groups, float* out)
{
    SPARSEFFT_INDEPENDENT
    for (std::ptrdiff_t group = 0; group < groups; ++group) {
        float sum = 0;
        for (std::ptrdiff_t index = 0; index < Size; ++index) {
            sum += row[group * Size + index];
        }
        out[group] = sum;
    }
}

} // namespace

void add_row(const float* row, float weight, int count, float* sums)
{
    vectorised([=] {
        SPARSEFFT_INDEPENDENT
        for (int index = 0; index < count; ++index) {
            sums[index] += weight * row[index];
        }
    });
}

float weighted_sum(const float* row, const float* weights, int count)
{
    return vectorised([=] {
        float sum = 0;
        for (int index = 0; index < count; ++index) {
            sum += row[index] * weights[index];
        }
        return sum;
    });
}

std::array<float, 2>
weighted_sums(const float* row, const float* other, const float* weights, int count)
{
    return vectorised([=]() -> std::array<float, 2> {
        float sum = 0;
        float other_sum = 0;
        for (int index = 0; index < count; ++index) {
            sum += row[index] * weights[index];
            other_sum += other[index] * weights[index];
        }
        return { sum, other_sum };
    });
}

void weighted_sums(const float* const* rows,
                   int row_count,
                   int first,
                   const float* weights,
                   int count,
                   float* out)
{
    vectorised([=] {
        // Rows lie a page apart, where the processor does not look ahead by itself.
        constexpr int rows_ahead = 12;
        constexpr int line_floats = 16;
        for (int row = 0; row < row_count; ++row) {
            const float* later = rows[std::min(row + rows_ahead, row_count - 1)] + first;
            for (int index = 0; index < count; index += line_floats) {
                __builtin_prefetch(later + index);
            }
            __builtin_prefetch(later + count - 1);
            const float* values = rows[row] + first;
            float sum = 0;
            for (int index = 0; index < count; ++index) {
                sum += values[index] * weights[index];
            }
            out[row] = sum;
        }
    });
}

void multiply(const float* row, const float* weights, float scale, int count, float* out)
{
    vectorised([=] {
        SPARSEFFT_INDEPENDENT
        for (int index = 0; index < count; ++index) {
            out[index] = row[index] * weights[index] * scale;
        }
    });
}

void add_two(const float* row, const float* other, int count, float* out)
{
    vectorised([=] {
        SPARSEFFT_INDEPENDENT
        for (int index = 0; index < count; ++index) {
            out[index] = row[index] + other[index];
        }
    });
}

void add_eight(const float* const* rows, int count, float* out)
{
    vectorised([=] {
        std::array<const float*, 8> held{};
        std::copy_n(rows, held.size(), held.begin());
        SPARSEFFT_INDEPENDENT
        for (int index = 0; index < count; ++index) {
            float sum = 0;
            SPARSEFFT_UNROLLED
            for (const float* row : held) {
                sum += row[index];
            }
            out[index] = sum;
        }
    });
}

void add_groups(const float* row, int size, int groups, float* out)
{
    vectorised([=] {
        switch (size) {
        case 4:
            return add_groups_of<4>(row, groups, out);
        case 8:
            return add_groups_of<8>(row, groups, out);
        case 16:
            return add_groups_of<16>(row, groups, out);
        case 32:
            return add_groups_of<32>(row, groups, out);
        default:
            return add_groups_of<largest_group_size>(row, groups, out);
        }
    });
}

float largest_magnitude(const float* values, int count)
{
    return vectorised([=] {
        std::int32_t largest = 0;
        for (int index = 0; index < count; ++index) {
            largest = std::max(largest, bits_of_magnitude(values[index]));
        }
        return from_bits(largest);
    });
}

} // namespace gr::sparsefft
