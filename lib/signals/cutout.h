// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/stretch.h"
#include "signals/track_event.h"

#include <gnuradio/sparsefft/engine/samples.h>

#include <complex>
#include <cstdint>
#include <optional>
#include <vector>

namespace gr::sparsefft {

// One transmission at 0 Hz, with a small margin in time and frequency. Its mean square is
// the signal's power: a cosine of peak A comes out with a magnitude of A.
struct Cutout {
    std::vector<std::complex<float>> samples;
    double sample_rate = 1;
    // What lies at 0 Hz. If the signal was followed, that is true on average only.
    double center_freq = 0;
    // Of samples[0]: its time in seconds, and its number in the stream.
    double start = 0;
    std::uint64_t first_sample = 0;
    int decimation = 1;
    // Some of the signal is missing: it was too long, or went on outside the samples.
    bool is_cut_short = false;
};

struct CutOptions {
    // The longest cutout, in its own samples. This many take 128 MiB.
    std::size_t max_samples = std::size_t{ 1 } << 24U;
    // Keeps the signal at 0 Hz, along the event's `curve`.
    bool follow = false;
    // The width in Hz to keep. Without it, all that the signal covers.
    std::optional<double> bandwidth;
    // More time on either side, for a signal whose ends are known only so well.
    double margin_seconds = 0;
};

// Straight between a curve's points. Beyond its ends, the frequency goes straight on and
// the power stays. It needs one point or more.
TrackPoint point_at(const std::vector<TrackPoint>& curve, double time);

// A digital down-converter for one transmission: a mixer, and a decimating Kaiser filter
// whose delay is taken out. The rate is at least 2.5 times the width that is kept, if the
// stream's is. What lies a whole width or more from the centre is 70 dB down.
class Cutter
{
public:
    // The stretch's samples from `first` up to `end` can be had. They are numbered as the
    // event's are. Throws std::invalid_argument for a bad option.
    Cutter(const TrackEvent& event,
           const Stretch& stretch,
           bool is_real,
           std::uint64_t first,
           std::uint64_t end,
           const CutOptions& options = {});

    // The samples that it still needs.
    std::uint64_t needs_from() const { return d_position; }
    std::uint64_t needs_until() const { return d_end; }

    // Takes what it needs of samples of any precision, whose first has this number. They
    // may start before needs_from(), but not after it.
    void feed(SampleView samples, std::uint64_t first_sample);
    // The same, from a reader whose sample 0 has this number.
    void feed(SampleReader& reader, std::uint64_t first_sample);
    // All but its samples and `is_cut_short` is known from the start.
    const Cutout& cutout() const { return d_cutout; }
    // Those made so far, which the cutout will then lack.
    std::vector<std::complex<float>> take_samples();
    // Call it once. If samples are still needed, the cutout ends where they began.
    Cutout finish();

private:
    double cycles_at(double sample) const;
    template <class Sample>
    void mix(const Sample* samples, std::size_t count);
    void retune(double cycles);
    void filter();

    Stretch d_stretch;
    std::vector<TrackPoint> d_curve;
    Cutout d_cutout;
    std::size_t d_length = 0;
    std::size_t d_made = 0;
    std::uint64_t d_position = 0;
    std::uint64_t d_end = 0;
    std::uint64_t d_signal_end = 0;

    // The mixer's phase in turns, and its turning within a block at the latest frequency.
    double d_phase = 0;
    double d_cycles = 0;
    std::vector<float> d_cosines;
    std::vector<float> d_sines;

    std::vector<float> d_taps;
    // Mixed samples, from the first that the next output needs.
    std::vector<float> d_real;
    std::vector<float> d_imaginary;
};

} // namespace gr::sparsefft
