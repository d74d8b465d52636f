// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

namespace gr::sparsefft {

// Where a signal was: in seconds from the stream's first sample, in Hz and in dBFS.
struct TrackPoint {
    double time;
    double frequency;
    double power_db;
};

} // namespace gr::sparsefft
