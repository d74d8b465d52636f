// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/survey.h"

#include <complex>
#include <cstdint>
#include <functional>

namespace gr::sparsefft {

// Gives `count` samples that have gone by, from the stream's sample `first` on.
using LookBack =
    std::function<void(std::uint64_t first, std::size_t count, std::complex<float>* out)>;

// Frames that lie apart place an edge only to within their stride. This reads what they
// skipped around each edge that a survey found, and times it there. The stretch has had
// `fed` samples.
void look_closer(Survey& survey,
                 const Framing& framing,
                 const Stretch& stretch,
                 std::uint64_t fed,
                 const LookBack& look_back);

} // namespace gr::sparsefft
