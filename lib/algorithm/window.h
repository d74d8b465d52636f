// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/phase.h"
#include "algorithm/portable.h"

#include <array>
#include <cmath>

// What all the windows share.
namespace gr::sparsefft::window {

// A line is subtracted from this many channels to each side of its nearest one. That is
// the main lobe of the heaviest window, and takes in the first sidelobes of the others.
inline constexpr int reach = 4;
inline constexpr int lobe_channels = 2 * reach + 1;

// A line of amplitude a at position p, in channels, puts
//     a * gain(c - p) * (-1)^c * exp(2 pi i p t / B)
// into channel c of the frame whose centre is at time t. The gain is real.
struct Lobe {
    Channel home;
    std::array<double, lobe_channels> gains;

    // `step` counts from the home channel.
    SPARSEFFT_PORTABLE double gain(int step) const { return gains[step + reach]; }
};

SPARSEFFT_PORTABLE double channel_sign(Channel channel)
{
    return (channel & 1) != 0 ? -1 : 1;
}

} // namespace gr::sparsefft::window

namespace gr::sparsefft {

// A sum of cosines that is 0 at both ends, so that its sidelobes fall by 18 dB an octave
// and a strong line masks only its surroundings. The other figures follow from the
// cosines, and a unit test derives each of them.
struct FrameWindow {
    // The weights of the first three, over that of the constant term.
    std::array<double, 3> cosines;
    // From its top to its first zero, in channels.
    int main_lobe;
    // An upper bound on the power beyond window::reach, over the peak's, with 3 dB to
    // spare. It falls from `sidelobe_knee` channels on.
    double highest_sidelobe;
    double sidelobe_knee;

    // In channels.
    double noise_bandwidth;
    // How many neighbouring channels' powers vary as one: B sum(w^4) / sum(w^2)^2.
    double correlation_channels;
    // Of noise in one channel of two frames that overlap by half.
    double overlap_correlation;
    // The variance of a line's power over the channels, and the width that holds 99%.
    double lobe_variance;
    double line_width;
    // The loss of power for a line midway between two channels.
    double worst_scalloping;

    // The balance of a line that is one channel off, and the odd polynomial in it that
    // gives the offset.
    double widest_balance;
    std::array<double, 5> balance_terms;
    // Standard errors in one frame, at a channel SNR of 1: of the offset from the
    // balance, and of the drift that the lobe's shape shows.
    double offset_error;
    double drift_error;

    double dynamic_range_db() const
    {
        return std::round(-10 * std::log10(highest_sidelobe));
    }

    // Scaled so that a line on a channel shows there with its own amplitude.
    SPARSEFFT_PORTABLE double weight(double index, double length) const
    {
        const double once = phasor<double>(index / length).re;
        const double twice = 2 * once * once - 1;
        const double thrice = once * (2 * twice - 1);
        return (1 - cosines[0] * once + cosines[1] * twice - cosines[2] * thrice) /
               length;
    }

    // The correlation of noise between channels this far apart, which is a term of the
    // squared window's Fourier series.
    SPARSEFFT_PORTABLE double noise_correlation(Channel apart) const
    {
        const auto term = [this](Channel order) {
            const Channel size = order < 0 ? -order : order;
            return size == 0 ? 1
                             : (size == 1   ? cosines[0]
                                : size == 2 ? cosines[1]
                                : size == 3 ? cosines[2]
                                            : 0) /
                                   2;
        };
        double total = 0;
        for (Channel order = -3; order <= 3; ++order) {
            total += term(order) * term(order + apart);
        }
        return total / noise_bandwidth;
    }

    // In any one channel.
    SPARSEFFT_PORTABLE double gain_in(Channel channel, double position) const
    {
        const Channel home = nearest_channel(position);
        const double offset = offset_from(home, position);
        return small_turn(pi * offset).im * window::channel_sign(channel - home) *
               gain_over_sine(offset, static_cast<double>(channel - home));
    }

    SPARSEFFT_PORTABLE window::Lobe lobe(double position) const
    {
        static_assert(window::reach % 2 == 0);
        window::Lobe result = signed_lobe(position);
        for (int step = 1 - window::reach; step < window::reach; step += 2) {
            result.gains[step + window::reach] *= -1;
        }
        return result;
    }

    // Each gain times (-1)^step, as the channels hold them.
    SPARSEFFT_PORTABLE window::Lobe signed_lobe(double position) const
    {
        window::Lobe result{};
        result.home = nearest_channel(position);
        const double offset = offset_from(result.home, position);
        const double sine = small_turn(pi * offset).im;
        for (int step = -window::reach; step <= window::reach; ++step) {
            result.gains[step + window::reach] = sine * gain_over_sine(offset, step);
        }
        return result;
    }

    // A lone line's offset from a channel, up to one channel either way, from the balance
    // of its gains: (above - below) / (below + 2 middle + above). Right to 2e-9 channels.
    SPARSEFFT_PORTABLE double offset_from_balance(double balance) const
    {
        const double r = clamped(balance, -widest_balance, widest_balance);
        const double s = r * r;
        const std::array<double, 5>& c = balance_terms;
        return r * (c[0] + s * (c[1] + s * (c[2] + s * (c[3] + s * c[4]))));
    }

    SPARSEFFT_PORTABLE double sidelobe_bound(double distance_channels) const
    {
        const double fall = sidelobe_knee / greater(distance_channels, sidelobe_knee);
        return highest_sidelobe * squared(fall * fall * fall);
    }

    // The distance at which that bound has fallen by `factor`, which is 1 or more.
    SPARSEFFT_PORTABLE double sidelobe_reach(double factor) const
    {
        return sidelobe_knee * std::cbrt(std::sqrt(factor));
    }

private:
    // The four sincs over one denominator, `step` channels from a line's home.
    SPARSEFFT_PORTABLE double gain_over_sine(double offset, double step) const
    {
        const double fourth = -14 + 13 * cosines[0] - 10 * cosines[1] + 5 * cosines[2];
        const double second = 49 - 36 * cosines[0] + 9 * cosines[1] - 4 * cosines[2];
        // Each from `offset` itself, so that the one near zero keeps its digits.
        const auto factors = [=](double apart) {
            return (offset - (step + apart)) * (offset - (step - apart));
        };
        const double square = squared(offset - step);
        return ((fourth * square + second) * square - 36) /
               ((pi * (offset - step) * factors(1)) * (factors(2) * factors(3)));
    }

    SPARSEFFT_PORTABLE static double offset_from(Channel home, double position)
    {
        // The nudge avoids 0 / 0 for a line exactly on a channel.
        return (position - static_cast<double>(home)) + 1e-100;
    }
};

// These are functions because a kernel cannot refer to a host's constant.

constexpr FrameWindow hann_window()
{
    FrameWindow window{};
    window.cosines = { 1, 0, 0 };
    window.main_lobe = 2;
    window.highest_sidelobe = 3.16e-5;
    window.sidelobe_knee = 4.5;
    window.noise_bandwidth = 1.5;
    window.correlation_channels = 1.944;
    window.overlap_correlation = 0.1667;
    window.lobe_variance = 0.3333;
    window.line_width = 3.2;
    window.worst_scalloping = 1.388;
    window.widest_balance = 0.5;
    window.balance_terms = { 2, 0, 0, 0, 0 };
    window.offset_error = 0.7;
    window.drift_error = 6.6;
    return window;
}

// This and the next are Nuttall's (1981) with a continuous first derivative.
constexpr FrameWindow three_term_window()
{
    FrameWindow window{};
    window.cosines = { 0.5 / 0.40897, 0.09103 / 0.40897, 0 };
    window.main_lobe = 3;
    window.highest_sidelobe = 1e-6;
    window.sidelobe_knee = 5.6;
    window.noise_bandwidth = 1.772127;
    window.correlation_channels = 2.414;
    window.overlap_correlation = 0.0783;
    window.lobe_variance = 0.4776;
    window.line_width = 3.8;
    window.worst_scalloping = 1.272;
    window.widest_balance = 0.381;
    window.balance_terms = { 2.598188951343454,
                             0.1802830432145794,
                             0.07942750320357271,
                             0.04215190449527789,
                             0.03486572254090847 };
    window.offset_error = 0.75;
    window.drift_error = 8.8;
    return window;
}

constexpr FrameWindow four_term_window()
{
    FrameWindow window{};
    window.cosines = { 0.487396 / 0.355768, 0.144232 / 0.355768, 0.012604 / 0.355768 };
    window.main_lobe = 4;
    window.highest_sidelobe = 1e-9;
    window.sidelobe_knee = 10;
    window.noise_bandwidth = 2.0212326;
    window.correlation_channels = 2.786;
    window.overlap_correlation = 0.0354;
    window.lobe_variance = 0.6297;
    window.line_width = 4.35;
    window.worst_scalloping = 1.206;
    window.widest_balance = 0.31;
    window.balance_terms = { 3.198565057779535,
                             0.2811088671274945,
                             0.1235424679953495,
                             0.07091938527884595,
                             0.058181432117688246 };
    window.offset_error = 0.8;
    window.drift_error = 11;
    return window;
}

// The lightest that reaches this range, or else the heaviest.
inline FrameWindow window_for(double dynamic_range_db)
{
    for (const FrameWindow& window : { hann_window(), three_term_window() }) {
        if (window.dynamic_range_db() >= dynamic_range_db) {
            return window;
        }
    }
    return four_term_window();
}

} // namespace gr::sparsefft
