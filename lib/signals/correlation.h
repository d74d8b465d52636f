// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <vector>

namespace gr::sparsefft {

// The correlation of two envelopes, or 0 if it may be chance. Envelopes that change
// slowly hold few independent values, which Bartlett's formula allows for.
double significant_correlation(const std::vector<float>& one,
                               const std::vector<float>& other);

} // namespace gr::sparsefft
