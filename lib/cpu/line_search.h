// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/plan.h"
#include "core/buffer.h"
#include "cpu/fft.h"
#include "cpu/series.h"

#include <memory>
#include <vector>

namespace gr::sparsefft::cpu {

// Finds the frequency at which a channel turns from frame to frame.
//
// With a first guess taken out, the values go into the nearest slots of a zeroed time
// grid, whose FFT peaks at the rest. Rounding to a slot hardly matters near the guess, so
// the better the guess, the coarser the grid and the shorter the FFT.
template <class Real>
class LineSearch
{
public:
    struct Peak {
        // In channels, to a small part of a bin.
        double position;
        // Of the line there, in this channel.
        double power;
    };

    explicit LineSearch(const Plan& plan);

    // Looks at least `reach` channels to each side of `guess`, and at most one.
    Peak find(Series<Real> values, const double* times, double guess, double reach);

    // Whether a search of this reach is no different from the widest.
    bool is_widest(double reach) const { return level_for(reach) == 0; }

private:
    std::size_t level_for(double reach) const;

    std::size_t d_widest;
    // The FFT of the widest search, and each half as long as the one before.
    std::vector<std::shared_ptr<const Fft<Real>>> d_ffts;
    Buffer<Real> d_unturned;
    Buffer<std::complex<Real>> d_grid;
    Buffer<std::complex<Real>> d_transform;
};

} // namespace gr::sparsefft::cpu
