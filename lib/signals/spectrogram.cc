// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/spectrogram.h"

#include "signals/quantile.h"

#include <sys/mman.h>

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

int frame_size_at(double rate)
{
    const double size = std::exp2(std::round(std::log2(rate / channel_hz)));
    return static_cast<int>(std::clamp<double>(size, smallest_frame, largest_frame));
}

// Faults on small pages would take a twentieth of the time for a few seconds of samples.
template <class Value>
void prefer_huge_pages([[maybe_unused]] Buffer<Value>& buffer)
{
#ifdef MADV_HUGEPAGE
    constexpr std::size_t huge_page_bytes = std::size_t{ 2 } << 20U;
    void* first = buffer.data();
    std::size_t bytes = buffer.size() * sizeof(Value);
    if (std::align(huge_page_bytes, huge_page_bytes, first, bytes) != nullptr) {
        madvise(first, bytes - bytes % huge_page_bytes, MADV_HUGEPAGE);
    }
#endif
}

template <class Value>
void fetch_for_writing(const Value* values, std::size_t count)
{
    for (std::size_t index = 0; index < count;
         index += cache_line_bytes / sizeof(Value)) {
        __builtin_prefetch(values + index, 1, 2);
    }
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
      d_values(d_stride * framing.window_frames),
      d_powers(d_stride * framing.window_frames),
      d_is_clipped(framing.window_frames),
      d_is_spoiled(framing.window_frames)
{
    prefer_huge_pages(d_values);
    prefer_huge_pages(d_powers);
    // A cosine counts by its peak. Turning by half a cycle a sample puts the negative
    // frequencies first.
    const std::vector<float> hann = unit_hann(framing.size);
    for (std::size_t index = 0; index < hann.size(); ++index) {
        d_window[index] = hann[index] * (framing.is_real  ? 2.0F
                                         : index % 2 == 0 ? 1.0F
                                                          : -1.0F);
    }
}

void Spectrogram::add_frame(const float* samples, const float* upcoming)
{
    const std::size_t place = slot(d_count++);
    std::complex<float>* values = &d_values[place * d_stride];
    float* powers = &d_powers[place * d_stride];
    // The transform writes in strides, for which the processor would wait line by line.
    fetch_for_writing(&d_values[slot(d_count) * d_stride], d_stride);
    fetch_for_writing(&d_powers[slot(d_count) * d_stride], d_stride);
    d_fft.run({ samples,
                d_framing.is_real,
                d_window.data(),
                reinterpret_cast<Phasor<float>*>(values),
                powers,
                upcoming,
                d_scratch.data(),
                true });

    const int count = d_framing.size * (d_framing.is_real ? 1 : 2);
    const int skipped = d_framing.overlaps() ? count / 4 : 0;
    d_converter.learn_step(samples, count);
    d_is_clipped[place] = d_converter.clips(samples + skipped, count - 2 * skipped);
    d_clipped_frames += d_is_clipped[place] ? 1 : 0;
    // A sample that is no number, or far too large, spoils every channel.
    d_is_spoiled[place] = !(powers[0] < largest_power);
    if (d_is_spoiled[place]) {
        std::fill_n(powers, d_stride, 0.0F);
        std::fill_n(values, d_stride, 0.0F);
    }
}

// The median, since a packet may lie on top of it.
std::complex<float> Spectrogram::steady_offset(int frames) const
{
    std::vector<float> real;
    std::vector<float> imaginary;
    for (std::int64_t frame = d_first; frame < d_first + frames; ++frame) {
        const std::complex<float> value =
            d_values[slot(frame) * d_stride + zero_channel()];
        real.push_back(value.real());
        imaginary.push_back(value.imag());
    }
    const std::complex<float> offset{ quantile(real, 0.5), quantile(imaginary, 0.5) };
    std::vector<float> scatter(frames);
    for (int frame = 0; frame < frames; ++frame) {
        scatter[frame] =
            std::norm(std::complex<float>(real[frame], imaginary[frame]) - offset);
    }
    // The median of a few frames may pass their scatter by chance.
    const float least = std::max(1.0F, 64.0F / static_cast<float>(frames));
    return std::norm(offset) > least * quantile(scatter, 0.5) ? offset : 0;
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

    const Span lobe =
        Span{ zero_channel() - 1, zero_channel() + 2 }.within(cells.channels());
    for (int frame = 0; frame < frames; ++frame) {
        float* powers = &d_powers[slot(d_first + frame) * d_stride];
        std::array<std::complex<float>, 3> values;
        read(frame, lobe, values.data());
        for (int index = 0; index < lobe.size(); ++index) {
            powers[lobe.first + index] = std::norm(values[index]);
        }
        cells.rows.push_back(powers);
        if (d_is_spoiled[slot(d_first + frame)]) {
            if (cells.spoiled.empty() || cells.spoiled.back().frames.end < frame) {
                cells.spoiled.push_back({ { frame, frame }, cells.channels() });
            }
            ++cells.spoiled.back().frames.end;
        }
    }
    cells.sums = FrameSums(cells.rows, cells.width);
    return cells;
}

double Spectrogram::offset_power() const
{
    // Its own channel holds two thirds of it.
    return 1.5 * std::norm(d_offset) / (d_framing.is_real ? 4 : 1);
}

void Spectrogram::read(int frame, Span channels, std::complex<float>* out) const
{
    const std::complex<float>* values = &d_values[slot(d_first + frame) * d_stride];
    std::copy(values + channels.first, values + channels.end, out);
    const int zero = zero_channel();
    const Span lobe = channels.within({ zero - 1, zero + 2 });
    // A frame of zeros has no offset either.
    if (lobe.is_empty() || values[zero] == 0.0F) {
        return;
    }
    for (int channel = lobe.first; channel < lobe.end; ++channel) {
        out[channel - channels.first] -= channel == zero ? d_offset : d_offset * -0.5F;
    }
}

} // namespace gr::sparsefft
