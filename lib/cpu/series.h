// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/stages/series.h"

namespace gr::sparsefft::cpu {

// The loops over the frames that algorithm/stages/series.h asks of a team, in vector
// code.
template <class Real>
struct SeriesLoops {
    static void load(const Frames<Real>& frames, std::size_t index, Series<Real> out);
    static void turn(double position, const double* times, Series<Real> out);
    static double add(Series<Real> values, Phasor<Real> weight, Series<Real> turning);
    static void unturn(Series<Real> values, Series<Real> turning, Series<Real> out);
    static Moments<double>
    moments(Series<Real> values, Series<Real> turning, const Real* offsets);
    static Phasor<double> total(Series<Real> values, std::size_t first, std::size_t end);
};

} // namespace gr::sparsefft::cpu
