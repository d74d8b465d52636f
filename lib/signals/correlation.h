// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <vector>

namespace gr::sparsefft {

struct Correlation {
    double value = 0;
    // Chance does not explain it. Envelopes that change slowly hold few independent
    // values, which Bartlett's formula allows for.
    bool is_significant = false;
};

Correlation correlation_of(std::vector<float> first, std::vector<float> second);

} // namespace gr::sparsefft
