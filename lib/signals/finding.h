// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/look.h"
#include "signals/occupancy.h"
#include "signals/subjects.h"

#include <vector>

namespace gr::sparsefft {

// A transmission in one window of a spectrogram.
struct Finding {
    // In seconds and Hz.
    struct Patch {
        double start;
        double end;
        double low;
        double high;
    };

    Glimpse glimpse;
    // All that it accounts for, with its skirts and clicks.
    std::vector<Patch> patches;
    // Those of them that are its own only because they began with it.
    std::vector<Patch> echoes;
    // It is known to be one signal, however many lines it holds.
    bool is_whole = false;
};

// In samples from the stretch's first.
struct Edges {
    double start;
    double end;
};

inline Edges edges_of(const Cells& cells, Span frames)
{
    return { cells.sample_at(frames.first - 0.5), cells.sample_at(frames.end - 0.5) };
}

Finding::Patch patch_of(const Cells& cells, const Box& box, const Stretch& stretch);

// A subject of these cells, in seconds, Hz and dB.
Finding finding_of(const Cells& cells,
                   const Subject& subject,
                   const Occupancy& found,
                   Edges edges,
                   const Stretch& stretch);

// The steady offset at 0 Hz, of this power.
Finding finding_of_offset(const Cells& cells, double power, const Stretch& stretch);

// The mean of all the noise in the cells, in dBFS.
double noise_db_of(const Cells& cells, bool is_real);

} // namespace gr::sparsefft
