// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/artefact.h"
#include "signals/stretch.h"

#include <limits>
#include <vector>

namespace gr::sparsefft {

// As much of one transmission as one look holds. Times are in seconds from the stream's
// first sample, and frequencies in Hz, the centre frequency included.
struct Glimpse {
    static constexpr double unknown = std::numeric_limits<double>::infinity();

    double middle() const { return (start + end) / 2; }

    double start = 0;
    double end = 0;
    // At middle(), and in Hz a second.
    double frequency = 0;
    double drift = 0;
    // What holds 99% of its power. 0 for a line.
    double bandwidth = 0;
    // The narrowest width that could have been measured: a bin, or a channel.
    double resolution = 0;
    // It is the only signal within this of its frequency, and may have moved so far.
    double wander = 0;
    // In dBFS while it lasts, and the noise around it in dBFS in 1 Hz.
    double power_db = 0;
    double noise_density_db = 0;

    // Standard errors. `time_error` is that of `start`, and of `end`.
    double frequency_error = 0;
    double drift_error = unknown;
    double bandwidth_error = 0;
    double time_error = 0;

    // The longest silence after which it may go on, by its own nature: 0 for a packet,
    // and more for a train of pulses or a signal that fades.
    double hold = 0;
    // So near its threshold that it counts only if later looks confirm it.
    bool is_marginal = false;
    Artefact artefact = Artefact::none;
};

// What was seen in a span of one stretch. Successive looks may overlap.
struct Look {
    Stretch stretch;
    double start = 0;
    double end = 0;
    // No later look has a glimpse that starts before this.
    double settled_until = 0;
    // The total noise power in dBFS.
    double noise_db = 0;
    // In any order. A transmission may have several, one after another.
    std::vector<Glimpse> glimpses;
};

} // namespace gr::sparsefft
