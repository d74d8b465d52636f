// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/vector_code.h"

#include <cstddef>
#include <cstdint>

// PORTABLE marks mathematics that the CPU and CUDA share. Such a function never allocates
// or throws. It is always inlined, so that it takes on its caller's instruction set.
// STAGE marks the longer functions of algorithm/stages, under the same rules. They run
// only on a device, and the compiler decides whether to inline them. A LONG_STAGE is
// never inlined: nvcc would copy it into every caller, and take many minutes. A
// VECTOR_STAGE is a long stage whose body stands in vectorised(). An INNER_STAGE is a
// long stage that a CPU inlines into its caller's vector code. ROLLED keeps nvcc from
// unrolling a loop, where that would only multiply the code.
#ifdef __CUDACC__
#define SPARSEFFT_PORTABLE __host__ __device__ __forceinline__
#define SPARSEFFT_STAGE __device__ inline
#define SPARSEFFT_LONG_STAGE __device__ __noinline__
#define SPARSEFFT_VECTOR_STAGE SPARSEFFT_LONG_STAGE
#define SPARSEFFT_INNER_STAGE SPARSEFFT_LONG_STAGE
#else
#define SPARSEFFT_PORTABLE __attribute__((always_inline)) inline
#define SPARSEFFT_STAGE inline
#define SPARSEFFT_LONG_STAGE __attribute__((noinline))
#define SPARSEFFT_VECTOR_STAGE inline
#define SPARSEFFT_INNER_STAGE inline
#endif
#ifdef __CUDA_ARCH__
#define SPARSEFFT_ROLLED _Pragma("unroll 1")
#else
#define SPARSEFFT_ROLLED
#endif

namespace gr::sparsefft {

inline constexpr double pi = 3.14159265358979323846;
inline constexpr double db_per_neper = 4.342944819032518;

// A channel's number. It may run past either end of the spectrum, which is a circle, so
// that a range across 0 Hz or the band's edge needs no special case.
using Channel = std::int64_t;

// A channel is never more than a few turns away, and a GPU has no 64-bit division.
SPARSEFFT_PORTABLE std::size_t wrapped(Channel channel, std::size_t count)
{
    const auto size = static_cast<Channel>(count);
    SPARSEFFT_ROLLED
    while (static_cast<std::size_t>(channel) >= count) {
        channel += channel < 0 ? size : -size;
    }
    return static_cast<std::size_t>(channel);
}

SPARSEFFT_PORTABLE Channel nearest_channel(double position)
{
    return static_cast<Channel>(position + (position < 0 ? -0.5 : 0.5));
}

// The shorter way round from `from` to `to`, with its sign.
SPARSEFFT_PORTABLE double circular_offset(double from, double to, double circumference)
{
    const double offset = to - from;
    return offset -
           circumference * static_cast<double>(nearest_channel(offset / circumference));
}

template <class Real>
SPARSEFFT_PORTABLE Real squared(Real value)
{
    return value * value;
}

// By value, unlike std::min and std::max: a kernel cannot refer to a host's constant.
template <class Value>
SPARSEFFT_PORTABLE Value lesser(Value one, Value other)
{
    return other < one ? other : one;
}

template <class Value>
SPARSEFFT_PORTABLE Value greater(Value one, Value other)
{
    return other > one ? other : one;
}

SPARSEFFT_PORTABLE std::size_t divided_up(std::size_t total, std::size_t part)
{
    return (total + part - 1) / part;
}

template <class Real>
SPARSEFFT_PORTABLE Real clamped(Real value, Real lowest, Real highest)
{
    // NaN becomes the lowest, so that it never ends as an index.
    return value > lowest ? lesser(value, highest) : lowest;
}

} // namespace gr::sparsefft
