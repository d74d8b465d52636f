// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <numeric>

namespace cub {

template <class T>
class WarpScan
{
public:
    using TempStorage = std::array<T, 32>;

    explicit WarpScan(TempStorage& storage) : d_values(storage) {}

    void ExclusiveSum(T value, T& before)
    {
        const unsigned lane = threadIdx.x % 32;
        d_values[lane] = value;
        __syncwarp();
        before = std::accumulate(d_values.begin(), d_values.begin() + lane, T{});
    }

private:
    TempStorage& d_values;
};

} // namespace cub
