// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/portable.h"

#include <cstdint>
#include <cstring>
#include <type_traits>

// Powers order as their bits do, with infinity and NaN on top. Compilers vectorise a
// maximum only of integers.
namespace gr::sparsefft::cpu {

template <class Real>
SPARSEFFT_INLINE auto bits_of(Real power)
{
    std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t> bits = 0;
    std::memcpy(&bits, &power, sizeof bits);
    return bits;
}

template <class Real>
SPARSEFFT_INLINE auto greatest_bits(const Real* powers, std::size_t count)
{
    auto most = bits_of(Real{ 0 });
    for (std::size_t index = 0; index < count; ++index) {
        most = greater(most, bits_of(powers[index]));
    }
    return most;
}

} // namespace gr::sparsefft::cpu
