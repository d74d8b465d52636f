// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/frequency_filter.h"
#include "signals/look.h"
#include "signals/track_event.h"

#include <array>

namespace gr::sparsefft {

// What a band carries moves its centre, by about this share of its width: that of the
// mean of some tens of symbols.
inline constexpr double centre_scatter = 0.05;

// Means over a transmission's time, and the least-squares line through its frequencies,
// in constant memory.
class TrackSums
{
public:
    // It counts for `seconds` of its time: the rest was seen better in another glimpse.
    void add(const Glimpse& glimpse, double seconds);
    void add(const TrackSums& other);

    // Fills in all that is measured. The event's times must be set.
    void describe(TrackEvent& event) const;

private:
    Estimate own_drift() const;
    Estimate drift(double bandwidth) const;

    double d_seconds = 0;
    std::uint64_t d_count = 0;
    std::array<double, artefact_names.size()> d_artefact_seconds{};
    double d_low = Glimpse::unknown;
    double d_high = -Glimpse::unknown;
    double d_resolution = Glimpse::unknown;

    // Sums over time.
    double d_energy = 0;
    double d_noise = 0;
    double d_variance = 0;
    double d_drift_squares = 0;
    // Sums over energy. The second is of the lengths of the bands that hold their drift.
    double d_width = 0;
    double d_smear_seconds = 0;

    // Means over time, and the sums of products about them.
    double d_time = 0;
    double d_frequency = 0;
    double d_time_spread = 0;
    double d_joint_spread = 0;
    double d_frequency_spread = 0;
    // How far the glimpses' own drifts take it. The variance is infinite if any has none.
    double d_sweep = 0;
    double d_sweep_variance = 0;
};

} // namespace gr::sparsefft
