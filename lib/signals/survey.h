// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/cell_floor.h"
#include "signals/finding.h"
#include "signals/magnifier.h"
#include "signals/spectrogram.h"

#include <vector>

namespace gr::sparsefft {

struct Survey {
    // The least of the floor, in so many Hz at a frequency.
    double noise_db_in(double frequency, double width) const;

    // What the window covers, in seconds.
    double start = 0;
    double end = 0;
    double noise_db = 0;
    std::vector<Finding> findings;
    // Channel by channel, in full scale.
    std::vector<float> floor{};
    KnownFloor for_the_next{};
    double center_freq = 0;
    double first_hz = 0;
    double channel_hz = 1;
};

// Finds, joins and measures the transmissions in a spectrogram's latest frames.
Survey survey(Spectrogram& spectrogram,
              int frames,
              const Stretch& stretch,
              Magnifier& magnifier,
              const KnownFloor& known);

} // namespace gr::sparsefft
