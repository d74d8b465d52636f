// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/findings.h"
#include "algorithm/plan.h"
#include "algorithm/thresholds.h"
#include "cpu/burst_finder.h"
#include "cpu/narrow_bands.h"
#include "cpu/spectrum.h"

#include <vector>

namespace gr::sparsefft::cpu {

// Reports what the lines have left as bands, and what the bands have left as noise.
template <class Real>
class BandFinder
{
public:
    // `bursts` is null if the plan seeks none.
    BandFinder(const Plan& plan,
               const Thresholds& thresholds,
               Spectrum<Real>& spectrum,
               const Bursts<Real>* bursts);

    // Reads `findings.floor`, and sets its bands and mean noise. It uses up the spectrum.
    void find(Findings& findings);

private:
    bool is_absorbed(ChannelRange narrow);
    void take(ChannelRange range,
              const Real* level,
              const Real* burst_power,
              std::vector<Band>& bands);

    bool d_real_input;
    Spectrum<Real>& d_spectrum;
    const Bursts<Real>* d_bursts;
    NarrowBands<Real> d_narrow_bands;
    std::vector<ChannelRange> d_narrow;
    std::vector<ChannelRange> d_wide;
};

} // namespace gr::sparsefft::cpu
