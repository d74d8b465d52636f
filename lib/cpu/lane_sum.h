// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/vector_code.h"

#include <array>
#include <cstddef>
#include <cstring>

namespace gr::sparsefft::cpu {

template <class Real, std::size_t Lanes>
SPARSEFFT_INLINE Real lane_sum(const Vector<Real, Lanes>& parts)
{
    if constexpr (Lanes == 2) {
        return parts[0] + parts[1];
    } else {
        std::array<Vector<Real, Lanes / 2>, 2> halves;
        std::memcpy(halves.data(), &parts, sizeof parts);
        return lane_sum<Real, Lanes / 2>(halves[0] + halves[1]);
    }
}

} // namespace gr::sparsefft::cpu
