// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/buffer.h"
#include "cpu/lane_fft.h"
#include "signals/cells.h"
#include "signals/converter.h"
#include "signals/huge_buffer.h"
#include "signals/measured_spectrum.h"

#include <array>
#include <complex>
#include <cstdint>
#include <optional>
#include <vector>

namespace gr::sparsefft {

// How a stream is cut into frames, and those into the windows that are searched.
struct Framing {
    // `min_burst` is in samples.
    Framing(double sample_rate, bool real, std::optional<std::int64_t> min_burst);

    int channels() const { return is_real ? size / 2 : size; }
    // Whether the frames can be put together again into samples.
    bool overlaps() const { return 2 * hop == size; }
    int window_overlap() const { return window_frames / 8; }
    // In samples.
    std::uint64_t shortest_burst() const;
    bool operator==(const Framing& other) const
    {
        return nominal_rate == other.nominal_rate && hop == other.hop;
    }

    bool is_real;
    // The sample rate, or a typical one if frequencies are in cycles per sample.
    double nominal_rate;
    int size;
    std::int64_t hop;
    // A power of two.
    int window_frames;
};

// Hann's window, scaled so that the powers of a frame's channels add up to its own.
std::vector<float> unit_hann(int size);

// The short-time Fourier transform of a stream's latest window of frames.
class Spectrogram
{
public:
    explicit Spectrogram(const Framing& framing);

    const Framing& framing() const { return d_framing; }
    // For the cells to come, in frames.
    void limit_hold(int frames) { d_longest_hold = frames; }
    // Forgets all frames.
    void restart();
    // `upcoming` is the next frame's new half, or null.
    void add_frame(const float* samples, const float* upcoming);
    std::int64_t frame_count() const { return d_count; }
    // Those before the first that a NaN or a wild sample has spoiled.
    std::int64_t sound_frames() const { return d_sound_frames; }
    // Every frame is added to them once, with any offset at 0 Hz still in it.
    ChannelPowers& totals()
    {
        complete_totals();
        return d_totals;
    }
    std::uint64_t clipped_frames() const { return d_clipped_frames; }

    // The latest `frames` frames, without a floor, and less a steady offset at 0 Hz. The
    // functions below count their frames as these cells do.
    Cells latest(int frames);
    // The power of that offset. 0 if it is too weak to tell from the noise.
    double offset_power() const;
    bool is_clipped(int frame) const { return note_on(frame).is_clipped; }
    // Each frame's values come `stride` after the last one's.
    void read(const Box& box, std::complex<float>* out, int stride) const;
    void read(int frame, Span channels, std::complex<float>* out) const
    {
        read({ { frame, frame + 1 }, channels }, out, 0);
    }

private:
    // The values of the channels that an offset reaches.
    using Lobe = std::array<std::complex<float>, 3>;

    struct Note {
        Lobe lobe;
        bool is_clipped;
        bool is_spoiled;
    };

    std::size_t slot(std::int64_t frame) const
    {
        return static_cast<std::size_t>(frame & (d_framing.window_frames - 1));
    }
    const Note& note_on(int frame) const { return d_notes[slot(d_first + frame)]; }
    int zero_channel() const { return d_framing.is_real ? 0 : d_framing.size / 2; }
    Span lobe() const { return { std::max(zero_channel() - 1, 0), zero_channel() + 2 }; }
    void complete_totals();
    std::complex<float> steady_offset(int frames) const;
    std::complex<float> less_offset(int frame, int channel) const;

    Framing d_framing;
    cpu::LaneFft d_fft;
    Buffer<float> d_window;
    std::size_t d_stride;
    Buffer<float> d_scratch;
    Buffer<std::complex<float>> d_new_values;
    Buffer<float> d_new_powers;
    Buffer<float> d_zeros;
    HugeBuffer<std::complex<float>> d_values;
    HugeBuffer<float> d_powers;
    FrameSums d_sums;
    ChannelPowers d_totals;
    // The totals take a whole tile at a time, unless they were asked for during this one.
    bool d_is_tile_in_totals = false;
    std::vector<Note> d_notes;
    std::int64_t d_count = 0;
    std::int64_t d_first = 0;
    std::int64_t d_sound_frames = 0;
    std::complex<float> d_offset;
    std::uint64_t d_clipped_frames = 0;
    Converter d_converter;
    int d_longest_hold = std::numeric_limits<int>::max();
};

} // namespace gr::sparsefft
