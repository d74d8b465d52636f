// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/spectrogram.h"

#include "signals/frame_store.h"
#include "signals/quantile.h"
#include "signals/row_sums.h"

#include <cmath>

namespace gr::sparsefft {
namespace {

// Narrow voice channels get a few channels each, and a frame lasts under half a
// millisecond, as the pulses of remote controls do.
constexpr double channel_hz = 2500;
constexpr int smallest_frame = 256;
constexpr int largest_frame = 4096;
constexpr int frames_in_shortest_burst = 4;
constexpr int least_window_frames = 1024;
constexpr int least_window_samples = 1 << 18;
// What is shorter is a spark or a switch. The shortest packets, of Mode S, take 64 us.
constexpr double shortest_seconds = 55e-6;
// Sums of larger ones would overflow float32.
constexpr float largest_power = 1e30F;
// No receiver is this slow, so such a rate counts in samples and not in seconds.
constexpr double least_rate = 100;
constexpr double typical_rate = 250e3;
// Frames lie a page or more apart, where the processor does not look ahead by itself.
constexpr int frames_ahead = 32;
constexpr int tile_frames = FrameSums::tile_frames;

int frame_size_at(double rate)
{
    const double size = std::exp2(std::round(std::log2(rate / channel_hz)));
    return static_cast<int>(std::clamp<double>(size, smallest_frame, largest_frame));
}

} // namespace

Framing::Framing(double sample_rate, bool real, std::optional<std::int64_t> min_burst)
    : is_real(real),
      nominal_rate(sample_rate < least_rate ? typical_rate : sample_rate),
      size(frame_size_at(nominal_rate)),
      hop(size / 2),
      window_frames(std::max(least_window_frames, least_window_samples / (size / 2)))
{
    if (const std::int64_t stride = min_burst.value_or(0) / frames_in_shortest_burst;
        stride > size) {
        hop = stride;
        window_frames = least_window_frames;
    }
}

std::uint64_t Framing::shortest_burst() const
{
    return overlaps() ? std::llround(std::ceil(shortest_seconds * nominal_rate))
                      : hop * frames_in_shortest_burst;
}

std::vector<float> unit_hann(int size)
{
    const double scale = std::sqrt(8.0 / 3) / size;
    const std::complex<double> step = std::polar(1.0, 2 * M_PI / size);
    std::complex<double> turn = 1;
    std::vector<float> window(size);
    for (float& weight : window) {
        weight = static_cast<float>(scale * (1 - turn.real()) / 2);
        turn *= step;
    }
    return window;
}

Spectrogram::Spectrogram(const Framing& framing)
    : d_framing(framing),
      d_fft(framing.size),
      d_window(framing.size),
      // The padding keeps a channel's frames out of one set of the cache.
      d_stride(framing.channels() + cache_line_bytes / sizeof(float)),
      d_scratch(2 * static_cast<std::size_t>(framing.size)),
      d_new_values(d_stride),
      d_new_powers(d_stride),
      d_zeros(d_stride),
      d_values(d_stride * framing.window_frames),
      d_powers(d_stride * framing.window_frames),
      d_sums(framing.window_frames, framing.channels()),
      d_totals(framing.channels()),
      d_notes(framing.window_frames)
{
    std::fill_n(d_zeros.data(), d_stride, 0.0F);
    // A cosine counts by its peak. Turning by half a cycle a sample puts the negative
    // frequencies first.
    const std::vector<float> hann = unit_hann(framing.size);
    for (std::size_t index = 0; index < hann.size(); ++index) {
        d_window[index] = hann[index] * (framing.is_real  ? 2.0F
                                         : index % 2 == 0 ? 1.0F
                                                          : -1.0F);
    }
}

void Spectrogram::restart()
{
    complete_totals();
    d_is_tile_in_totals = false;
    d_count = d_first = d_sound_frames = 0;
    d_sums.restart();
    d_converter = {};
}

void Spectrogram::add_frame(const float* samples, const float* upcoming)
{
    const std::size_t place = slot(d_count++);
    std::complex<float>* values = d_new_values.data();
    float* powers = d_new_powers.data();
    d_fft.run({ samples,
                d_framing.is_real,
                d_window.data(),
                reinterpret_cast<Phasor<float>*>(values),
                powers,
                upcoming,
                d_scratch.data(),
                true });

    // A sample that is no number, or far too large, spoils every channel.
    Note& note = d_notes[place];
    note.is_spoiled = !(powers[0] < largest_power);
    if (note.is_spoiled) {
        std::fill_n(powers, d_stride, 0.0F);
        std::fill_n(values, d_stride, 0.0F);
    } else if (d_sound_frames + 1 == d_count) {
        d_sound_frames = d_count;
    }

    // A window outgrows the cache, and later stages read mostly the sums.
    const int channels = d_framing.channels();
    const float* middle_half = samples + channels / 2;
    float* tile = d_sums.next_tile();
    const float peak = store({ channels,
                               values,
                               powers,
                               middle_half,
                               &d_values[place * d_stride],
                               &d_powers[place * d_stride],
                               d_sums.group_size(),
                               d_sums.next_groups(),
                               place % tile_frames == 0 ? d_zeros.data() : tile,
                               tile,
                               d_totals.peaks() });
    std::copy_n(values + lobe().first, lobe().size(), note.lobe.begin());
    if (d_is_tile_in_totals) {
        d_totals.add(powers, 1);
        d_is_tile_in_totals = !d_sums.next_ends_a_tile();
    } else if (d_sums.next_ends_a_tile()) {
        d_totals.add(tile, tile_frames);
    }
    d_sums.advance();

    const int count = 2 * channels;
    d_converter.learn_step(samples, count);
    note.is_clipped =
        d_framing.overlaps()
            ? d_converter.clips(middle_half, channels, peak)
            : d_converter.clips(samples, count, largest_magnitude(samples, count));
    d_clipped_frames += note.is_clipped ? 1 : 0;
}

void Spectrogram::complete_totals()
{
    if (const auto frames = static_cast<int>(d_count % tile_frames);
        frames > 0 && !d_is_tile_in_totals) {
        d_totals.add(d_sums.next_tile(), frames);
        d_is_tile_in_totals = true;
    }
}

// The median, since a packet may lie on top of it.
std::complex<float> Spectrogram::steady_offset(int frames) const
{
    std::vector<float> real(frames);
    std::vector<float> imaginary(frames);
    for (int frame = 0; frame < frames; ++frame) {
        const std::complex<float> value =
            note_on(frame).lobe[zero_channel() - lobe().first];
        real[frame] = value.real();
        imaginary[frame] = value.imag();
    }
    const std::complex<float> offset{ quantile(real, 0.5), quantile(imaginary, 0.5) };
    std::vector<float> scatter(frames);
    for (int frame = 0; frame < frames; ++frame) {
        scatter[frame] =
            std::norm(std::complex<float>(real[frame], imaginary[frame]) - offset);
    }
    // The median of a few frames may pass their scatter by chance.
    const float least = std::max(1.0F, 64.0F / static_cast<float>(frames));
    const auto passed = std::count_if(scatter.begin(), scatter.end(), [&](float power) {
        return std::norm(offset) > least * power;
    });
    return passed > frames / 2 ? offset : 0;
}

Cells Spectrogram::latest(int frames)
{
    d_first = d_count - frames;
    d_offset = steady_offset(frames);

    Cells cells;
    cells.width = d_framing.channels();
    cells.hop = static_cast<double>(d_framing.hop);
    cells.first_sample = static_cast<double>(d_first) * cells.hop + d_framing.size / 2.0;
    cells.converter_step = d_converter.step();
    cells.offset_power = offset_power();
    cells.longest_hold = d_longest_hold;
    cells.nominal_rate = d_framing.nominal_rate;
    cells.spacing = 1.0 / d_framing.size;
    cells.first_cycles = d_framing.is_real ? 0 : -0.5;

    const Span changed = lobe();
    cells.rows.reserve(frames);
    for (int frame = 0; frame < frames; ++frame) {
        const float* later = &d_powers[slot(d_first + frame + frames_ahead) * d_stride];
        __builtin_prefetch(later + changed.first, 1);
        __builtin_prefetch(later + changed.end, 1);
        float* powers = &d_powers[slot(d_first + frame) * d_stride];
        for (int channel = changed.first; channel < changed.end; ++channel) {
            powers[channel] = std::norm(less_offset(frame, channel));
        }
        cells.rows.push_back(powers);
        if (note_on(frame).is_spoiled) {
            if (cells.spoiled.empty() || cells.spoiled.back().frames.end < frame) {
                cells.spoiled.push_back({ { frame, frame }, cells.channels() });
            }
            ++cells.spoiled.back().frames.end;
        }
    }
    cells.sums = d_sums.of_latest(cells.rows, changed.first, changed.end);
    return cells;
}

double Spectrogram::offset_power() const
{
    // Its own channel holds two thirds of it.
    return 1.5 * std::norm(d_offset) / (d_framing.is_real ? 4 : 1);
}

inline std::complex<float> Spectrogram::less_offset(int frame, int channel) const
{
    const Lobe& values = note_on(frame).lobe;
    const std::complex<float> value = values[channel - lobe().first];
    // A frame of zeros has no offset either.
    if (values[zero_channel() - lobe().first] == 0.0F) {
        return value;
    }
    return value - (channel == zero_channel() ? d_offset : d_offset * -0.5F);
}

void Spectrogram::read(const Box& box, std::complex<float>* out, int stride) const
{
    constexpr int in_a_line = cache_line_bytes / sizeof(*out);
    const Span channels = box.channels;
    const Span changed = channels.within(lobe());
    for (int frame = box.frames.first; frame < box.frames.end; ++frame, out += stride) {
        const std::complex<float>* later =
            &d_values[slot(d_first + frame + frames_ahead) * d_stride];
        for (int channel = channels.first / in_a_line * in_a_line; channel < channels.end;
             channel += in_a_line) {
            __builtin_prefetch(later + channel);
        }
        const std::complex<float>* values = &d_values[slot(d_first + frame) * d_stride];
        std::copy(values + channels.first, values + channels.end, out);
        for (int channel = changed.first; channel < changed.end; ++channel) {
            out[channel - channels.first] = less_offset(frame, channel);
        }
    }
}

} // namespace gr::sparsefft
