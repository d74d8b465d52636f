// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/cells.h"
#include "signals/scratch_row.h"

#include <vector>

namespace gr::sparsefft {

// The power over the noise where the signal is on, and the place of its peak.
struct Level {
    double excess = 0;
    int peak = 0;
};
Level level_in(const Profile& profile, Span span);

// How much likelier each place of a profile is to hold a signal than to lack it, as the
// logarithm of a likelihood ratio. Its sums find the signal's ends, by CUSUM.
class Evidence
{
public:
    // This much proves that a signal is off, and the second makes it likely.
    static constexpr double certain = 12;
    static constexpr double likely = 4;

    // The signal counts as off where it has fallen by the factor `contrast`.
    Evidence(const Profile& profile, double excess, double contrast);

    // As far as the signal goes on to both sides, through gaps of up to `hold`.
    Span extent(Span from, int hold) const;
    // The stretches within a span where the signal is likely to be off.
    std::vector<Span> gaps(Span span) const;

private:
    double at(int place) const { return d_values[place - d_profile.span.first]; }
    int last_surely_on(int place, int step) const;
    int reach(int from, int step, int hold) const;

    const Profile& d_profile;
    ScratchRow d_values;
};

} // namespace gr::sparsefft
