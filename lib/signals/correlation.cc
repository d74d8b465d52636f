// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/correlation.h"

#include "signals/row_sums.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gr::sparsefft {
namespace {

using Row = std::vector<float>;

// Below this, what the two share is a small part of what they do.
constexpr double least_correlation = 0.35;
constexpr double deviations = 3.3;

// To a mean of 0 and a sum of squares of 1.
Row standardised(Row values)
{
    const auto count = static_cast<int>(values.size());
    const float mean =
        std::accumulate(values.begin(), values.end(), 0.0F) / static_cast<float>(count);
    for (float& value : values) {
        value = mean > 0 ? value / mean - 1 : 0;
    }
    const float norm = std::sqrt(weighted_sum(values.data(), values.data(), count));
    for (float& value : values) {
        value = norm > 0 ? value / norm : 0;
    }
    return values;
}

} // namespace

Correlation correlation_of(const Row& one, const Row& other)
{
    const Row first = standardised(one);
    const Row second = standardised(other);
    const auto count = static_cast<int>(first.size());
    const double correlation = weighted_sum(first.data(), second.data(), count);
    if (std::abs(correlation) < least_correlation) {
        return { correlation, false };
    }
    double inflation = 1;
    for (int lag = 1; lag < count / 2; ++lag) {
        const double mine = weighted_sum(first.data(), &first[lag], count - lag);
        const double theirs = weighted_sum(second.data(), &second[lag], count - lag);
        if (mine <= 0 || theirs <= 0) {
            break;
        }
        inflation += 2 * mine * theirs;
    }
    // Fisher's transform makes it normal.
    const double score = std::atanh(std::min(std::abs(correlation), 0.999)) *
                         std::sqrt(std::max(count / inflation - 3, 0.0));
    return { correlation, score > deviations };
}

} // namespace gr::sparsefft
