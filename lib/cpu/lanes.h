// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/phase.h"
#include "core/vector_code.h"

#include <array>
#include <cstddef>
#include <cstring>
#include <utility>

// Complex numbers side by side in the lanes of vector registers. All of it is inlined, so
// that it takes on its caller's instruction set.
namespace gr::sparsefft::cpu {

// Which of `width` consecutive numbers a lane holds. AVX2 is slow to move any between the
// halves of a register, and in its order, parting real from imaginary parts moves none.
// The order is its own inverse.
constexpr std::size_t number_in_lane(std::size_t lane, std::size_t width)
{
    return width == 8 ? lane % 2 + lane / 4 * 2 + lane / 2 % 2 * 4 : lane;
}

template <std::size_t Width>
struct Lanes {
    using Vector = sparsefft::Vector<float, Width>;

    Vector re;
    Vector im;

    SPARSEFFT_INLINE static Vector load(const void* from)
    {
        Vector vector;
        std::memcpy(&vector, from, sizeof vector);
        return vector;
    }
    SPARSEFFT_INLINE static void store(const Vector& vector, void* to)
    {
        std::memcpy(to, &vector, sizeof vector);
    }

    // From the order of memory to that of the lanes, or back.
    SPARSEFFT_INLINE static Vector reordered(const Vector& numbers)
    {
        return shuffled<number_at>(numbers, numbers);
    }

    SPARSEFFT_INLINE static Lanes load_pairs(const float* pairs)
    {
        return from_pairs(load(pairs), load(pairs + Width));
    }
    SPARSEFFT_INLINE static Lanes from_pairs(const Vector& low, const Vector& high)
    {
        return { shuffled<parted<0>>(low, high), shuffled<parted<1>>(low, high) };
    }
    SPARSEFFT_INLINE void store_pairs(Phasor<float>* pairs) const
    {
        store(shuffled<paired<0>>(re, im), pairs);
        store(shuffled<paired<1>>(re, im), pairs + Width / 2);
    }

    SPARSEFFT_INLINE Lanes operator+(const Lanes& other) const
    {
        return { re + other.re, im + other.im };
    }
    SPARSEFFT_INLINE Lanes operator-(const Lanes& other) const
    {
        return { re - other.re, im - other.im };
    }
    // By other Lanes, or all by one Phasor.
    template <class Factor>
    SPARSEFFT_INLINE Lanes operator*(const Factor& factor) const
    {
        return { re * factor.re - im * factor.im, re * factor.im + im * factor.re };
    }
    SPARSEFFT_INLINE Vector power() const { return re * re + im * im; }

    // Lane l of row r changes places with lane r of row l. The rows are Lanes or Vectors.
    template <class Row>
    SPARSEFFT_INLINE static void transpose(std::array<Row, Width>& rows)
    {
        transpose_within_quads(rows);
        transpose_quads(rows);
    }

    // Its two steps, each on rows of its own. A quad is four lanes. This transposes each
    // square of four rows and one quad.
    template <class Row, std::size_t Count>
    SPARSEFFT_INLINE static void transpose_within_quads(std::array<Row, Count>& rows)
    {
        SPARSEFFT_UNROLLED
        for (std::size_t row = 0; row < Count; row += 4) {
            mix<woven<0>, woven<1>>(rows[row], rows[row + 2]);
            mix<woven<0>, woven<1>>(rows[row + 1], rows[row + 3]);
            mix<woven<0>, woven<1>>(rows[row], rows[row + 1]);
            mix<woven<0>, woven<1>>(rows[row + 2], rows[row + 3]);
        }
    }

    // This moves whole quads, among rows that lie `Count` over the quads apart.
    template <class Row, std::size_t Count, std::size_t Block = 4>
    SPARSEFFT_INLINE static void transpose_quads(std::array<Row, Count>& rows)
    {
        if constexpr (Block < Width) {
            constexpr std::size_t apart = Block * Count / Width;
            SPARSEFFT_UNROLLED
            for (std::size_t row = 0; row < Count; ++row) {
                if ((row & apart) == 0) {
                    mix<quads<0>, quads<1>>(rows[row], rows[row | apart]);
                }
            }
            transpose_quads<Row, Count, 2 * Block>(rows);
        }
    }

private:
    // Each says which lane of two vectors, counted through both, goes to `lane`.
    using Source = std::size_t (*)(std::size_t lane);
    static constexpr std::size_t number_at(std::size_t lane)
    {
        return number_in_lane(lane, Width);
    }
    template <std::size_t Part>
    static constexpr std::size_t parted(std::size_t lane)
    {
        return 2 * number_in_lane(lane, Width) + Part;
    }
    template <std::size_t Half>
    static constexpr std::size_t paired(std::size_t lane)
    {
        return lane % 2 * Width + number_in_lane(lane / 2 + Half * Width / 2, Width);
    }
    template <std::size_t Half>
    static constexpr std::size_t woven(std::size_t lane)
    {
        return lane % 2 * Width + lane / 4 * 4 + lane % 4 / 2 + 2 * Half;
    }
    template <std::size_t Parity>
    static constexpr std::size_t quads(std::size_t lane)
    {
        return 4 * (lane / 4 * 2 + Parity) + lane % 4;
    }

    template <Source From, std::size_t... Lane>
    SPARSEFFT_INLINE static Vector
    shuffled(const Vector& one, const Vector& other, std::index_sequence<Lane...> /*all*/)
    {
#if __has_builtin(__builtin_shufflevector)
        return __builtin_shufflevector(one, other, From(Lane)...);
#else
        return __builtin_shuffle(one, other, decltype(one < other){ From(Lane)... });
#endif
    }
    template <Source From>
    SPARSEFFT_INLINE static Vector shuffled(const Vector& one, const Vector& other)
    {
        return shuffled<From>(one, other, std::make_index_sequence<Width>());
    }

    template <Source First, Source Second>
    SPARSEFFT_INLINE static void mix(Vector& one, Vector& other)
    {
        const Vector first = shuffled<First>(one, other);
        other = shuffled<Second>(one, other);
        one = first;
    }
    template <Source First, Source Second>
    SPARSEFFT_INLINE static void mix(Lanes& one, Lanes& other)
    {
        mix<First, Second>(one.re, other.re);
        mix<First, Second>(one.im, other.im);
    }
};

// Times exp(-2 pi i sixteenths / 16), for under half a turn. The count is a constant once
// the caller is unrolled.
template <class Row>
SPARSEFFT_INLINE Row turned_back(const Row& row, std::size_t sixteenths)
{
    constexpr std::array<float, 5> cosines{
        1, 0.92387953251F, 0.70710678119F, 0.38268343237F, 0
    };
    const std::size_t rest = sixteenths % 4;
    const Row turned =
        rest == 0 ? row
        : rest == 2
            ? Row{ (row.re + row.im) * cosines[2], (row.im - row.re) * cosines[2] }
            : row * Phasor<float>{ cosines[rest], -cosines[4 - rest] };
    return sixteenths < 4 ? turned : Row{ turned.im, -turned.re };
}

// The forward DFT down each lane of 1, 2, 4, 8 or 16 rows.
template <class Row, std::size_t Count>
SPARSEFFT_INLINE void transform_rows(std::array<Row, Count>& rows)
{
    if constexpr (Count > 1) {
        constexpr std::size_t half = Count / 2;
        std::array<Row, half> even;
        std::array<Row, half> odd;
        SPARSEFFT_UNROLLED
        for (std::size_t index = 0; index < half; ++index) {
            even[index] = rows[2 * index];
            odd[index] = rows[2 * index + 1];
        }
        transform_rows(even);
        transform_rows(odd);
        SPARSEFFT_UNROLLED
        for (std::size_t index = 0; index < half; ++index) {
            const Row turned = turned_back(odd[index], index * 16 / Count);
            rows[index] = even[index] + turned;
            rows[index + half] = even[index] - turned;
        }
    }
}

} // namespace gr::sparsefft::cpu
