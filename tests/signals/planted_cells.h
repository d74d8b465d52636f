// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/parts.h"
#include "signals/spectrogram.h"

#include <functional>
#include <vector>

namespace gr::sparsefft::test {

// A spectrogram of 250 kS/s, whose noise has a mean power of 1 in each cell.
class PlantedCells
{
public:
    static constexpr int width = 256;
    static constexpr int frames = 512;

    // Adds a signal of this power in each cell, and returns the part that it is.
    Part add(const Box& box, double power);
    // The same, in those frames for which `is_on`.
    Part add(const Box& box, double power, const std::function<bool(int frame)>& is_on);
    // What the receiver multiplies both signals and noise by.
    std::function<double(int frame, int channel)> gain = [](int, int) { return 1.0; };

    // Draws the noise. The floor is set to that of a gain of 1.
    Cells& cells();

private:
    std::vector<double> d_signal = std::vector<double>(std::size_t{ frames } * width);
    std::vector<float> d_powers;
    Cells d_cells;
};

// Off or on at random, for `length` frames at a time.
std::function<bool(int frame)> random_keying(int length, unsigned seed = 1);

// Gives a spectrogram all the frames of these samples, and returns them with their floor.
Cells cells_of(Spectrogram& spectrogram, const std::vector<std::complex<float>>& samples);

} // namespace gr::sparsefft::test
