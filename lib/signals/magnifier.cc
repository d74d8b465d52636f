// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/magnifier.h"

#include "core/vector_code.h"
#include "cpu/lanes.h"
#include "cpu/shared_cache.h"
#include "signals/row_sums.h"

#include <array>
#include <cmath>
#include <numeric>

namespace gr::sparsefft {
namespace {

using Complex = std::complex<float>;

// A tone's main lobe reaches this many channels to each side.
constexpr int guard_channels = 2;
// Up to this size, half a frame fits the widest vector, and its sum is quicker than an
// FFT.
constexpr int longest_direct_sum = 16;
// Windows that overlap by half add up to a constant. This is the root of 3/8.
constexpr float undo_windows = 0.61237244F;

int power_of_two_from(int least)
{
    int size = 1;
    while (size < least) {
        size *= 2;
    }
    return size;
}

// Where the band's edge cuts through a neighbour, the smaller piece comes back as
// aliases.
double aliased_power(const Cells& cells, const Box& box)
{
    const Span band = box.channels.widened(guard_channels);
    double power = 0;
    for (const int edge : { band.first, band.end }) {
        if (edge > 0 && edge < cells.width) {
            const Profile cut =
                cells.mean_spectrum({ box.frames, { edge - 1, edge + 1 } }, {});
            power += std::max(std::min(cut[edge - 1].excess(), cut[edge].excess()), 0.0F);
        }
    }
    return power;
}

} // namespace

const cpu::Fft<float>& Magnifier::fft(int size)
{
    auto& entry = d_ffts[size];
    if (!entry) {
        entry = cpu::shared<cpu::Fft<float>>(static_cast<std::size_t>(size),
                                             cpu::FftInput::complex);
    }
    return *entry;
}

void Magnifier::mix_by_fft(const Spectrogram& spectrogram,
                           const Box& box,
                           Baseband& baseband)
{
    const int size = baseband.size;
    const int half = size / 2;
    const cpu::Fft<float>& transform = fft(size);
    Buffer<Complex> channels(size);
    Buffer<Complex> reversed(size);
    std::vector<Complex>& samples = baseband.samples;
    samples.resize(static_cast<std::size_t>(box.frames.size() + 1) * half);
    Complex* out = samples.data();
    for (int frame = box.frames.first; frame < box.frames.end; ++frame, out += half) {
        std::fill_n(channels.data(), size, 0.0F);
        spectrogram.read(
            frame, box.channels, &channels[box.channels.first - baseband.first_channel]);
        transform.run(reinterpret_cast<float*>(channels.data()), reversed.data());
        out[0] += undo_windows * reversed[0];
        for (int index = 1; index < size; ++index) {
            out[index] += undo_windows * reversed[size - index];
        }
    }
    samples.resize(samples.size() - half);
    samples.erase(samples.begin(), samples.begin() + half);
}

// A frame's second half is its first with the odd channels negated, so only the first is
// summed.
void Magnifier::mix_directly(const Spectrogram& spectrogram,
                             const Box& box,
                             Baseband& baseband)
{
    constexpr int longest_half = longest_direct_sum / 2;
    const int half = baseband.size / 2;
    const int pairs = (box.channels.end - baseband.first_channel + 1) / 2;
    // What the real and the imaginary part of each channel add to those samples.
    std::array<std::array<Complex, longest_half>, std::size_t{ 2 } * longest_direct_sum>
        waves{};
    std::array<Complex, longest_direct_sum> turns;
    for (int index = 0; index < baseband.size; ++index) {
        turns[index] = std::polar<double>(undo_windows, M_PI * index / half);
    }
    for (int part = 0; part < 4 * pairs; ++part) {
        for (int index = 0; index < half; ++index) {
            const Complex turn = turns[part / 2 * index & (baseband.size - 1)];
            waves[part][index] =
                part % 2 == 0 ? turn : Complex(-turn.imag(), turn.real());
        }
    }

    const std::ptrdiff_t frames = box.frames.size();
    std::vector<Complex> channels(frames * 2 * pairs);
    spectrogram.read(
        box, &channels[box.channels.first - baseband.first_channel], 2 * pairs);
    // Each frame writes the longest half, and the next writes over what is too much.
    std::vector<Complex>& samples = baseband.samples;
    samples.resize((frames - 1) * half + longest_half);
    vectorised([&, half, pairs, frames](auto lanes) {
        using Lanes = cpu::Lanes<lanes()>;
        for (int first = 0; first < half; first += lanes() / 2) {
            const auto* parts = reinterpret_cast<const float*>(channels.data());
            Vector<float, lanes()> second_half{};
            for (std::ptrdiff_t frame = 0; frame < frames; ++frame) {
                std::array<Vector<float, lanes()>, 4> sums{};
                for (int part = 0; part < 4 * pairs; part += 4, parts += 4) {
                    SPARSEFFT_UNROLLED
                    for (int index = 0; index < 4; ++index) {
                        sums[index] +=
                            parts[index] * Lanes::load(&waves[part + index][first]);
                    }
                }
                const auto even = sums[0] + sums[1];
                const auto odd = sums[2] + sums[3];
                if (frame > 0) {
                    Lanes::store(second_half + even + odd,
                                 &samples[(frame - 1) * half + first]);
                }
                second_half = even - odd;
            }
        }
    });
    samples.resize((frames - 1) * half);
}

Magnifier::Baseband
Magnifier::mix_down(const Spectrogram& spectrogram, const Box& box, int least_size)
{
    Span band = box.channels.widened(guard_channels)
                    .within({ 0, spectrogram.framing().channels() });
    // An even channel turns by whole cycles from one frame to the next.
    const int first_channel = band.first / 2 * 2;
    const int size = power_of_two_from(std::max(band.end - first_channel, least_size));
    Baseband baseband{ {}, size, first_channel };
    if (size <= longest_direct_sum) {
        mix_directly(spectrogram, { box.frames, band }, baseband);
    } else {
        mix_by_fft(spectrogram, { box.frames, band }, baseband);
    }
    return baseband;
}

CloseUp
Magnifier::close_up(const Spectrogram& spectrogram, const Cells& cells, Box box, int zoom)
{
    Baseband baseband = mix_down(spectrogram, box, 1);
    const int size = baseband.size * zoom;
    const int frames = (box.frames.size() - 1) / zoom - 1;
    // From half a channel below the first, as far as the baseband goes.
    const int first =
        std::max((box.channels.first - baseband.first_channel) * zoom - zoom / 2, 0);
    const int width =
        (box.channels.end - baseband.first_channel) * zoom - zoom / 2 - first;
    // What no whole frame covers is shared out to both ends.
    const int skipped = (box.frames.size() - 1 - (frames + 1) * zoom) / 2;

    CloseUp close;
    close.powers.resize(static_cast<std::size_t>(frames) * width);
    Cells& fine = close.cells;
    fine.width = width;
    fine.hop = cells.hop * zoom;
    fine.first_sample = cells.sample_at(box.frames.first + skipped + zoom);
    fine.nominal_rate = cells.nominal_rate;
    fine.spacing = cells.spacing / zoom;
    fine.first_cycles = cells.cycles_at(baseband.first_channel) + first * fine.spacing;

    fine.shape.reserve(width);
    fine.rows.reserve(frames);
    fine.level.reserve(frames);
    for (int channel = 0; channel < width; ++channel) {
        const double place =
            std::clamp(cells.channel_at(fine.cycles_at(channel)), 0.0, cells.width - 1.0);
        const int below = std::min(static_cast<int>(place), cells.width - 2);
        fine.shape.push_back(static_cast<float>(
            (cells.shape[below] +
             (place - below) * (cells.shape[below + 1] - cells.shape[below])) /
            zoom));
    }

    std::vector<float> window;
    window.reserve(2 * static_cast<std::size_t>(size));
    for (const float weight : unit_hann(size)) {
        window.insert(window.end(), { weight, weight });
    }
    const cpu::Fft<float>& transform = fft(size);
    Buffer<Complex> windowed(size);
    Buffer<Complex> channels(size);
    for (int frame = 0; frame < frames; ++frame) {
        const int coarse = skipped + frame * zoom;
        const Complex* samples =
            &baseband.samples[static_cast<std::size_t>(coarse) * baseband.size / 2];
        multiply(reinterpret_cast<const float*>(samples),
                 window.data(),
                 1,
                 2 * size,
                 reinterpret_cast<float*>(windowed.data()));
        transform.run(reinterpret_cast<float*>(windowed.data()), channels.data());
        float* row = &close.powers[static_cast<std::size_t>(frame) * width];
        for (int channel = 0; channel < width; ++channel) {
            const Complex value = channels[first + channel];
            row[channel] = value.real() * value.real() + value.imag() * value.imag();
        }
        fine.rows.push_back(row);
        const float* levels = &cells.level[box.frames.first + coarse + zoom / 2];
        fine.level.push_back(std::accumulate(levels, levels + zoom + 1, 0.0F) /
                             static_cast<float>(zoom + 1));
    }
    fine.least_power = aliased_power(cells, box);
    close.frame_size = size;
    close.samples = std::move(baseband.samples);
    return close;
}

double Magnifier::edge_of(const Spectrogram& spectrogram,
                          const Cells& cells,
                          Box box,
                          bool is_end)
{
    // A frame's edge is wrong by no more than this, unless the signal is too weak to
    // place it better.
    constexpr int reach = 3;
    constexpr int points_per_channel = 4;
    const int edge = is_end ? box.frames.end - 1 : box.frames.first;
    const Span inside = Span{ edge, edge + 1 }.widened(2 * reach).within(box.frames);
    box.frames =
        Span{ edge, edge + 1 }.widened(reach).hull(inside).within(cells.frames());
    const Baseband baseband =
        mix_down(spectrogram,
                 box,
                 std::min(points_per_channel * (box.channels.size() + 2 * guard_channels),
                          spectrogram.framing().size));
    std::vector<double> powers(baseband.samples.size());
    std::transform(baseband.samples.begin(),
                   baseband.samples.end(),
                   powers.begin(),
                   [](Complex sample) { return std::norm(sample); });
    if (is_end) {
        std::reverse(powers.begin(), powers.end());
    }

    // The first rise over a threshold that holds, by CUSUM.
    const auto count = static_cast<double>(powers.size());
    const double total = std::accumulate(powers.begin(), powers.end(), 0.0);
    const double on =
        std::inner_product(powers.begin(), powers.end(), powers.begin(), 0.0) / total;
    const std::size_t outer = std::max<std::size_t>(baseband.size / 2, 1);
    const double off = std::accumulate(&powers[0],
                                       &powers[std::min(outer, powers.size()) - 1] + 1,
                                       0.0) /
                       static_cast<double>(outer);
    // The filter's step response crosses half the amplitude at the edge itself.
    const double threshold = std::max(on / 4, std::sqrt(off * total / count));
    double sum = 0;
    double lowest = 0;
    double highest_rise = 0;
    std::size_t bottom = 0;
    std::size_t best = outer;
    for (std::size_t index = 0; index < powers.size(); ++index) {
        sum += powers[index] - threshold;
        if (sum < lowest && highest_rise < on * static_cast<double>(outer) / 4) {
            lowest = sum;
            bottom = index + 1;
        }
        if (sum - lowest > highest_rise) {
            highest_rise = sum - lowest;
            best = bottom;
        }
    }
    const double place =
        is_end ? count - static_cast<double>(best) : static_cast<double>(best);
    return cells.sample_at(box.frames.first + 2 * (place - 0.5) / baseband.size);
}

double
Magnifier::start_of(const Spectrogram& spectrogram, const Cells& cells, const Box& box)
{
    return edge_of(spectrogram, cells, box, false);
}

double
Magnifier::end_of(const Spectrogram& spectrogram, const Cells& cells, const Box& box)
{
    return edge_of(spectrogram, cells, box, true);
}

} // namespace gr::sparsefft
