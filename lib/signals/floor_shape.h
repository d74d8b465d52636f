// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <vector>

namespace gr::sparsefft {

// The noise under a spectrum that may hold lasting signals. It follows a receiver's
// passband and its ripple. In audio, the channels from near 0 Hz to the edge of a voice
// filter are a passband, however few they are.
std::vector<float>
floor_under(const std::vector<float>& spectrum, bool is_audio, double channel_hz);

} // namespace gr::sparsefft
