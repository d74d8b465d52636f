// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/buffer.h"
#include "cpu/fft.h"
#include "signals/cutout.h"

#include <optional>
#include <vector>

namespace gr::sparsefft {

// Measures a transmission's curve again, at finer steps. The detector has one point in
// each window for what is no clean line, and a window may last seconds.
//
// It mixes the samples down along that curve, and takes the centroid and the power of
// each step's periodogram. Time reassignment puts the point where the power was.
class TrackMeter
{
public:
    // Whether the event's curve has gaps of several steps, with signal enough to fill
    // them.
    static bool can_improve(const TrackEvent& event, double step_seconds);

    // As for a Cutter. The step is longer if the curve would pass its limit of points.
    TrackMeter(const TrackEvent& event,
               const Stretch& stretch,
               bool is_real,
               std::uint64_t first,
               std::uint64_t end,
               double step_seconds);

    std::uint64_t needs_from() const { return d_cutter.needs_from(); }
    std::uint64_t needs_until() const { return d_cutter.needs_until(); }
    void feed(SampleView samples, std::uint64_t first_sample);
    // The event's own points stay where nothing was measured.
    std::vector<TrackPoint> finish();

private:
    // In Hz on either side: where the centre may lie, and what the signal fills in a
    // step.
    struct Reach {
        double centre;
        double signal;
    };

    static Reach reach_of(const TrackEvent& event, double step_seconds);
    void measure_steps(const std::vector<std::complex<float>>& samples);
    std::vector<std::complex<float>>
    transform(const std::complex<float>* samples, int half_bins, bool is_timed);
    std::optional<TrackPoint> measure(const std::complex<float>* samples, double time);

    TrackEvent d_event;
    double d_step_seconds;
    Reach d_reach;
    Cutter d_cutter;

    // In the cutter's samples. A step's window is two steps long.
    std::size_t d_hop;
    std::vector<float> d_window;
    std::size_t d_next_start = 0;
    std::size_t d_held_from = 0;
    std::vector<std::complex<float>> d_held;

    Buffer<std::complex<float>> d_input;
    Buffer<std::complex<float>> d_output;
    cpu::Fft<float> d_fft;
    std::vector<TrackPoint> d_points;
};

} // namespace gr::sparsefft
