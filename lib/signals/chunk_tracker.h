// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/chunk_spectrum.h"
#include "signals/tracker.h"

#include <gnuradio/sparsefft/signals/config.h>

#include <optional>
#include <vector>

namespace gr::sparsefft {

// The tracker on an analyzer's results, with each chunk as a look. In what it gives, a
// line is one bin wide, an unknown drift is 0, and whatever has appeared ends.
class ChunkTracker
{
public:
    std::vector<TrackEvent> update(const ChunkSpectrum& chunk,
                                   const TrackerConfig& config);
    std::vector<TrackEvent> finish() { return plain(d_tracker.finish()); }

    std::vector<PresentSignal> present() const;
    std::optional<std::uint64_t> undecided_from() const
    {
        return d_tracker.undecided_from();
    }

private:
    std::vector<TrackEvent> plain(std::vector<TrackEvent> events) const;

    StreamClock d_clock;
    Tracker d_tracker;
    // Of the latest chunk.
    std::vector<Glimpse> d_glimpses;
    double d_start = 0;
    double d_bin_hz = 0;
};

} // namespace gr::sparsefft
