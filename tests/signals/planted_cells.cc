// SPDX-License-Identifier: GPL-3.0-or-later
#include "planted_cells.h"

#include "signals/cell_floor.h"

#include <cmath>
#include <random>

namespace gr::sparsefft::test {

Part PlantedCells::add(const Box& box, double power)
{
    return add(box, power, [](int) { return true; });
}

Part PlantedCells::add(const Box& box,
                       double power,
                       const std::function<bool(int)>& is_on)
{
    int frames_on = 0;
    for (int frame = box.frames.first; frame < box.frames.end; ++frame) {
        if (is_on(frame)) {
            ++frames_on;
            for (int channel = box.channels.first; channel < box.channels.end;
                 ++channel) {
                d_signal[frame * width + channel] += power;
            }
        }
    }
    Part part;
    part.box = box;
    part.skirts = box.channels;
    part.level = power * box.channels.size();
    part.power = part.level * frames_on / box.frames.size();
    return part;
}

Cells& PlantedCells::cells()
{
    std::mt19937 random(1);
    const auto uniform = [&] { return (static_cast<double>(random()) + 0.5) / 0x1p32; };
    d_powers.resize(d_signal.size());
    d_cells = {};
    for (int frame = 0; frame < frames; ++frame) {
        float* row = &d_powers[static_cast<std::size_t>(frame) * width];
        const double* signal = &d_signal[static_cast<std::size_t>(frame) * width];
        for (int channel = 0; channel < width; ++channel) {
            const double noise = -std::log(uniform());
            const double beat =
                2 * std::sqrt(noise * signal[channel]) * std::cos(M_PI * uniform());
            row[channel] = static_cast<float>(gain(frame, channel) *
                                              (signal[channel] + noise + beat));
        }
        d_cells.rows.push_back(row);
    }
    d_cells.width = width;
    d_cells.sums = FrameSums(d_cells.rows, width);
    d_cells.level.assign(frames, 1);
    d_cells.shape.assign(width, 1);
    d_cells.passband_shape = 1;
    d_cells.first_sample = d_cells.hop = width / 2.0;
    d_cells.first_cycles = -0.5;
    d_cells.spacing = 1.0 / width;
    d_cells.nominal_rate = 250e3;
    return d_cells;
}

std::function<bool(int)> random_keying(int length, unsigned seed)
{
    std::mt19937 random(seed);
    std::vector<bool> bits(PlantedCells::frames);
    std::generate(bits.begin(), bits.end(), [&] { return random() % 2 == 1; });
    return [bits, length](int frame) -> bool { return bits[frame / length]; };
}

Cells cells_of(Spectrogram& spectrogram, const std::vector<std::complex<float>>& samples)
{
    const Framing& framing = spectrogram.framing();
    for (std::size_t first = 0; first + framing.size <= samples.size();
         first += framing.hop) {
        spectrogram.add_frame(reinterpret_cast<const float*>(&samples[first]), nullptr);
    }
    Cells cells = spectrogram.latest(static_cast<int>(spectrogram.frame_count()));
    fit_floor(cells, false);
    return cells;
}

} // namespace gr::sparsefft::test
