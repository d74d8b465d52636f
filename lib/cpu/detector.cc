// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/detector.h"

#include "algorithm/gates.h"
#include "algorithm/window.h"
#include "cpu/noise_floor.h"
#include "cpu/vector_code.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gr::sparsefft::cpu {
namespace {

// Two lobes, each of a line that may lie a channel outside its run.
constexpr Channel group_gap = Channel{ 2 } * (window::reach + 2);

// Most of a spectrum is quiet, and is passed over this many channels at a time.
constexpr std::size_t scan_block = 32;

// Leakage under this share of the floor changes no decision.
constexpr double negligible_leakage = 0.05;

template <class Real>
SPARSEFFT_VECTORISED Real greatest_or_nan(const Real* values, std::size_t count)
{
    Real greatest = 0;
    Real poison = 0;
#pragma omp simd reduction(max : greatest) reduction(+ : poison)
    for (std::size_t index = 0; index < count; ++index) {
        greatest = values[index] > greatest ? values[index] : greatest;
        poison += values[index] * 0;
    }
    return greatest + poison;
}

template <class Real>
SPARSEFFT_VECTORISED void
add_level(const Real* from, Real level, std::size_t count, Real* to)
{
#pragma omp simd
    for (std::size_t index = 0; index < count; ++index) {
        to[index] = from[index] + level;
    }
}

// The first channel from `from` on whose power is over level * background, or the size.
template <class Real>
SPARSEFFT_VECTORISED std::size_t
next_active(const Spectrum<Real>& spectrum, Real level, std::size_t from)
{
    const Real* power = spectrum.power.data();
    const Real* background = spectrum.background.data();
    for (; from + scan_block <= spectrum.size; from += scan_block) {
        int active = 0;
        for (std::size_t index = from; index < from + scan_block; ++index) {
            active |= static_cast<int>(power[index] > level * background[index]);
        }
        if (active != 0) {
            break;
        }
    }
    while (from < spectrum.size && power[from] <= level * background[from]) {
        ++from;
    }
    return from;
}

template <class Real>
SPARSEFFT_VECTORISED int count_under(const Real* values, std::size_t count, Real level)
{
    int total = 0;
    for (std::size_t index = 0; index < count; ++index) {
        total += static_cast<int>(values[index] < level);
    }
    return total;
}

template <class Real>
void add_leakage(Channel peak, double negligible, Spectrum<Real>& spectrum)
{
    const double power = spectrum.power_at(peak);
    for (Channel distance = 0; distance < static_cast<Channel>(spectrum.size);
         ++distance) {
        const double leakage =
            power * window::sidelobe_bound(static_cast<double>(distance));
        if (leakage < negligible) {
            break;
        }
        spectrum.background[wrapped(peak + distance, spectrum.size)] +=
            static_cast<Real>(leakage);
        if (distance > 0) {
            spectrum.background[wrapped(peak - distance, spectrum.size)] +=
                static_cast<Real>(leakage);
        }
    }
}

} // namespace

template <class Real>
std::optional<Real> strongest_power(const Spectrum<Real>& spectrum)
{
    // Sums over the frames and thresholds times a power must not overflow either.
    constexpr Real headroom = std::numeric_limits<Real>::max() / Real{ 1e9 };
    const Real greatest = greatest_or_nan(spectrum.power.data(), spectrum.size);
    return greatest < headroom ? std::optional(greatest) : std::nullopt;
}

template <class Real>
void set_background(const FloorCurve& floor,
                    double strongest,
                    double rounding,
                    Spectrum<Real>& spectrum)
{
    const double rounding_level =
        std::max<double>(strongest * rounding, std::numeric_limits<Real>::min());
    spread(floor, spectrum.size, spectrum.floor.data());
    add_level(spectrum.floor.data(),
              static_cast<Real>(rounding_level),
              spectrum.size,
              spectrum.background.data());

    const double negligible =
        negligible_leakage *
        (*std::min_element(floor.begin(), floor.end()) + rounding_level);
    const double leaking = negligible / window::highest_sidelobe;
    if (strongest < leaking) {
        return;
    }
    for (Channel channel = 0; channel < static_cast<Channel>(spectrum.size); ++channel) {
        if (spectrum.power_at(channel) >= leaking && spectrum.is_peak(channel)) {
            add_leakage(channel, negligible, spectrum);
        }
    }
}

template <class Real>
void find_groups(const Spectrum<Real>& spectrum,
                 double level,
                 bool real_input,
                 std::vector<ChannelRange>& groups)
{
    const auto size = static_cast<Channel>(spectrum.size);
    const auto threshold = static_cast<Real>(level);
    const auto next_from = [&](Channel channel) {
        return static_cast<Channel>(
            next_active(spectrum, threshold, static_cast<std::size_t>(channel)));
    };
    groups.clear();
    for (Channel first = next_from(0); first < size;) {
        Channel last = first;
        for (Channel next = first + 1; next < size && next <= last + group_gap; ++next) {
            if (spectrum.power_at(next) > threshold * spectrum.background_at(next)) {
                last = next;
            }
        }
        groups.push_back({ first, last });
        first = next_from(last + 1);
    }
    if (groups.size() > 1 &&
        groups.front().first + size <= groups.back().last + group_gap) {
        groups.front().first = groups.back().first - size;
        groups.pop_back();
    }
    while (real_input && !groups.empty() && 2 * groups.back().first > size) {
        groups.pop_back();
    }
}

template <class Real>
bool is_prominent(double power, const Real* values, std::size_t size, Channel channel)
{
    // Counting settles how a median compares, and needs no sorting.
    const auto level = static_cast<Real>(power / gate::prominence);
    const auto median_is_lower = [&](ChannelRange side) {
        int lower = 0;
        for_each_piece(side, size, [&](std::size_t index, std::size_t count) {
            lower += count_under(values + index, count, level);
        });
        return 2 * lower >= gate::prominence_channels;
    };
    return median_is_lower({ channel - gate::prominence_channels, channel - 1 }) &&
           median_is_lower({ channel + 1, channel + gate::prominence_channels });
}

template std::optional<float> strongest_power(const Spectrum<float>&);
template std::optional<double> strongest_power(const Spectrum<double>&);
template void set_background(const FloorCurve&, double, double, Spectrum<float>&);
template void set_background(const FloorCurve&, double, double, Spectrum<double>&);
template void
find_groups(const Spectrum<float>&, double, bool, std::vector<ChannelRange>&);
template void
find_groups(const Spectrum<double>&, double, bool, std::vector<ChannelRange>&);
template bool is_prominent(double, const float*, std::size_t, Channel);
template bool is_prominent(double, const double*, std::size_t, Channel);

} // namespace gr::sparsefft::cpu
