// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace gr::sparsefft {

inline long rank_of(double share, std::size_t count)
{
    return std::lround(share * static_cast<double>(count - 1));
}

// The value with this share of the others below it. There is at least one.
template <class Value>
Value quantile(std::vector<Value> values, double share)
{
    const auto place = values.begin() + rank_of(share, values.size());
    std::nth_element(values.begin(), place, values.end());
    return *place;
}

float quantile(const std::vector<float>& values, double share);

} // namespace gr::sparsefft
