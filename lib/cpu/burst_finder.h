// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/plan.h"
#include "algorithm/thresholds.h"
#include "cpu/spectrum.h"

#include <vector>

namespace gr::sparsefft::cpu {

// Energy that stands out in single frames. The mean over the frames dilutes a short
// burst until it is lost in the noise, or in the floor if it is wide.
template <class Real>
struct Bursts {
    // For each channel, what bursts add to its mean power, or 0 where there is none:
    // those confined to a few channels, and those that fill a block of them.
    std::vector<Real> narrow;
    std::vector<Real> wide;
};

template <class Real>
class BurstFinder
{
public:
    BurstFinder(const Plan& plan, const Thresholds& thresholds);

    // Takes the spectrum's mean power as the norm, so no line may be subtracted yet.
    void find(const Frames<Real>& frames, const Spectrum<Real>& spectrum);

    const Bursts<Real>& bursts() const { return d_bursts; }

private:
    void examine_block(std::size_t first, std::size_t count, Real share);

    bool d_real_input;
    Real d_burst_level;
    Buffer<Real> d_inverse_norm;
    // One frame's powers, over the norm.
    Buffer<Real> d_ratios;
    Bursts<Real> d_bursts;
};

} // namespace gr::sparsefft::cpu
