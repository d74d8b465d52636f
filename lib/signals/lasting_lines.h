// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/windows.h"

#include <vector>

namespace gr::sparsefft {

// One list from a window's findings and from the lines that longer transforms found in
// the same samples. Those are finer and fainter, but blind to modulation. So lines take
// the place of a finding that is nothing else, are dropped within any other, and stand
// alone elsewhere.
std::vector<Glimpse> with_lines(const Window& window, const std::vector<Glimpse>& lines);

// Adds those of the faint lines that no finding and no other line accounts for.
void add_where_alone(const std::vector<Glimpse>& faint_lines,
                     const std::vector<Finding>& findings,
                     std::vector<Glimpse>& glimpses);

// Marks those of a long transform's lines that lie at the centre frequency.
void mark_spike(std::vector<Glimpse>& lines, double center_freq);

// The first glimpse that is marked as the spike stands for all others of its time.
void keep_one_spike(std::vector<Glimpse>& glimpses);

} // namespace gr::sparsefft
