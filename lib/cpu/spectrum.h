// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/portable.h"
#include "core/buffer.h"

#include <algorithm>
#include <complex>
#include <cstddef>

namespace gr::sparsefft::cpu {

// The channels of every frame of a chunk, a row for each frame. Real input has only the
// channels up to B / 2: the rest are their mirror images.
template <class Real>
struct Frames {
    std::complex<Real>* values = nullptr;
    std::size_t count = 0;
    std::size_t columns = 0;
    std::size_t stride = 0;

    std::complex<Real>* row(std::size_t frame) const { return values + frame * stride; }
};

// Powers for each channel around the whole circle, for real input too, so that no stage
// needs a case for the ends. A line on a channel has its squared amplitude there.
template <class Real>
struct Spectrum {
    explicit Spectrum(std::size_t channels)
        : size(channels), power(channels), floor(channels), background(channels)
    {
    }

    std::size_t size;
    // The mean over the frames, less the lines that have been fitted so far.
    Buffer<Real> power;
    Buffer<Real> floor;
    // The floor, and what strong signals leak on top of it. Never zero.
    Buffer<Real> background;

    Real power_at(Channel channel) const { return power[wrapped(channel, size)]; }
    Real background_at(Channel channel) const
    {
        return background[wrapped(channel, size)];
    }

    bool is_peak(Channel channel) const
    {
        const Real middle = power_at(channel);
        return middle > power_at(channel - 1) && middle >= power_at(channel + 1);
    }
};

// Fills the negative frequencies of a real signal's powers from the positive ones.
template <class Real>
void mirror(Real* powers, std::size_t size)
{
    std::reverse_copy(powers + 1, powers + (size + 1) / 2, powers + size / 2 + 1);
}

// Consecutive channels, both ends included.
struct ChannelRange {
    Channel first = 0;
    Channel last = 0;

    Channel width() const { return last - first + 1; }
};

// Calls visit(index, count) for each piece of `range` that is contiguous in an array.
template <class Visit>
void for_each_piece(ChannelRange range, std::size_t size, Visit visit)
{
    for (Channel channel = range.first; channel <= range.last;) {
        const std::size_t index = wrapped(channel, size);
        const std::size_t count =
            std::min(size - index, static_cast<std::size_t>(range.last - channel + 1));
        visit(index, count);
        channel += static_cast<Channel>(count);
    }
}

} // namespace gr::sparsefft::cpu
