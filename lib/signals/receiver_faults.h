// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/artefact.h"
#include "signals/parts.h"
#include "signals/spectrogram.h"

namespace gr::sparsefft {

// Whether the receiver made `part` out of `cause`: as its I/Q image, or by clipping it.
Artefact artefact_of(const Spectrogram& spectrogram,
                     const Cells& cells,
                     const Part& part,
                     const Part& cause);

} // namespace gr::sparsefft
