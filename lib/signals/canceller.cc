// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/canceller.h"

#include "core/vector_code.h"

#include <algorithm>
#include <array>
#include <type_traits>

namespace gr::sparsefft {
namespace {

// More than this many chunks over one sample add cost, and nothing else.
constexpr std::uint64_t most_layers = 4;

void subtract(const Phasor<float>* lines, std::size_t count, float* samples)
{
    vectorised([=] {
        SPARSEFFT_INDEPENDENT
        for (std::size_t index = 0; index < count; ++index) {
            samples[index] -= lines[index].re;
        }
    });
}

void subtract(const Phasor<float>* lines, std::size_t count, std::complex<float>* samples)
{
    vectorised([=] {
        auto* parts = reinterpret_cast<float*>(samples);
        SPARSEFFT_INDEPENDENT
        for (std::size_t index = 0; index < count; ++index) {
            parts[2 * index] -= lines[index].re;
            parts[2 * index + 1] -= lines[index].im;
        }
    });
}

template <class Sample>
Sample as_sample(Phasor<float> value)
{
    if constexpr (std::is_same_v<Sample, float>) {
        return value.re;
    } else {
        return { value.re, value.im };
    }
}

} // namespace

template <class Sample>
void Canceller<Sample>::add_chunk(const ChunkSpectrum& chunk,
                                  const CancellerConfig& config)
{
    if (d_latest &&
        chunk.start < d_latest->start + (d_latest->end - d_latest->start) / most_layers) {
        return;
    }
    close_sequel(chunk.start);
    d_latest = { chunk.start, chunk.start + chunk.fft_size };
    d_stretches.push_back({ chunk.start,
                            chunk.start + chunk.fft_size,
                            KnownLines::Report(chunk, config),
                            {} });
}

// Within a chunk it changed nothing, or the analyzer would have begun anew.
template <class Sample>
void Canceller<Sample>::add_retune(std::uint64_t position)
{
    if (d_latest && position >= d_latest->end) {
        close_sequel(position);
    }
}

template <class Sample>
void Canceller<Sample>::close_sequel(std::uint64_t position)
{
    if (d_latest && position > d_latest->end) {
        const std::uint64_t furthest = 2 * d_latest->end - d_latest->start;
        d_stretches.push_back({ d_latest->end, std::min(position, furthest), {}, {} });
    }
    d_latest.reset();
}

template <class Sample>
std::uint64_t
Canceller<Sample>::settle(const SampleRing& held, std::uint64_t position, bool is_end)
{
    if (d_latest && (is_end || position >= 2 * d_latest->end - d_latest->start)) {
        close_sequel(position);
    }
    for (Stretch& stretch : d_stretches) {
        if (stretch.rebuilt) {
            continue;
        }
        if (stretch.end > position && !is_end) {
            return stretch.start;
        }
        stretch.end = std::min(stretch.end, position);
        fit(stretch, held);
    }
    return d_latest ? d_latest->end : position;
}

template <class Sample>
void Canceller<Sample>::fit(Stretch& stretch, const SampleRing& held)
{
    constexpr bool is_real = std::is_same_v<Sample, float>;
    const auto read = [&](std::size_t first, std::size_t count, Phasor<float>* out) {
        if constexpr (is_real) {
            std::array<float, OscillatorBank::longest_block> samples;
            held.read(stretch.start + first, samples.data(), count);
            for (std::size_t index = 0; index < count; ++index) {
                out[index] = { samples[index], 0 };
            }
        } else {
            held.read(stretch.start + first, out, count);
        }
    };
    stretch.rebuilt = d_known.rebuild(
        stretch.start, stretch.end - stretch.start, stretch.report, is_real, read);
}

// Points `lines` at samples that lie in the same stretches, and returns how many. Where
// stretches overlap, each counts by its distance from its nearer end.
template <class Sample>
std::size_t Canceller<Sample>::blend(std::uint64_t position,
                                     std::size_t most,
                                     const Phasor<float>*& lines)
{
    std::uint64_t end = position + std::min(most, d_blended.size());
    std::size_t layers = 0;
    for (const Stretch& stretch : d_stretches) {
        if (stretch.start > position) {
            end = std::min(end, stretch.start);
            break;
        }
        if (stretch.end > position && stretch.rebuilt) {
            end = std::min({ end, stretch.end, position + stretch.rebuilt->available() });
            ++layers;
        }
    }
    const std::size_t count = end - position;
    if (layers != 1) {
        std::fill_n(d_blended.begin(), count, Phasor<float>{});
    }
    lines = d_blended.data();
    std::array<float, OscillatorBank::longest_block> weights;
    std::fill_n(weights.begin(), layers > 1 ? count : 0, 0.F);
    for (Stretch& stretch : d_stretches) {
        if (stretch.start > position) {
            break;
        }
        if (stretch.end <= position || !stretch.rebuilt) {
            continue;
        }
        const Phasor<float>* layer = stretch.rebuilt->next(count);
        if (layers == 1) {
            lines = layer;
            break;
        }
        const auto behind = static_cast<float>(position - stretch.start + 1);
        const auto ahead = static_cast<float>(stretch.end - position);
        for (int index = 0; index < static_cast<int>(count); ++index) {
            const float weight = std::min(behind + static_cast<float>(index),
                                          ahead - static_cast<float>(index));
            weights[index] += weight;
            const float share = weight / weights[index];
            d_blended[index].re += share * (layer[index].re - d_blended[index].re);
            d_blended[index].im += share * (layer[index].im - d_blended[index].im);
        }
    }
    return count;
}

template <class Sample>
void Canceller<Sample>::apply(std::uint64_t position,
                              Sample* samples,
                              std::size_t count,
                              bool keep)
{
    for (std::size_t done = 0; done < count;) {
        while (!d_stretches.empty() && d_stretches.front().end <= position + done) {
            d_stretches.pop_front();
        }
        const Phasor<float>* lines = nullptr;
        const std::size_t length = blend(position + done, count - done, lines);
        if (keep) {
            std::transform(lines, lines + length, samples + done, as_sample<Sample>);
        } else {
            subtract(lines, length, samples + done);
        }
        done += length;
    }
}

template class Canceller<float>;
template class Canceller<std::complex<float>>;

} // namespace gr::sparsefft
