// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/vector_code.h"

#include <gnuradio/sparsefft/engine/samples.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace gr::sparsefft::python {

// The index of the first part that is NaN or infinite, or `count`.
template <class Real>
std::size_t first_not_finite(const Real* parts, std::size_t count)
{
    // Either spoils a sum, which is quicker to take than a test of each part.
    constexpr std::size_t lanes = 16 / sizeof(Real);
    using Lanes = Vector<Real, lanes>;
    const auto load = [=](std::size_t index) {
        Lanes loaded;
        std::memcpy(&loaded, parts + index, sizeof(loaded));
        return loaded;
    };
    Lanes sums{};
    std::size_t summed = 0;
    for (; summed + 8 * lanes <= count; summed += 8 * lanes) {
        const auto pair = [&](std::size_t which) {
            return load(summed + 2 * which * lanes) +
                   load(summed + (2 * which + 1) * lanes);
        };
        sums += (pair(0) + pair(1)) + (pair(2) + pair(3));
    }
    for (std::size_t lane = 0; lane < lanes; ++lane) {
        summed = std::isfinite(sums[lane]) ? summed : 0;
    }
    const auto is_finite = [](Real part) { return std::isfinite(part); };
    return static_cast<std::size_t>(
        std::find_if_not(parts + summed, parts + count, is_finite) - parts);
}

// The same for whole samples.
inline std::size_t first_not_finite(SampleView samples)
{
    const std::size_t each = is_real(samples.type) ? 1 : 2;
    const std::size_t count = each * samples.size;
    return (is_double(samples.type)
                ? first_not_finite(static_cast<const double*>(samples.data), count)
                : first_not_finite(static_cast<const float*>(samples.data), count)) /
           each;
}

} // namespace gr::sparsefft::python
