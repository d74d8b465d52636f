// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cuda_runtime.h>

#include <array>

namespace cub {

template <class T>
class WarpReduce
{
public:
    using TempStorage = std::array<T, 32>;

    explicit WarpReduce(TempStorage& storage) : d_values(storage) {}

    // As in CUB, only the first lane's result is of use.
    template <class Combine>
    T Reduce(T value, Combine combine)
    {
        const unsigned lane = threadIdx.x % 32;
        d_values[lane] = value;
        __syncwarp();
        for (unsigned other = 1; lane == 0 && other < 32; ++other) {
            value = combine(value, d_values[other]);
        }
        return value;
    }

private:
    TempStorage& d_values;
};

} // namespace cub
