// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/finding.h"
#include "signals/magnifier.h"
#include "signals/spectrogram.h"

#include <vector>

namespace gr::sparsefft {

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
