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

// Which of `width` consecutive numbers a lane holds. In this order, parting real from
// imaginary parts moves nothing between the 128-bit quarters of a register, which is
// slow.
constexpr std::size_t number_in_lane(std::size_t lane, std::size_t width)
{
    return lane / 4 * 2 + lane % 2 + (lane % 4 < 2 ? 0 : width / 2);
}

constexpr std::size_t lane_of_number(std::size_t number, std::size_t width)
{
    const std::size_t within_half = number % (width / 2);
    return within_half / 2 * 4 + within_half % 2 + (number < width / 2 ? 0 : 2);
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

    // From the order of memory to that of the lanes, and back.
    SPARSEFFT_INLINE static Vector to_lanes(const Vector& numbers)
    {
        return shuffled<number_at>(numbers, numbers);
    }
    SPARSEFFT_INLINE static Vector from_lanes(const Vector& lanes)
    {
        return shuffled<lane_at>(lanes, lanes);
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
        store(shuffled<woven<0>>(re, im), pairs);
        store(shuffled<woven<1>>(re, im), pairs + Width / 2);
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

    // Lane l of row r changes places with lane r of row l.
    SPARSEFFT_INLINE static void transpose(std::array<Lanes, Width>& rows)
    {
        SPARSEFFT_UNROLLED
        for (std::size_t row = 0; row < Width; row += 4) {
            mix<woven<0>, woven<1>>(rows[row], rows[row + 2]);
            mix<woven<0>, woven<1>>(rows[row + 1], rows[row + 3]);
            mix<woven<0>, woven<1>>(rows[row], rows[row + 1]);
            mix<woven<0>, woven<1>>(rows[row + 2], rows[row + 3]);
        }
        swap_blocks<4>(rows);
    }

private:
    // Each says which lane of two vectors, counted through both, goes to `lane`.
    using Source = std::size_t (*)(std::size_t lane);
    static constexpr std::size_t number_at(std::size_t lane)
    {
        return number_in_lane(lane, Width);
    }
    static constexpr std::size_t lane_at(std::size_t lane)
    {
        return lane_of_number(lane, Width);
    }
    template <std::size_t Part>
    static constexpr std::size_t parted(std::size_t lane)
    {
        return 2 * number_in_lane(lane, Width) + Part;
    }
    template <std::size_t Half>
    static constexpr std::size_t woven(std::size_t lane)
    {
        return lane % 2 * Width + lane / 4 * 4 + lane % 4 / 2 + 2 * Half;
    }
    template <std::size_t Block, std::size_t Half>
    static constexpr std::size_t swapped(std::size_t lane)
    {
        return ((lane & Block) != 0 ? Width - Block : 0) + lane + Half * Block;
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
    SPARSEFFT_INLINE static void mix(Lanes& one, Lanes& other)
    {
        const Lanes first{ shuffled<First>(one.re, other.re),
                           shuffled<First>(one.im, other.im) };
        other = { shuffled<Second>(one.re, other.re),
                  shuffled<Second>(one.im, other.im) };
        one = first;
    }

    template <std::size_t Block>
    SPARSEFFT_INLINE static void swap_blocks(std::array<Lanes, Width>& rows)
    {
        if constexpr (Block < Width) {
            SPARSEFFT_UNROLLED
            for (std::size_t row = 0; row < Width; ++row) {
                if ((row & Block) == 0) {
                    mix<swapped<Block, 0>, swapped<Block, 1>>(rows[row],
                                                              rows[row | Block]);
                }
            }
            swap_blocks<2 * Block>(rows);
        }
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
