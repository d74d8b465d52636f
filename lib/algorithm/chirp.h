// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/window.h"

#include <array>
#include <cmath>

namespace gr::sparsefft {

// A frequency that moves evenly through the chunk. Times are in frames from its start.
struct Chirp {
    // In mid-chunk, in channels. It may lie outside [0, B).
    double position;
    // From the chunk's start to its end.
    double drift_bins;

    SPARSEFFT_PORTABLE double position_at(double time, double bins_per_channel) const
    {
        const double scale = 1 / bins_per_channel;
        return position + drift_bins * scale * (time * scale - 0.5);
    }

    // Its phase, which is 0 at the chunk's first sample.
    SPARSEFFT_PORTABLE double turns_at(double time, double bins_per_channel) const
    {
        const double share = time * (1 / bins_per_channel);
        return position * time + drift_bins / 2 * share * (share - 1);
    }

    // How far it gets from `position`, in channels.
    SPARSEFFT_PORTABLE double half_sweep(double bins_per_channel) const
    {
        return std::abs(drift_bins) / (2 * bins_per_channel);
    }
};

// The parabola through three points.
class Parabola
{
public:
    template <class Value>
    SPARSEFFT_PORTABLE Parabola(const std::array<double, 3>& at, Value value)
    {
        const Phasor<double> first = value(0);
        const Phasor<double> second = value(1);
        const Phasor<double> slope = (second - first) * (1 / (at[1] - at[0]));
        const Phasor<double> next_slope = (value(2) - second) * (1 / (at[2] - at[1]));
        square = (next_slope - slope) * (1 / (at[2] - at[0]));
        linear = slope - square * (at[0] + at[1]);
        constant = first - (linear + square * at[0]) * at[0];
    }

    SPARSEFFT_PORTABLE Phasor<double> operator()(double at) const
    {
        return constant + (linear + square * at) * at;
    }

    Phasor<double> constant;
    Phasor<double> linear;
    Phasor<double> square;
};

// A chirp also moves during each frame, which multiplies the window by exp(i pi rate
// u^2), with u in frames from the centre. Under the window that is close to a sum of
// three cosines, and so convolves a steady line's lobe with five taps.
class ChirpedWindow
{
public:
    SPARSEFFT_PORTABLE
    ChirpedWindow(const FrameWindow& window, Chirp chirp, double bins_per_channel)
        : d_window(window)
    {
        // Three times u that span the window's weight, and sin(pi u)^2 at each.
        const std::array<double, 3> times{ 1.0 / 16, 3.0 / 16, 5.0 / 16 };
        const std::array<double, 3> sines{ 0.03806023374435662,
                                           0.3086582838174551,
                                           0.6913417161825449 };
        const double rate = chirp.drift_bins / squared(bins_per_channel);
        const Parabola fit(sines, [&](std::size_t node) {
            return phasor<double>(rate / 2 * squared(times[node]));
        });
        d_middle = fit.constant + fit.linear * 0.5 + fit.square * 0.375;
        d_near = (fit.linear + fit.square) * -0.25;
        d_far = fit.square * 0.0625;
    }

    SPARSEFFT_PORTABLE const FrameWindow& steady() const { return d_window; }

    // In place of lobe.gain(step).
    SPARSEFFT_PORTABLE Phasor<double> gain(const window::Lobe& lobe, int step) const
    {
        const auto pair = [&](int apart) {
            return (step - apart < -window::reach ? 0 : lobe.gain(step - apart)) +
                   (step + apart > window::reach ? 0 : lobe.gain(step + apart));
        };
        return d_middle * lobe.gain(step) + d_near * pair(1) + d_far * pair(2);
    }

    // The gain in the nearest channel, to -100 dB, against the squared distance to it.
    SPARSEFFT_PORTABLE Parabola home_gain() const
    {
        // Chebyshev's nodes.
        const std::array<double, 3> offsets{ 0.1294, 0.3536, 0.483 };
        return { { squared(offsets[0]), squared(offsets[1]), squared(offsets[2]) },
                 [&](std::size_t node) {
                     return gain(d_window.lobe(offsets[node]), 0);
                 } };
    }

private:
    const FrameWindow& d_window;
    Phasor<double> d_middle;
    Phasor<double> d_near;
    Phasor<double> d_far;
};

// Calls visit(channel, value) for what a chirp puts into one frame, at whose centre it
// has this position and this value.
template <class Visit>
SPARSEFFT_PORTABLE void for_each_lobe_value(const ChirpedWindow& chirped,
                                            double position,
                                            Phasor<double> value,
                                            Visit visit)
{
    const window::Lobe lobe = chirped.steady().lobe(position);
    for (int step = -window::reach; step <= window::reach; ++step) {
        const Channel channel = lobe.home + step;
        visit(channel, value * chirped.gain(lobe, step) * window::channel_sign(channel));
    }
}

} // namespace gr::sparsefft
