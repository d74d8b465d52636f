// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/floor_curve.h"
#include "algorithm/thresholds.h"
#include "cpu/spectrum.h"

#include <optional>
#include <vector>

namespace gr::sparsefft::cpu {

// The greatest of the powers, or nothing if one of them is not finite.
template <class Real>
std::optional<Real> strongest_power(const Spectrum<Real>& spectrum);

// Sets the spectrum's floor and background. No line may have been subtracted yet.
template <class Real>
void set_background(const FloorCurve& floor,
                    double strongest,
                    double rounding,
                    Spectrum<Real>& spectrum);

// The runs of channels whose power is over `level` times the background, joined where
// their lines could touch the same channel. One that crosses 0 Hz starts below 0. With
// `real_input`, those that only mirror another are left out.
template <class Real>
void find_groups(const Spectrum<Real>& spectrum,
                 double level,
                 bool real_input,
                 std::vector<ChannelRange>& groups);

// Whether `power` passes the prominence gate against the `size` values around `channel`.
template <class Real>
bool is_prominent(double power, const Real* values, std::size_t size, Channel channel);

} // namespace gr::sparsefft::cpu
