// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/rebuilt_lines.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace gr::sparsefft {
namespace {

using Block = OscillatorBank::Block;

// Steps cost time and memory. Against an envelope that turns by a radian, so many leave
// -47 dB and -71 dB. It is a curved sweep that makes an envelope turn.
constexpr std::size_t most_steady_steps = 64;
constexpr std::size_t most_drifting_steps = 1024;
constexpr int most_passes = 3;
// A line whose envelope changes by this share of its power has disturbed the others' fit.
constexpr double disturbing_change = 0.01;
// The fastest keying that a fit follows has its fifteenth sideband this far out.
constexpr double sideband_bins = 256;
// A stretch with this ratio of line to noise in a bin measures the frequency to 0.04
// bins, and then counts as much as what was known before.
constexpr double trusted_snr = 100;

std::size_t block_size_for(std::size_t size)
{
    std::size_t block = OscillatorBank::longest_block;
    while (block > 1 && block * EnvelopeFitter::segments > size) {
        block /= 2;
    }
    return block;
}

std::size_t blocks_per_step(const std::vector<RebuiltLines::Line>& lines,
                            std::size_t blocks)
{
    const bool drifts = std::any_of(lines.begin(), lines.end(), [](const auto& line) {
        return line.oscillator.drift != 0;
    });
    return std::max<std::size_t>(
        blocks / (drifts ? most_drifting_steps : most_steady_steps), 1);
}

Phasor<double> mean_of(const Amplitudes& values)
{
    return std::accumulate(values.begin(), values.end(), Phasor<double>{}) *
           (1 / static_cast<double>(values.size()));
}

} // namespace

double bins_apart(const Oscillator& one, const Oscillator& other, std::size_t size)
{
    const auto length = static_cast<double>(size);
    const double apart = one.frequency_at(length / 2) - other.frequency_at(length / 2);
    return length * (std::abs(apart - std::rint(apart)) +
                     std::abs(one.drift - other.drift) * length / 4);
}

RebuiltLines::RebuiltLines(const std::vector<Line>& lines,
                           std::size_t size,
                           bool is_real,
                           const Read& read)
    : d_size(size),
      d_is_real(is_real),
      d_block_size(block_size_for(size)),
      d_step_size(d_block_size * blocks_per_step(lines, size / d_block_size)),
      d_steps(std::max<std::size_t>(size / d_step_size, 1)),
      d_amplitudes(lines.size())
{
    std::vector<Oscillator> oscillators;
    for (const Line& line : lines) {
        LineEnvelope envelope{
            Amplitudes(d_steps, line.amplitude.value_or(Phasor<double>{})), {}
        };
        if (line.is_on) {
            envelope.runs.push_back({ 0, d_steps });
        }
        d_lines.push_back({ line, std::move(envelope) });
        oscillators.push_back(line.oscillator);
    }
    if (std::any_of(lines.begin(), lines.end(), std::mem_fn(&Line::is_wanted))) {
        d_bank.emplace(std::move(oscillators), d_block_size, is_real);
        if (size >= fewest_samples_per_line * lines.size()) {
            fit(read);
        }
    }
}

std::size_t RebuiltLines::step_at(std::size_t sample) const
{
    return std::min(sample / d_step_size, d_steps - 1);
}

std::size_t RebuiltLines::start_of(std::size_t step) const
{
    return step < d_steps ? step * d_step_size : d_size;
}

void RebuiltLines::load_amplitudes(std::size_t step, bool wanted_only)
{
    for (std::size_t index = 0; index < d_lines.size(); ++index) {
        const Fitted& line = d_lines[index];
        d_amplitudes[index] = line.is_wanted || !wanted_only
                                  ? line.envelope.amplitudes[step].as<float>()
                                  : Phasor<float>{};
    }
    d_bank->set_amplitudes(d_amplitudes);
}

// Each line's amplitude in each step: its envelope, plus its part of what all of them
// leave. So the lines do not leak into each other.
std::vector<Amplitudes> RebuiltLines::measure(const Read& read)
{
    std::vector<Amplitudes> measured;
    std::vector<double> gains;
    for (const Fitted& line : d_lines) {
        measured.push_back(line.envelope.amplitudes);
        // Half of a cosine lies in its mirror image, unless the two are one.
        const Oscillator mirror{ -line.oscillator.frequency, -line.oscillator.drift };
        gains.push_back(d_is_real && bins_apart(line.oscillator, mirror, d_size) > 2 ? 2
                                                                                     : 1);
    }
    Block samples;
    std::vector<Phasor<float>> sums(d_lines.size());
    for (std::size_t step = 0; step < d_steps; ++step) {
        load_amplitudes(step, false);
        const std::size_t end = start_of(step + 1);
        const double share = 1 / static_cast<double>(end - start_of(step));
        for (std::size_t first = start_of(step); first < end; first += d_block_size) {
            const std::size_t count = std::min(d_block_size, end - first);
            read(first, count, samples.data());
            d_bank->correlate_residual(first, samples, count, sums.data());
            for (std::size_t index = 0; index < d_lines.size(); ++index) {
                if (const auto sum = sums[index].as<double>();
                    std::isfinite(sum.power())) {
                    measured[index][step] =
                        measured[index][step] + sum * (gains[index] * share);
                }
            }
        }
    }
    return measured;
}

void RebuiltLines::fit(const Read& read)
{
    const auto is_unknown = [](const Line& line) { return !line.amplitude; };
    if (std::any_of(d_lines.begin(), d_lines.end(), is_unknown)) {
        const std::vector<Amplitudes> measured = measure(read);
        for (std::size_t index = 0; index < d_lines.size(); ++index) {
            if (is_unknown(d_lines[index])) {
                d_lines[index].envelope.amplitudes.assign(d_steps,
                                                          mean_of(measured[index]));
            }
        }
    }

    const EnvelopeFitter fitter(d_steps);
    bool is_disturbed = true;
    for (int pass = 0; pass < most_passes && is_disturbed; ++pass) {
        std::vector<Amplitudes> measured = measure(read);
        is_disturbed = false;
        for (std::size_t index = 0; index < d_lines.size(); ++index) {
            if (pass >= d_lines[index].next_pass) {
                is_disturbed |= refit(fitter, pass, index, measured);
            }
        }
    }

    for (std::size_t index = 0; index < d_lines.size(); ++index) {
        for (const StepRun& run : d_lines[index].envelope.runs) {
            if (d_lines[index].is_wanted && run.first > 0) {
                place_edge(index, run.first, true, read);
            }
            if (d_lines[index].is_wanted && run.end < d_steps) {
                place_edge(index, run.end, false, read);
            }
        }
    }
}

// Returns whether it was so far out that the lines should be measured again.
bool RebuiltLines::refit(const EnvelopeFitter& fitter,
                         int pass,
                         std::size_t index,
                         std::vector<Amplitudes>& measured)
{
    Fitted& line = d_lines[index];
    const LineEnvelope before = std::exchange(
        line.envelope, fitter.fit(measured[index], { line.level, line.is_on }));
    const std::vector<std::size_t> neighbours = later_lines_within(neighbour_bins, index);
    if (pass == 0 && !neighbours.empty() &&
        absorb_sidebands(fitter, index, measured[index])) {
        return true;
    }
    line.next_pass = line.envelope.runs.empty() ? most_passes : 0;
    // Gauss-Seidel, or two neighbours would both subtract what lies between them.
    if (!neighbours.empty()) {
        Amplitudes change(d_steps);
        std::transform(before.amplitudes.begin(),
                       before.amplitudes.end(),
                       line.envelope.amplitudes.begin(),
                       change.begin(),
                       std::minus<>());
        for (const std::size_t neighbour : neighbours) {
            leak(index, change, neighbour, measured[neighbour]);
        }
    }
    if (line.is_reported && line.envelope.is_whole()) {
        return false;
    }
    return energy_between(before.amplitudes, line.envelope.amplitudes) >
           disturbing_change * squared(line.level) * static_cast<double>(d_steps);
}

// The analyzer reports the sidebands of regular keying as lines, and their sum would ring
// in the gaps. If its being keyed explains the samples better than a line and the weaker
// ones about it, those begin again from zero.
bool RebuiltLines::absorb_sidebands(const EnvelopeFitter& fitter,
                                    std::size_t index,
                                    const Amplitudes& measured)
{
    for (std::size_t earlier = 0; earlier < index; ++earlier) {
        if (bins_apart(d_lines[earlier].oscillator, d_lines[index].oscillator, d_size) <
            sideband_bins) {
            return false;
        }
    }
    const std::vector<std::size_t> neighbours = later_lines_within(sideband_bins, index);
    Amplitudes together = measured;
    for (const std::size_t neighbour : neighbours) {
        leak(neighbour, d_lines[neighbour].envelope.amplitudes, index, together);
    }
    Fitted& line = d_lines[index];
    LineEnvelope keyed = fitter.fit(together, { line.level, line.is_on });
    if (keyed.is_whole() || energy_between(together, keyed.amplitudes) >=
                                energy_between(measured, line.envelope.amplitudes)) {
        return false;
    }
    line.envelope = std::move(keyed);
    for (const std::size_t neighbour : neighbours) {
        d_lines[neighbour].envelope = { Amplitudes(d_steps), {} };
        d_lines[neighbour].next_pass = 1;
    }
    return true;
}

std::vector<std::size_t> RebuiltLines::later_lines_within(double bins,
                                                          std::size_t index) const
{
    std::vector<std::size_t> neighbours;
    for (std::size_t later = index + 1; later < d_lines.size(); ++later) {
        if (bins_apart(d_lines[index].oscillator, d_lines[later].oscillator, d_size) <
            bins) {
            neighbours.push_back(later);
        }
    }
    return neighbours;
}

// Adds what one line, with these amplitudes, contributes to the measurement of another.
void RebuiltLines::leak(std::size_t from,
                        const Amplitudes& amplitudes,

                        std::size_t to,
                        Amplitudes& measured) const
{
    const Oscillator& one = d_lines[from].oscillator;
    const Oscillator& other = d_lines[to].oscillator;
    const Oscillator beat{ one.frequency - other.frequency, one.drift - other.drift };
    double gain = 1;
    for (std::size_t step = 0; step < d_steps; ++step) {
        const auto length = static_cast<double>(start_of(step + 1) - start_of(step));
        const double middle = static_cast<double>(start_of(step)) + (length - 1) / 2;
        const double whole_turns = std::rint(beat.frequency_at(middle));
        if (step == 0 || step + 1 == d_steps || beat.drift != 0) {
            const double angle = pi * (beat.frequency_at(middle) - whole_turns);
            gain = angle == 0 ? 1 : std::sin(angle * length) / (length * std::sin(angle));
        }
        const Phasor<double> overlap =
            phasor<double>(beat.turns_at(middle) - whole_turns * middle) * gain;
        measured[step] = measured[step] + amplitudes[step] * overlap;
    }
}

// Least squares, over the samples of the steps on either side of the start of `step`.
void RebuiltLines::place_edge(std::size_t line,
                              std::size_t step,
                              bool rises,
                              const Read& read)
{
    const auto amplitude =
        d_lines[line].envelope.amplitudes[rises ? step : step - 1].as<float>();
    const std::size_t end = start_of(step + 1);
    const bool follows = !d_patches.empty() && d_patches.back().line == line;
    const std::size_t earliest = follows ? d_patches.back().edge : 0;
    std::size_t best = std::max(start_of(step - 1), earliest);
    double gain = 0;
    double best_gain = 0;
    Block samples;
    Block others;
    Block waveform;
    for (std::size_t first = start_of(step - 1); first < end; first += d_block_size) {
        const std::size_t count = std::min(d_block_size, end - first);
        read(first, count, samples.data());
        load_amplitudes(step_at(first), false);
        d_amplitudes[line] = {};
        d_bank->set_amplitudes(d_amplitudes);
        d_bank->synthesise(first, others);
        d_bank->waveform(line, first, waveform);
        for (std::size_t index = 0; index < count; ++index) {
            const Phasor<double> with = (samples[index] - others[index]).as<double>();
            const Phasor<double> less = with - (amplitude * waveform[index]).as<double>();
            const double saved = d_is_real ? squared(with.re) - squared(less.re)
                                           : with.power() - less.power();
            if (std::isfinite(saved) && first + index >= earliest) {
                gain += rises ? -saved : saved;
            }
            if (gain > best_gain) {
                best_gain = gain;
                best = first + index + 1;
            }
        }
    }
    const std::size_t border = start_of(step);
    const bool lengthens = rises == (best < border);
    d_patches.push_back({ line, border, best, amplitude * (lengthens ? 1.F : -1.F) });
}

void RebuiltLines::make_block()
{
    if (d_written % d_step_size == 0) {
        load_amplitudes(step_at(d_written), true);
    }
    d_bank->synthesise(d_written, d_current);
    for (const Patch& patch : d_patches) {
        const std::size_t first = std::max(std::min(patch.border, patch.edge), d_written);
        const std::size_t end =
            std::min(std::max(patch.border, patch.edge), d_written + d_block_size);
        if (first < end) {
            Block waveform;
            d_bank->waveform(patch.line, d_written, waveform);
            for (std::size_t index = first - d_written; index < end - d_written;
                 ++index) {
                d_current[index] = d_current[index] + patch.amplitude * waveform[index];
            }
        }
    }
}

const Phasor<float>* RebuiltLines::next(std::size_t count)
{
    const std::size_t within = d_written % d_block_size;
    if (within == 0 && d_bank) {
        make_block();
    }
    d_written += count;
    return &d_current[within];
}

bool RebuiltLines::is_seen(std::size_t index) const
{
    const LineEnvelope& envelope = d_lines[index].envelope;
    return d_lines[index].is_reported ||
           (envelope.noise > 0 &&
            mean_of(envelope.amplitudes).power() * static_cast<double>(d_steps) >
                significant_power_ratio * envelope.noise);
}

RebuiltLines::Line RebuiltLines::continued(std::size_t index, std::size_t offset) const
{
    const Fitted& fitted = d_lines[index];
    const Amplitudes& amplitudes = fitted.envelope.amplitudes;
    const auto time = static_cast<double>(offset);
    const std::size_t step = step_at(offset);

    Line line = fitted;
    line.is_reported = false;
    line.is_on = amplitudes[step].power() > 0;
    line.amplitude = amplitudes[step] * phasor<double>(fitted.oscillator.turns_at(time));
    line.oscillator.frequency = fitted.oscillator.frequency_at(time);
    if (!fitted.envelope.is_whole() || fitted.envelope.noise <= 0) {
        return line;
    }

    // The envelope's phase shows the errors of the frequency and the drift. It counts as
    // far as the line stands out, so a hidden line keeps its course.
    const double snr =
        squared(fitted.level) * static_cast<double>(d_steps) / fitted.envelope.noise;
    const double trust = snr / (snr + trusted_snr);
    const std::size_t middle = d_steps / 2;
    const std::size_t quarter = d_steps / 4;
    const auto span = static_cast<double>(quarter * d_step_size);
    const double early =
        (amplitudes[middle] * amplitudes[middle - quarter].conjugate()).turns();
    const double late =
        (amplitudes[middle + quarter] * amplitudes[middle].conjugate()).turns();
    const double drift = line.oscillator.drift == 0 ? 0 : (late - early) / squared(span);
    line.oscillator.frequency +=
        trust *
        ((early + late) / (2 * span) + drift * (time - static_cast<double>(d_size) / 2));
    line.oscillator.drift += trust * drift;
    line.level += trust * (std::sqrt(mean_of(amplitudes).power()) - line.level);
    return line;
}

} // namespace gr::sparsefft
