// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/cfar.h"

#include "algorithm/stages/cfar.h"
#include "algorithm/stages/floor_median.h"
#include "algorithm/stages/morphology.h"
#include "core/vector_code.h"

#include <algorithm>

namespace gr::sparsefft::cpu {
namespace {

// Most of a spectrum is quiet, and is passed over this many channels at a time.
constexpr std::size_t scan_block = 32;

template <class Real>
Real greatest_or_nan(const Real* values, std::size_t count)
{
    return vectorised([=] {
        Real greatest = 0;
        Real poison = 0;
#pragma omp simd reduction(max : greatest) reduction(+ : poison)
        for (std::size_t index = 0; index < count; ++index) {
            greatest = values[index] > greatest ? values[index] : greatest;
            poison += values[index] * 0;
        }
        return greatest + poison;
    });
}

template <class Real>
void spread(const FloorCurve& curve, Real rounding, const Spectrum<Real>& spectrum)
{
    vectorised([=, &curve, &spectrum] {
        Real* floor = spectrum.floor;
        Real* background = spectrum.background;
        for (std::size_t knot = 0; knot < floor_knots; ++knot) {
            const auto level = static_cast<Real>(level_after(curve, knot));
            const std::size_t end = knot_start(knot + 1, spectrum.size);
            const std::size_t first = knot_start(knot, spectrum.size);
            SPARSEFFT_INDEPENDENT
            for (std::size_t index = first; index < end; ++index) {
                floor[index] = level;
                background[index] = level + rounding;
            }
        }
    });
}

// The first channel from `from` on whose power is over level * background, or the size.
template <class Real>
std::size_t next_active(const Spectrum<Real>& spectrum, Real level, std::size_t from)
{
    return vectorised([=, &spectrum]() mutable {
        const Real* power = spectrum.power;
        const Real* background = spectrum.background;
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
    });
}

} // namespace

template <class Real>
std::optional<Real> strongest_power(const Spectrum<Real>& spectrum)
{
    const Real greatest = greatest_or_nan(spectrum.power, spectrum.size);
    return is_workable(greatest) ? std::optional(greatest) : std::nullopt;
}

template <class Real>
void set_background(const FloorCurve& floor,
                    double strongest,
                    const FrameWindow& window,
                    const Thresholds& thresholds,
                    const Spectrum<Real>& spectrum,
                    std::uint32_t* peak_scratch)
{
    const double rounding = rounding_level<Real>(thresholds, strongest);
    spread(floor, static_cast<Real>(rounding), spectrum);
    add_leakage(Solo{},
                window,
                spectrum,
                extreme_of(Solo{}, floor, Least{}) + rounding,
                strongest,
                peak_scratch);
}

template <class Real>
List<ChannelRange> find_groups(const Plan& plan,
                               const Thresholds& thresholds,
                               const Spectrum<Real>& spectrum,
                               ChannelRange* storage)
{
    const auto size = static_cast<Channel>(spectrum.size);
    const auto next_from = [&](Channel channel) {
        return static_cast<Channel>(next_active(spectrum,
                                                static_cast<Real>(thresholds.active),
                                                static_cast<std::size_t>(channel)));
    };
    List<ChannelRange> groups{ storage, 0 };
    for (Channel channel = next_from(0); channel < size;
         channel = next_from(channel + 1)) {
        const bool is_new =
            groups.size == 0 || channel > groups.back().last + group_gap(plan);
        if (is_new) {
            groups.push({ channel, channel });
        }
        // A wide signal's channels flicker, so this leaps to the furthest within reach.
        const Channel leap = is_new ? 1 : group_gap(plan);
        for (Channel next = std::min(channel + leap, size - 1); next > channel;) {
            if (spectrum.is_above(thresholds.active, next)) {
                channel = next;
                next = std::min(channel + leap, size - 1);
            } else {
                --next;
            }
        }
        groups.back().last = channel;
    }
    close_circle(plan, groups);
    return groups;
}

template std::optional<float> strongest_power(const Spectrum<float>&);
template std::optional<double> strongest_power(const Spectrum<double>&);
template void set_background(const FloorCurve&,
                             double,
                             const FrameWindow&,
                             const Thresholds&,
                             const Spectrum<float>&,
                             std::uint32_t*);
template void set_background(const FloorCurve&,
                             double,
                             const FrameWindow&,
                             const Thresholds&,
                             const Spectrum<double>&,
                             std::uint32_t*);
template List<ChannelRange>
find_groups(const Plan&, const Thresholds&, const Spectrum<float>&, ChannelRange*);
template List<ChannelRange>
find_groups(const Plan&, const Thresholds&, const Spectrum<double>&, ChannelRange*);

} // namespace gr::sparsefft::cpu
