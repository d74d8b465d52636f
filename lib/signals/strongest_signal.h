// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/selection.h"
#include "signals/tracker.h"

#include <optional>
#include <vector>

namespace gr::sparsefft {

// The signal to follow in these ranges. The one followed so far stays through a fade.
inline std::optional<PresentSignal>
strongest_signal(const std::vector<PresentSignal>& signals,
                 const FrequencyRanges& search_ranges,
                 std::optional<std::uint64_t> followed)
{
    // Against hopping between two signals of about one strength.
    constexpr double loyalty_db = 3;
    const auto merit = [&](const PresentSignal& signal) {
        return signal.power_db + (signal.id == followed ? loyalty_db : 0);
    };
    std::optional<PresentSignal> best;
    for (const PresentSignal& signal : signals) {
        if ((signal.is_seen || signal.id == followed) &&
            is_searched(search_ranges, signal.frequency) &&
            (!best || merit(signal) > merit(*best))) {
            best = signal;
        }
    }
    return best;
}

} // namespace gr::sparsefft
