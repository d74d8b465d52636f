// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/row_sums.h"

#include "core/buffer.h"
#include "signals/group_sums.h"
#include "signals/scratch_row.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <numeric>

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

template <std::size_t Width, int Size>
SPARSEFFT_INLINE void add_groups_of(const float* row, int groups, float* out)
{
    using Lanes = cpu::Lanes<Width>;
    constexpr int lanes = Width;
    const auto vector_at = [&](std::ptrdiff_t index) __attribute__((always_inline))
    {
        return Lanes::load(row + index * lanes);
    };
    int group = 0;
    for (; group + lanes <= groups;
         group += lanes, row += std::ptrdiff_t{ lanes } * Size) {
        Lanes::store(sums_of_runs<Width, Size>(vector_at, 0), out + group);
    }
    for (; group < groups; ++group, row += Size) {
        out[group] = std::accumulate(row, row + Size, 0.0F);
    }
}

// Asks for the rows that come some way after these. Rows lie a page or more apart, where
// the processor does not look ahead by itself.
SPARSEFFT_INLINE void fetch_ahead(
    const float* const* rows, int row_count, int row, int count, int first, int end)
{
    constexpr int rows_ahead = 32;
    constexpr int in_a_line = cache_line_bytes / sizeof(float);
    const int last = std::min(row + rows_ahead + count, row_count);
    for (int channel = first; channel < end; channel += in_a_line) {
        for (int later = row + rows_ahead; later < last; ++later) {
            __builtin_prefetch(rows[later] + channel, 0, 2);
        }
    }
}

// Of a vector's worth of rows at a time, whose reads then wait for memory together.
// `count` is a whole number of vectors.
template <std::size_t Width>
SPARSEFFT_INLINE void weigh_rows(
    const float* const* rows, int first, const float* weights, int count, float* out)
{
    using Lanes = cpu::Lanes<Width>;
    std::array<Vector<float, Width>, Width> sums{};
    for (int index = 0; index < count; index += Width) {
        const auto weight = Lanes::load(&weights[index]);
        SPARSEFFT_UNROLLED
        for (std::size_t row = 0; row < Width; ++row) {
            // A channel without weight may be infinite.
            sums[row] = weight == 0
                            ? sums[row]
                            : sums[row] + weight * Lanes::load(rows[row] + first + index);
        }
    }
    const auto sum_of = [&](int row) __attribute__((always_inline)) { return sums[row]; };
    Lanes::store(sums_of_runs<Width, Width>(sum_of, 0), out);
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
                   int width,
                   int first,
                   const float* weights,
                   int count,
                   float* out)
{
    const auto lanes = static_cast<int>(vector_lanes());
    const int start = first / lanes * lanes;
    const int end = (first + count + lanes - 1) / lanes * lanes;
    int done = 0;
    if (end <= width && row_count >= lanes) {
        ScratchRow padded(end - start);
        std::fill_n(padded.data(), end - start, 0.0F);
        std::copy_n(weights, count, &padded[first - start]);
        vectorised([=, whole = padded.data()](auto size) {
            // The last rows overlap those before them.
            for (int next = 0; next < row_count; next += lanes) {
                const int row = std::min(next, row_count - lanes);
                fetch_ahead(rows, row_count, next, lanes, start, end);
                weigh_rows<size()>(rows + row, start, whole, end - start, out + row);
            }
        });
        done = row_count;
    }
    for (; done < row_count; ++done) {
        out[done] = weighted_sum(rows[done] + first, weights, count);
    }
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

void add_rows(const float* const* rows, int row_count, int count, float* out)
{
    vectorised([=](auto lanes) {
        using Lanes = cpu::Lanes<lanes()>;
        // A strip of each row is read in turn, and the sums stay in registers.
        constexpr int vectors = 8;
        constexpr int strip = vectors * lanes();
        int first = 0;
        for (; first + strip <= count; first += strip) {
            std::array<Vector<float, lanes()>, vectors> sums{};
            for (int row = 0; row < row_count; ++row) {
                SPARSEFFT_UNROLLED
                for (int index = 0; index < vectors; ++index) {
                    sums[index] += Lanes::load(rows[row] + first + index * lanes());
                }
            }
            SPARSEFFT_UNROLLED
            for (int index = 0; index < vectors; ++index) {
                Lanes::store(sums[index], out + first + index * lanes());
            }
        }
        std::fill(out + first, out + count, 0.0F);
        for (int row = 0; row < row_count; ++row) {
            for (int index = first; index < count; ++index) {
                out[index] += rows[row][index];
            }
        }
    });
}

void add_weighted_rows(const float* const* rows,
                       const float* weights,
                       int row_count,
                       int width,
                       int first,
                       int count,
                       float* sums)
{
    if (width < static_cast<int>(vector_lanes())) {
        for (int row = 0; row < row_count; ++row) {
            add_row(rows[row] + first, weights[row], count, sums);
        }
        return;
    }
    vectorised([=](auto size) {
        using Lanes = cpu::Lanes<size()>;
        constexpr int lanes = size();
        constexpr int vectors = 4;
        const int end = first + count;
        const int last = std::min((end - 1) / lanes * lanes, width - lanes);
        for (int strip = first / lanes * lanes; strip < end; strip += vectors * lanes) {
            // Vectors that would pass the end repeat the last one.
            const auto start_of = [=](int index) {
                return std::min(strip + index * lanes, last);
            };
            std::array<Vector<float, size()>, vectors> totals{};
            for (int row = 0; row < row_count; ++row) {
                SPARSEFFT_UNROLLED
                for (int index = 0; index < vectors; ++index) {
                    totals[index] +=
                        weights[row] * Lanes::load(rows[row] + start_of(index));
                }
            }
            std::array<float, (vectors + 1) * size()> channels;
            const int origin = strip - lanes;
            SPARSEFFT_UNROLLED
            for (int index = 0; index < vectors; ++index) {
                Lanes::store(totals[index], &channels[start_of(index) - origin]);
            }
            const int strip_end = std::min(strip + vectors * lanes, end);
            for (int channel = std::max(strip, first); channel < strip_end; ++channel) {
                sums[channel - first] += channels[channel - origin];
            }
        }
    });
}

void add_groups(const float* row, int size, int groups, float* out)
{
    vectorised([=](auto lanes) {
        with_group_size(size, [=](auto constant) {
            add_groups_of<decltype(lanes)::value, constant()>(row, groups, out);
        });
    });
}

float largest_magnitude(const float* values, int count)
{
    return vectorised([=] {
        // Several at once, since each maximum waits for the last.
        std::array<std::int32_t, 64> largests{};
        constexpr int stride = largests.size();
        int first = 0;
        for (; first + stride <= count; first += stride) {
            for (int index = 0; index < stride; ++index) {
                largests[index] =
                    std::max(largests[index], bits_of_magnitude(values[first + index]));
            }
        }
        std::int32_t largest = 0;
        for (const std::int32_t bits : largests) {
            largest = std::max(largest, bits);
        }
        for (; first < count; ++first) {
            largest = std::max(largest, bits_of_magnitude(values[first]));
        }
        return from_bits(largest);
    });
}

int first_above(const float* values, int count, float limit)
{
    return vectorised([=] {
        constexpr int stride = 32;
        int first = 0;
        for (; first + stride <= count; first += stride) {
            int passes = 0;
            for (int index = 0; index < stride; ++index) {
                passes |= values[first + index] > limit ? 1 : 0;
            }
            if (passes != 0) {
                break;
            }
        }
        for (; first < count && !(values[first] > limit); ++first) {
        }
        return first;
    });
}

} // namespace gr::sparsefft
