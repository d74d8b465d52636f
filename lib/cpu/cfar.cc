// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/cfar.h"

#include "algorithm/stages/cfar.h"
#include "algorithm/stages/floor_median.h"
#include "algorithm/stages/morphology.h"
#include "core/vector_code.h"
#include "cpu/greatest.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

namespace gr::sparsefft::cpu {
namespace {

// Most of a spectrum is quiet, and is passed over this many channels at a time.
constexpr std::size_t scan_block = 32;
// Active channels within so many belong to one group.
constexpr unsigned span_channels = 8;
static_assert(span_channels <= 2 * group_margin);

template <class Real>
Real greatest_or_nan(const Real* values, std::size_t count)
{
    return vectorised([=] {
        const auto most = greatest_bits(values, count);
        Real greatest = 0;
        std::memcpy(&greatest, &most, sizeof greatest);
        return std::isfinite(greatest) ? greatest
                                       : std::numeric_limits<Real>::quiet_NaN();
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

// Calls visit(first, last) with the outermost active channels of each span that has any.
template <class Real, class Visit>
void for_each_active_span(const Spectrum<Real>& spectrum, Real level, Visit visit)
{
    vectorised([=, &spectrum] {
        const Real* power = spectrum.power;
        const Real* background = spectrum.background;
        const auto active_in = [=](std::size_t first, std::size_t count) {
            unsigned bits = 0;
            for (unsigned step = 0; step < count; ++step) {
                bits |= static_cast<unsigned>(power[first + step] >
                                              level * background[first + step])
                        << step;
            }
            return bits;
        };
        for (std::size_t first = 0; first < spectrum.size; first += scan_block) {
            unsigned bits = first + scan_block <= spectrum.size
                                ? active_in(first, scan_block)
                                : active_in(first, spectrum.size - first);
            for (auto start = static_cast<Channel>(first); bits != 0;
                 bits >>= span_channels, start += span_channels) {
                if (const unsigned span = bits & ((1U << span_channels) - 1); span != 0) {
                    visit(start + __builtin_ctz(span), start + 31 - __builtin_clz(span));
                }
            }
        }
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
bool move_to_floor(const Plan& plan,
                   const Thresholds& thresholds,
                   const FloorCurve& floor,
                   const Spectrum<Real>& spectrum)
{
    return vectorised([&] {
        return sparsefft::move_to_floor(Solo{}, plan, thresholds, floor, spectrum);
    });
}

template <class Real>
List<ChannelRange> find_groups(const Plan& plan,
                               const Thresholds& thresholds,
                               const Spectrum<Real>& spectrum,
                               ChannelRange* storage)
{
    List<ChannelRange> groups{ storage, 0 };
    for_each_active_span(spectrum,
                         static_cast<Real>(thresholds.active),
                         [&groups, gap = group_gap(plan)](Channel first, Channel last) {
                             if (groups.size == 0 || first > groups.back().last + gap) {
                                 groups.push({ first, last });
                             }
                             groups.back().last = last;
                         });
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
template bool
move_to_floor(const Plan&, const Thresholds&, const FloorCurve&, const Spectrum<float>&);
template bool
move_to_floor(const Plan&, const Thresholds&, const FloorCurve&, const Spectrum<double>&);
template List<ChannelRange>
find_groups(const Plan&, const Thresholds&, const Spectrum<float>&, ChannelRange*);
template List<ChannelRange>
find_groups(const Plan&, const Thresholds&, const Spectrum<double>&, ChannelRange*);

} // namespace gr::sparsefft::cpu
