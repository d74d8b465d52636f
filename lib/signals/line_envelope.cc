// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/line_envelope.h"

#include "core/vector_code.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

namespace gr::sparsefft {
namespace {

constexpr std::size_t segments = EnvelopeFitter::segments;

// Level, slope and bow take up the errors of the amplitude, the frequency and the drift.
// Each term costs the wanted signal a bin, so the others must prove themselves.
constexpr std::size_t usual_terms = 3;
constexpr std::size_t most_terms = 6;
constexpr std::size_t fewest_steps_per_term = 4;

// The odds against a line's being switched on or off between two segments.
constexpr double switching_odds = 1e4;

// Noise does not make one median of 32 this many times another.
constexpr double clearly_better = 4;

using Segments = std::array<Phasor<double>, segments>;

std::size_t first_step_of(std::size_t segment, std::size_t steps)
{
    return segment * steps / segments;
}

Phasor<double> sum_of(const Amplitudes& values, std::size_t first, std::size_t end)
{
    return std::accumulate(values.data() + first, values.data() + end, Phasor<double>{});
}

Segments segment_means(const Amplitudes& values)
{
    Segments means{};
    for (std::size_t segment = 0; segment < segments; ++segment) {
        const std::size_t first = first_step_of(segment, values.size());
        const std::size_t end = first_step_of(segment + 1, values.size());
        means[segment] =
            sum_of(values, first, end) * (1 / static_cast<double>(end - first));
    }
    return means;
}

// Means over segments hold only the noise within about 16 bins of the line.
double noise_about(const Amplitudes& fitted, const Segments& measured)
{
    const Segments means = segment_means(fitted);
    double sum = 0;
    for (std::size_t segment = 0; segment < segments; ++segment) {
        sum += (measured[segment] - means[segment]).power();
    }
    return sum / (segments - most_terms) * static_cast<double>(fitted.size()) / segments;
}

// The median power that the better of `line` and zero leaves of a segment.
double misfit(const Segments& measured, Phasor<double> line)
{
    std::array<double, segments> left{};
    for (std::size_t segment = 0; segment < segments; ++segment) {
        left[segment] =
            std::min((measured[segment] - line).power(), measured[segment].power());
    }
    std::nth_element(left.begin(), left.begin() + segments / 2, left.end());
    return left[segments / 2];
}

// Viterbi's algorithm over two states: the amplitude is `line`, or it is zero. The noise
// is Student's t, with 4 degrees of freedom. So a segment in which the wanted signal is
// loud says little either way, and the line stays as it was.
std::array<bool, segments>
likeliest_states(const Segments& measured, Phasor<double> line, bool starts_on)
{
    // Float32 samples are not known more closely than the second term.
    const double spread = 2 * misfit(measured, line) / std::log(2) + 1e-14 * line.power();

    std::array<double, segments> odds{};
    double before = starts_on ? switching_odds : 1 / switching_odds;
    for (std::size_t segment = 0; segment < segments; ++segment) {
        const double ratio = (spread + measured[segment].power()) /
                             (spread + (measured[segment] - line).power());
        odds[segment] = before * ratio * ratio * ratio;
        before = std::clamp(odds[segment], 1 / switching_odds, switching_odds);
    }
    std::array<bool, segments> is_on{};
    double needed = 1;
    for (std::size_t segment = segments; segment-- > 0;) {
        is_on[segment] = odds[segment] > needed;
        needed = is_on[segment] ? 1 / switching_odds : switching_odds;
    }
    return is_on;
}

// The step of `among`, or its end, at which the line most likely comes on or goes off.
std::size_t
likeliest_edge(const Amplitudes& measured, Phasor<double> line, StepRun among, bool rises)
{
    std::size_t best = among.first;
    double gain = 0;
    double best_gain = 0;
    for (std::size_t step = among.first; step < among.end; ++step) {
        const double saved = measured[step].power() - (measured[step] - line).power();
        gain += rises ? -saved : saved;
        if (gain > best_gain) {
            best_gain = gain;
            best = step + 1;
        }
    }
    return best;
}

std::vector<StepRun> runs_in(const Amplitudes& measured,
                             const EnvelopeFitter::Prior& prior)
{
    const std::size_t steps = measured.size();
    const Segments means = segment_means(measured);
    const Phasor<double> sum =
        std::accumulate(means.begin(), means.end(), Phasor<double>{});
    if (sum.power() == 0) {
        return {};
    }
    const Phasor<double> direction = sum * (1 / std::sqrt(sum.power()));
    Phasor<double> line = direction * prior.level;

    std::array<double, segments> levels_on{};
    std::size_t count_on = 0;
    for (const Phasor<double>& mean : means) {
        if (const double level = (mean * direction.conjugate()).re;
            level > prior.level / 2) {
            levels_on[count_on++] = level;
        }
    }
    if (count_on == segments && prior.starts_on) {
        return { { 0, steps } };
    }
    // The analyzer gives a keyed line its mean level, which lies under that of its marks.
    std::nth_element(levels_on.begin(),
                     levels_on.begin() + count_on / 2,
                     levels_on.begin() + count_on);
    if (const Phasor<double> marks = direction * levels_on[count_on / 2];
        count_on > 0 && misfit(means, marks) * clearly_better < misfit(means, line)) {
        line = marks;
    }
    const auto is_on = likeliest_states(means, line, prior.starts_on);

    std::vector<StepRun> runs;
    std::size_t edge = 0;
    for (std::size_t segment = 1; segment < segments; ++segment) {
        if (is_on[segment] != is_on[segment - 1]) {
            const std::size_t previous = edge;
            edge = likeliest_edge(measured,
                                  line,
                                  { std::max(previous, first_step_of(segment - 1, steps)),
                                    first_step_of(segment + 1, steps) },
                                  is_on[segment]);
            if (!is_on[segment] && previous < edge) {
                runs.push_back({ previous, edge });
            }
        }
    }
    if (is_on.back() && edge < steps) {
        runs.push_back({ edge, steps });
    }
    return runs;
}

// Without the steps in which the line is switched, if that leaves any.
StepRun core_of(StepRun run, std::size_t steps)
{
    const StepRun core{ run.first + (run.first > 0 ? 1 : 0),
                        run.end - (run.end < steps ? 1 : 0) };
    return core.first < core.end ? core : run;
}

Phasor<double> weighted_sum(const Phasor<double>* values,
                            const double* taper,
                            const double* shape,
                            std::size_t count)
{
    return vectorised([=]() -> Phasor<double> {
        double re = 0;
        double im = 0;
        for (std::size_t index = 0; index < count; ++index) {
            re += values[index].re * (taper[index] * shape[index]);
            im += values[index].im * (taper[index] * shape[index]);
        }
        return { re, im };
    });
}

void add_scaled(const double* shape,
                Phasor<double> scale,
                std::size_t count,
                Phasor<double>* sum)
{
    vectorised([=] {
        SPARSEFFT_INDEPENDENT
        for (std::size_t index = 0; index < count; ++index) {
            sum[index].re += scale.re * shape[index];
            sum[index].im += scale.im * shape[index];
        }
    });
}

} // namespace

double energy_between(const Amplitudes& one, const Amplitudes& other)
{
    double sum = 0;
    for (std::size_t step = 0; step < one.size(); ++step) {
        sum += (one[step] - other[step]).power();
    }
    return sum;
}

TaperedPolynomials::TaperedPolynomials(std::size_t steps)
    : d_taper(steps),
      d_values(std::clamp<std::size_t>(steps / fewest_steps_per_term, 1, most_terms),
               std::vector<double>(steps, 1))
{
    std::vector<double> places(steps);
    for (std::size_t step = 0; step < steps; ++step) {
        places[step] = static_cast<double>(2 * step + 1) / static_cast<double>(steps) - 1;
        d_taper[step] = 1 - squared(places[step]);
    }
    double norm = 0;
    for (std::size_t degree = 0; degree < count(); ++degree) {
        std::vector<double>& values = d_values[degree];
        for (std::size_t step = 0; degree > 0 && step < steps; ++step) {
            values[step] = places[step] * d_values[degree - 1][step] -
                           (degree > 1 ? norm * d_values[degree - 2][step] : 0);
        }
        double energy = 0;
        for (std::size_t step = 0; step < steps; ++step) {
            energy += d_taper[step] * squared(values[step]);
        }
        norm = std::sqrt(energy);
        for (double& value : values) {
            value *= 1 / norm;
        }
    }
}

Phasor<double> TaperedPolynomials::coefficient(std::size_t degree,
                                               const Phasor<double>* measured) const
{
    return weighted_sum(
        measured, d_taper.data(), d_values[degree].data(), d_taper.size());
}

void TaperedPolynomials::add(std::size_t degree,
                             Phasor<double> coefficient,
                             Phasor<double>* sum) const
{
    add_scaled(d_values[degree].data(), coefficient, d_taper.size(), sum);
}

LineEnvelope EnvelopeFitter::fit_runs(const Amplitudes& measured,
                                      std::vector<StepRun> runs) const
{
    const std::size_t steps = measured.size();
    LineEnvelope envelope{ Amplitudes(steps), std::move(runs) };
    const Segments means = segment_means(measured);

    struct Fit {
        StepRun core;
        std::optional<TaperedPolynomials> own;
        std::array<Phasor<double>, most_terms> coefficients;
    };
    std::vector<Fit> fits;
    for (const StepRun& run : envelope.runs) {
        Fit& fit = fits.emplace_back(Fit{ core_of(run, steps), {}, {} });
        const TaperedPolynomials& basis =
            envelope.is_whole() ? d_whole
                                : fit.own.emplace(fit.core.end - fit.core.first);
        for (std::size_t degree = 0; degree < basis.count(); ++degree) {
            fit.coefficients[degree] =
                basis.coefficient(degree, &measured[fit.core.first]);
            basis.add(
                degree, fit.coefficients[degree], &envelope.amplitudes[fit.core.first]);
        }
    }
    envelope.noise = noise_about(envelope.amplitudes, means);

    for (std::size_t index = 0; index < fits.size(); ++index) {
        const auto& [core, own, coefficients] = fits[index];
        const TaperedPolynomials& basis = own ? *own : d_whole;
        const std::size_t fewest =
            1 + (usual_terms * (core.end - core.first) - 1) / steps;
        std::size_t needed = fewest;
        for (std::size_t degree = fewest; degree < most_terms; ++degree) {
            if (coefficients[degree].power() > significant_power_ratio * envelope.noise) {
                needed = degree + 1;
            }
        }
        Amplitudes& amplitudes = envelope.amplitudes;
        for (std::size_t degree = needed; degree < basis.count(); ++degree) {
            basis.add(degree, coefficients[degree] * -1, &amplitudes[core.first]);
        }
        amplitudes[envelope.runs[index].first] = amplitudes[core.first];
        amplitudes[envelope.runs[index].end - 1] = amplitudes[core.end - 1];
    }
    return envelope;
}

LineEnvelope EnvelopeFitter::fit(const Amplitudes& measured, const Prior& prior) const
{
    LineEnvelope switched = fit_runs(measured, runs_in(measured, prior));
    if (switched.is_whole()) {
        return switched;
    }
    // A line that only fades, or turns its phase, also looks as if it were off.
    LineEnvelope whole = fit_runs(measured, { { 0, measured.size() } });
    const double gain = energy_between(measured, switched.amplitudes) -
                        energy_between(measured, whole.amplitudes);
    return gain > (significant_power_ratio + most_terms) * whole.noise ? whole : switched;
}

} // namespace gr::sparsefft
