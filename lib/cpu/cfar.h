// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/floor_curve.h"
#include "algorithm/list.h"
#include "algorithm/stages/spectrum.h"
#include "algorithm/thresholds.h"

#include <cstdint>
#include <optional>

namespace gr::sparsefft::cpu {

// The greatest of the powers, or nothing if one of them is not finite.
template <class Real>
std::optional<Real> strongest_power(const Spectrum<Real>& spectrum);

// Sets the spectrum's floor and background. No line may have been subtracted yet.
template <class Real>
void set_background(const FloorCurve& floor,
                    double strongest,
                    const FrameWindow& window,
                    const Thresholds& thresholds,
                    const Spectrum<Real>& spectrum,
                    std::uint32_t* peak_scratch);

// As the stage of that name.
template <class Real>
bool move_to_floor(const Plan& plan,
                   const Thresholds& thresholds,
                   const FloorCurve& floor,
                   const Spectrum<Real>& spectrum);

// The runs of active channels, joined across gaps up to group_gap().
template <class Real>
List<ChannelRange> find_groups(const Plan& plan,
                               const Thresholds& thresholds,
                               const Spectrum<Real>& spectrum,
                               ChannelRange* storage);

} // namespace gr::sparsefft::cpu
