// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace gr::sparsefft {

// The value with this share of the others below it. There is at least one.
template <class Value>
Value quantile(std::vector<Value> values, double share)
{
    const auto place =
        values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
    std::nth_element(values.begin(), place, values.end());
    return *place;
}

} // namespace gr::sparsefft
