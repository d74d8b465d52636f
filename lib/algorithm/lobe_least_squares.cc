// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/lobe_least_squares.h"

#include <cstddef>
#include <numeric>

namespace gr::sparsefft {
namespace {

constexpr int count = LobeLeastSquares::count;
using Bins = std::array<double, count>;

double dot(const Bins& one, const Bins& other)
{
    return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
}

// Divides by the covariance of the bins' noise, by Gauss-Jordan elimination.
Bins over_covariance(const FrameWindow& window, Bins values)
{
    // Keeps the weights small.
    constexpr double white_share = 1e-4;
    std::array<Bins, count> rows{};
    for (int row = 0; row < count; ++row) {
        for (int column = 0; column < count; ++column) {
            rows[row][column] = window.noise_correlation(row - column);
        }
        rows[row][row] += white_share;
    }
    for (int pivot = 0; pivot < count; ++pivot) {
        for (int row = 0; row < count; ++row) {
            const double factor =
                row == pivot ? 0 : rows[row][pivot] / rows[pivot][pivot];
            for (int column = 0; column < count; ++column) {
                rows[row][column] -= factor * rows[pivot][column];
            }
            values[row] -= factor * values[pivot];
        }
    }
    for (int row = 0; row < count; ++row) {
        values[row] /= rows[row][row];
    }
    return values;
}

Bins weights_at(const FrameWindow& window, double offset)
{
    constexpr double nudge = 1e-5;
    Bins level{};
    Bins slope{};
    for (int bin = 0; bin < count; ++bin) {
        const int step = bin - LobeLeastSquares::reach;
        level[bin] = window.gain_in(step, offset);
        slope[bin] = (window.gain_in(step, offset + nudge) - level[bin]) / nudge;
    }
    // The amplitude is fitted too, and takes its part of the slope.
    const Bins for_level = over_covariance(window, level);
    const double shared = dot(slope, for_level) / dot(level, for_level);
    for (int bin = 0; bin < count; ++bin) {
        slope[bin] -= shared * level[bin];
    }
    Bins weights = over_covariance(window, slope);
    const double scale = dot(weights, slope);
    for (double& weight : weights) {
        weight /= scale;
    }
    return weights;
}

} // namespace

LobeLeastSquares::LobeLeastSquares(const FrameWindow& window)
{
    // Chebyshev's nodes for offsets of up to half a bin.
    constexpr double node = 0.433;
    const Bins below = weights_at(window, -node);
    const Bins middle = weights_at(window, 0);
    const Bins above = weights_at(window, node);
    for (int bin = 0; bin < count; ++bin) {
        d_weights[bin] = { static_cast<float>(middle[bin]),
                           static_cast<float>((above[bin] - below[bin]) / (2 * node)),
                           static_cast<float>(
                               (above[bin] + below[bin] - 2 * middle[bin]) /
                               (2 * node * node)) };
    }
}

} // namespace gr::sparsefft
