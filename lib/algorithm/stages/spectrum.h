// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/phase.h"
#include "algorithm/portable.h"
#include "algorithm/refinement.h"

#include <cstddef>

namespace gr::sparsefft {

// What follows from the gains that even out the frames' noise: see floor_level.h.
struct FrameWeights {
    // False if all the gains are 1.
    bool are_uneven;
    // From the noise power after the gains to its mean before them.
    double to_mean_noise;
    TimeSpread times;
};

// The channels of every frame of a chunk, a row for each frame.
template <class Real>
struct Frames {
    Phasor<Real>* values = nullptr;
    std::size_t count = 0;
    std::size_t channels = 0;
    // Those that a row holds. The rest, of real input, are their mirror images.
    std::size_t columns = 0;
    std::size_t stride = 0;
    // Their centres: in frames from the chunk's start, and in chunks from its middle.
    double* times = nullptr;
    Real* offsets = nullptr;
    // What each frame's values have been multiplied by. Their mean square is 1.
    Real* gains = nullptr;
    FrameWeights* weights = nullptr;

    SPARSEFFT_PORTABLE Phasor<Real>* row(std::size_t frame) const
    {
        return values + frame * stride;
    }

    SPARSEFFT_PORTABLE std::size_t column_of(std::size_t index) const
    {
        return index < columns ? index : channels - index;
    }

    SPARSEFFT_PORTABLE std::size_t column_at(Channel channel) const
    {
        return column_of(wrapped(channel, channels));
    }

    SPARSEFFT_PORTABLE Phasor<Real> at(std::size_t frame, std::size_t index) const
    {
        const Phasor<Real> value = row(frame)[column_of(index)];
        return index < columns ? value : value.conjugate();
    }
};

// Powers for each channel around the whole circle, for real input too, so that no stage
// needs a case for the ends. A line on a channel has its squared amplitude there.
template <class Real>
struct Spectrum {
    std::size_t size = 0;
    // The mean over the frames, less the lines that have been fitted so far.
    Real* power = nullptr;
    Real* floor = nullptr;
    // The floor, and what strong signals leak on top of it. Never zero.
    Real* background = nullptr;

    SPARSEFFT_PORTABLE Real power_at(Channel channel) const
    {
        return power[wrapped(channel, size)];
    }
    SPARSEFFT_PORTABLE Real background_at(Channel channel) const
    {
        return background[wrapped(channel, size)];
    }

    SPARSEFFT_PORTABLE bool is_above(double level, Channel channel) const
    {
        return power_at(channel) > static_cast<Real>(level) * background_at(channel);
    }

    SPARSEFFT_PORTABLE bool is_peak(Channel channel) const
    {
        const Real middle = power_at(channel);
        return middle > power_at(channel - 1) && middle >= power_at(channel + 1);
    }

    // Both is_above() and is_peak(). The first test fails for nearly all other channels,
    // so a processor foresees its branch.
    SPARSEFFT_PORTABLE bool is_active_peak(double level, Channel channel) const
    {
        const Real middle = power_at(channel);
        const Real least = greater(static_cast<Real>(level) * background_at(channel),
                                   power_at(channel - 1));
        return middle >= greater(least, power_at(channel + 1)) && middle > least;
    }
};

// The sum of term(value) over `Count` of the `size` values, from `first` on around the
// circle.
template <int Count, class Real, class Term>
SPARSEFFT_STAGE auto
sum_around(const Real* values, std::size_t size, Channel first, Term term)
{
    decltype(term(*values)) total = 0;
    if (const std::size_t from = wrapped(first, size); from + Count <= size) {
        SPARSEFFT_ROLLED
        for (int step = 0; step < Count; ++step) {
            total += term(values[from + step]);
        }
        return total;
    }
    SPARSEFFT_ROLLED
    for (int step = 0; step < Count; ++step) {
        total += term(values[wrapped(first + step, size)]);
    }
    return total;
}

// What bursts add to each channel's mean power, or 0 where there is none. Null if the
// plan seeks none.
template <class Real>
struct BurstPowers {
    // Those confined to a few channels, and those that fill a block of them.
    Real* narrow = nullptr;
    Real* wide = nullptr;
};

// Consecutive channels, both ends included.
struct ChannelRange {
    Channel first;
    Channel last;

    SPARSEFFT_PORTABLE Channel width() const { return last - first + 1; }
    SPARSEFFT_PORTABLE std::size_t count() const
    {
        return static_cast<std::size_t>(width());
    }
    SPARSEFFT_PORTABLE Channel at(std::size_t index) const
    {
        return first + static_cast<Channel>(index);
    }
    SPARSEFFT_PORTABLE ChannelRange widened(Channel margin) const
    {
        return { first - margin, last + margin };
    }
    SPARSEFFT_PORTABLE ChannelRange within(ChannelRange bounds) const
    {
        return { greater(first, bounds.first), lesser(last, bounds.last) };
    }
    // With what lies between the two.
    SPARSEFFT_PORTABLE ChannelRange joined(ChannelRange other) const
    {
        return { lesser(first, other.first), greater(last, other.last) };
    }
    SPARSEFFT_PORTABLE bool operator==(ChannelRange other) const
    {
        return first == other.first && last == other.last;
    }
};

// Consecutive frames, likewise.
using FrameRange = ChannelRange;

} // namespace gr::sparsefft
