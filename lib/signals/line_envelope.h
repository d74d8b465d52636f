// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/phase.h"

#include <cstddef>
#include <vector>

namespace gr::sparsefft {

// A line's complex amplitude in each of the equal steps of a stretch.
using Amplitudes = std::vector<Phasor<double>>;

double energy_between(const Amplitudes& one, const Amplitudes& other);

// The steps from `first` up to `end`.
struct StepRun {
    std::size_t first;
    std::size_t end;
};

struct LineEnvelope {
    // Smooth within each run, and zero between them.
    Amplitudes amplitudes;
    // Where the line is on.
    std::vector<StepRun> runs;
    // The variance of one step's measurement, from the spectrum close to the line.
    double noise = 0;

    bool is_whole() const
    {
        return runs.size() == 1 && runs[0].first == 0 && runs[0].end == amplitudes.size();
    }
};

// Polynomials on equal steps, orthonormal under a parabolic taper (Forsythe 1957). The
// taper keeps strong signals at other frequencies out of a fit.
class TaperedPolynomials
{
public:
    explicit TaperedPolynomials(std::size_t steps);

    std::size_t count() const { return d_values.size(); }
    Phasor<double> coefficient(std::size_t degree, const Phasor<double>* measured) const;
    void add(std::size_t degree, Phasor<double> coefficient, Phasor<double>* sum) const;

private:
    std::vector<double> d_taper;
    std::vector<std::vector<double>> d_values;
};

// Turns the measured amplitudes of a line into the envelope that is to be subtracted.
class EnvelopeFitter
{
public:
    // A line is found to be on or off in each of this many segments, of whole steps.
    static constexpr std::size_t segments = 32;

    struct Prior {
        // Its magnitude while it is on.
        double level;
        bool starts_on;
    };

    // Needs at least a step for each segment.
    explicit EnvelopeFitter(std::size_t steps) : d_whole(steps) {}

    LineEnvelope fit(const Amplitudes& measured, const Prior& prior) const;

private:
    LineEnvelope fit_runs(const Amplitudes& measured, std::vector<StepRun> runs) const;

    TaperedPolynomials d_whole;
};

// Noise alone gives one coefficient this many times its variance once in 160,000 times.
inline constexpr double significant_power_ratio = 12;

} // namespace gr::sparsefft
