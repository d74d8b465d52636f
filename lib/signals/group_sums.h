// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/vector_code.h"
#include "cpu/lanes.h"
#include "signals/row_sums.h"

#include <algorithm>
#include <type_traits>

// Sums over groups of neighbouring numbers, for use within vectorised().
namespace gr::sparsefft {

// Lane i becomes the sum of the i-th run of `Count` numbers in so many vectors, which
// vector_at() gives from `first` on.
template <std::size_t Width, int Count, class Source>
SPARSEFFT_INLINE Vector<float, Width> sums_of_runs(const Source& vector_at, int first)
{
    using Lanes = cpu::Lanes<Width>;
    if constexpr (Count == 1) {
        return vector_at(first);
    } else if constexpr (Count > Width) {
        // A run that spans several vectors is first added up into one.
        constexpr int spanned = Count / Width;
        const auto folded = [&](int run) __attribute__((always_inline))
        {
            auto sum = vector_at(first + run * spanned);
            SPARSEFFT_UNROLLED
            for (int next = 1; next < spanned; ++next) {
                sum += vector_at(first + run * spanned + next);
            }
            return sum;
        };
        return sums_of_runs<Width, Width>(folded, 0);
    } else {
        const auto low = sums_of_runs<Width, Count / 2>(vector_at, first);
        const auto high = sums_of_runs<Width, Count / 2>(vector_at, first + Count / 2);
        const Lanes pairs = Lanes::from_pairs(low, high);
        return Lanes::reordered(pairs.re + pairs.im);
    }
}

// Calls work() with `size` as a constant. It is a power of two from 4.
template <int Size = 4, class Work>
SPARSEFFT_INLINE void with_group_size(int size, const Work& work)
{
    if constexpr (Size < largest_group_size) {
        if (size != Size) {
            return with_group_size<2 * Size>(size, work);
        }
    }
    work(std::integral_constant<int, Size>());
}

} // namespace gr::sparsefft
