// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/magnifier.h"

#include "cpu/shared_cache.h"

#include <cmath>
#include <numeric>

namespace gr::sparsefft {
namespace {

using Complex = std::complex<float>;

// A tone's main lobe reaches this many channels to each side.
constexpr int guard_channels = 2;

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

Magnifier::Baseband
Magnifier::mix_down(const Spectrogram& spectrogram, const Box& box, int least_size)
{
    Span band = box.channels.widened(guard_channels)
                    .within({ 0, spectrogram.framing().channels() });
    // An even channel turns by whole cycles from one frame to the next.
    const int first_channel = band.first / 2 * 2;
    const int size = power_of_two_from(std::max(band.end - first_channel, least_size));
    const int half = size / 2;
    Baseband baseband{ std::vector<Complex>(
                           static_cast<std::size_t>(box.frames.size() + 1) * half),
                       size,
                       first_channel };

    const cpu::Fft<float>& transform = fft(size);
    Buffer<Complex> channels(size);
    Buffer<Complex> reversed(size);
    // Windows that overlap by half add up to a constant, which this undoes.
    const auto scale = static_cast<float>(std::sqrt(3.0 / 8));
    Complex* out = baseband.samples.data();
    for (int frame = box.frames.first; frame < box.frames.end; ++frame, out += half) {
        std::fill_n(channels.data(), size, 0.0F);
        spectrogram.read(frame, band, &channels[band.first - first_channel]);
        transform.run(reinterpret_cast<float*>(channels.data()), reversed.data());
        out[0] += scale * reversed[0];
        for (int index = 1; index < size; ++index) {
            out[index] += scale * reversed[size - index];
        }
    }
    baseband.samples.resize(baseband.samples.size() - half);
    baseband.samples.erase(baseband.samples.begin(), baseband.samples.begin() + half);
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

    for (int channel = 0; channel < width; ++channel) {
        const double place =
            std::clamp(cells.channel_at(fine.cycles_at(channel)), 0.0, cells.width - 1.0);
        const int below = std::min(static_cast<int>(place), cells.width - 2);
        fine.shape.push_back(static_cast<float>(
            (cells.shape[below] +
             (place - below) * (cells.shape[below + 1] - cells.shape[below])) /
            zoom));
    }

    const std::vector<float> window = unit_hann(size);
    const cpu::Fft<float>& transform = fft(size);
    Buffer<Complex> windowed(size);
    Buffer<Complex> channels(size);
    for (int frame = 0; frame < frames; ++frame) {
        const int coarse = skipped + frame * zoom;
        const Complex* samples =
            &baseband.samples[static_cast<std::size_t>(coarse) * baseband.size / 2];
        for (int index = 0; index < size; ++index) {
            windowed[index] = samples[index] * window[index];
        }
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
