// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/line_envelope.h"
#include "signals/oscillator_bank.h"

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

namespace gr::sparsefft {

// Lines as they run through a stretch of samples, each with an amplitude that can bend,
// and that is zero where the line is off.
class RebuiltLines
{
public:
    // With fewer samples for each line, a fit would take more noise than error.
    static constexpr std::size_t fewest_samples_per_line = 32;

    // Lines fewer than this many bins apart take part of each other into their envelopes.
    static constexpr double neighbour_bins = 16;

    struct Line {
        // Both as at the stretch's first sample. The fit finds an unknown amplitude.
        Oscillator oscillator;
        std::optional<Phasor<double>> amplitude;
        // Its magnitude while it is on.
        double level = 0;
        bool is_on = true;
        // Whether the analyzer found it in this stretch.
        bool is_reported = true;
        // The others are only kept from disturbing the fit.
        bool is_wanted = true;
    };
    // Fills `out` with `count` samples of the stretch, from `first` on.
    using Read =
        std::function<void(std::size_t first, std::size_t count, Phasor<float>* out)>;

    // Neighbours are fitted in the order given, so the likeliest should come first.
    // Corrects the lines by all the stretch's samples. The analyzer read only a few per
    // cent, which leaves too much of a strong line that lies on a wanted signal.
    RebuiltLines(const std::vector<Line>& lines,
                 std::size_t size,
                 bool is_real,
                 const Read& read);

    // How many samples next() can give at once.
    std::size_t available() const { return d_block_size - d_written % d_block_size; }
    // The sum of the wanted lines, of which real input takes the real part. It is valid
    // until the next call.
    const Phasor<float>* next(std::size_t count);

    // A line, for a stretch that starts `offset` samples after this one's start.
    Line continued(std::size_t index, std::size_t offset) const;
    // Whether the analyzer or the fit has seen it in this stretch.
    bool is_seen(std::size_t index) const;

private:
    struct Fitted : Line {
        LineEnvelope envelope;
        // The first pass that fits it again. One that is found to be absent is left out
        // of
        // all, since it would only pick up its neighbours' errors.
        int next_pass = 0;
    };
    // Moves a line's edge from the border of two steps to a sample.
    struct Patch {
        std::size_t line;
        std::size_t border;
        std::size_t edge;
        Phasor<float> amplitude;
    };

    std::size_t step_at(std::size_t sample) const;
    std::size_t start_of(std::size_t step) const;
    void load_amplitudes(std::size_t step, bool wanted_only);
    std::vector<Amplitudes> measure(const Read& read);
    void fit(const Read& read);
    bool refit(const EnvelopeFitter& fitter,
               int pass,
               std::size_t index,
               std::vector<Amplitudes>& measured);
    bool absorb_sidebands(const EnvelopeFitter& fitter,
                          std::size_t index,
                          const Amplitudes& measured);
    std::vector<std::size_t> later_lines_within(double bins, std::size_t index) const;
    void leak(std::size_t from,
              const Amplitudes& amplitudes,

              std::size_t to,
              Amplitudes& measured) const;
    void place_edge(std::size_t line, std::size_t step, bool rises, const Read& read);
    void make_block();

    std::size_t d_size;
    bool d_is_real;
    // The amplitudes are constant for a step, which is a whole number of blocks. The last
    // step takes the remainder too.
    std::size_t d_block_size;
    std::size_t d_step_size;
    std::size_t d_steps;
    std::vector<Fitted> d_lines;
    std::vector<Patch> d_patches;
    // There is none if no line is wanted.
    std::optional<OscillatorBank> d_bank;
    std::vector<Phasor<float>> d_amplitudes;

    std::size_t d_written = 0;
    OscillatorBank::Block d_current{};
};

// How far apart two lines lie in a stretch, in its bins. Lines that only cross are apart.
double bins_apart(const Oscillator& one, const Oscillator& other, std::size_t size);

} // namespace gr::sparsefft
