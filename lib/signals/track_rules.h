// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <optional>

namespace gr::sparsefft {

struct TrackRules {
    // Seconds of silence within one transmission. Without it, each glimpse's own.
    std::optional<double> hold;
    // How much further a signal may jump than its drift explains.
    double tolerance_hz = 0;
    // A band that outgrows a band's recent level by more is another signal over it.
    std::optional<double> greatest_rise_db{};
    // Marginal glimpses make a signal once there are this many, of other samples each,
    // with at most one look between that has none: M of M + 1.
    int confirmations = 2;
};

} // namespace gr::sparsefft
