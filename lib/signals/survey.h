// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/look.h"
#include "signals/magnifier.h"
#include "signals/spectrogram.h"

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
};

struct Survey {
    // What the window covers, in seconds.
    double start = 0;
    double end = 0;
    double noise_db = 0;
    std::vector<Finding> findings;
};

// Finds, joins and measures the transmissions in a spectrogram's latest frames.
Survey survey(Spectrogram& spectrogram,
              int frames,
              const Stretch& stretch,
              Magnifier& magnifier);

} // namespace gr::sparsefft
