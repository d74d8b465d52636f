// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/floor_curve.h"

#include <cstdint>
#include <cstring>

namespace gr::sparsefft {
namespace {

// Right to 1e-12. Unlike std::log() it has no branch or call, so a loop vectorises.
SPARSEFFT_INLINE double logarithm(double number)
{
    constexpr double log_of_two = 0.6931471805599453;
    constexpr std::uint64_t bits_of_root_half = 0x3fe6a09e667f3bcdU;

    // It is a power of two, times a factor within a root of two of 1.
    std::uint64_t bits = 0;
    std::memcpy(&bits, &number, sizeof bits);
    const std::int32_t octaves =
        static_cast<std::int32_t>((bits - bits_of_root_half) >> 32U) >> 20;
    bits -= static_cast<std::uint64_t>(octaves) << 52U;
    double factor = 0;
    std::memcpy(&factor, &bits, sizeof bits);

    // The factor's logarithm is 2 artanh(x).
    const double x = (factor - 1) / (factor + 1);
    double series = 0;
    SPARSEFFT_UNROLLED
    for (int order = 13; order > 0; order -= 2) {
        series = series * (x * x) + 1.0 / order;
    }
    return log_of_two * octaves + 2 * x * series;
}

} // namespace

FloorCurve in_db(const FloorCurve& powers, double scale)
{
    FloorCurve levels;
    vectorised([&, scale] {
        SPARSEFFT_INDEPENDENT
        for (std::size_t knot = 0; knot < floor_knots; ++knot) {
            const double power = powers[knot] * scale;
            levels[knot] = power > 0 ? db_per_neper * logarithm(power) : silence_db;
        }
    });
    return levels;
}

void resample(const FloorCurve& curve,
              double lowest,
              std::array<double, floor_steps>& out)
{
    // From -0.5 on, so that no index wraps.
    constexpr std::size_t half = floor_knots / 2;
    std::array<double, floor_knots + 2> knots;
    std::memcpy(knots.data(), curve.data() + half, half * sizeof(double));
    std::memcpy(knots.data() + half, curve.data(), (half + 2) * sizeof(double));

    const double first = (lowest + 0.5) * floor_knots;
    const double step = (floor_knots - first) / (floor_steps - 1);
    vectorised([&, first, step] {
        SPARSEFFT_INDEPENDENT
        for (int index = 0; index < static_cast<int>(floor_steps); ++index) {
            const double position = first + step * index;
            const auto knot = static_cast<int>(position);
            const double share = position - knot;
            out[index] = (1 - share) * knots[knot] + share * knots[knot + 1];
        }
    });
}

} // namespace gr::sparsefft
