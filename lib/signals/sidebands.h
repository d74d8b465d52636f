// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/finding.h"

#include <vector>

// A carrier that one steady tone modulates is a set of lines. They lie in equal pairs, at
// multiples of the tone from their centre.
namespace gr::sparsefft {

// The places in the list of one such set. It is empty if there is none.
std::vector<std::size_t> sidebands_among(const std::vector<Glimpse>& lines,
                                         double center_freq);

// Makes one finding of each such set.
void join_sidebands(std::vector<Finding>& findings, double center_freq);

} // namespace gr::sparsefft
