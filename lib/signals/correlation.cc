// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/correlation.h"

#include "core/vector_code.h"
#include "signals/row_sums.h"

#include <algorithm>
#include <cmath>

namespace gr::sparsefft {
namespace {

using Row = std::vector<float>;

// Below this, what the two share is a small part of what they do.
constexpr double least_correlation = 0.35;
constexpr double deviations = 3.3;

// To a mean of 0 and a sum of squares of 1.
void standardise(Row& row)
{
    vectorised([values = row.data(), count = static_cast<int>(row.size())] {
        float sum = 0;
        for (int index = 0; index < count; ++index) {
            sum += values[index];
        }
        const float mean = sum / static_cast<float>(count);
        float squares = 0;
        for (int index = 0; index < count; ++index) {
            values[index] = mean > 0 ? values[index] / mean - 1 : 0;
            squares += values[index] * values[index];
        }
        const float scale = squares > 0 ? 1 / std::sqrt(squares) : 0;
        for (int index = 0; index < count; ++index) {
            values[index] *= scale;
        }
    });
}

} // namespace

Correlation correlation_of(Row first, Row second)
{
    standardise(first);
    standardise(second);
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
