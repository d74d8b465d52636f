// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cpu/fft.h"
#include "signals/spectrogram.h"

#include <complex>
#include <map>
#include <memory>
#include <vector>

namespace gr::sparsefft {

// A few channels of a spectrogram, with frames that are several times as long.
struct CloseUp {
    Cells cells;
    std::vector<float> powers;
    // What it was made of, and how many of those make a frame.
    std::vector<std::complex<float>> samples;
    int frame_size = 0;
};

// Looks closer at a box of a spectrogram whose frames overlap. It mixes the box down by
// an inverse FFT of its channels, so the cost follows the box's area.
class Magnifier
{
public:
    // Its channels are `zoom` times as narrow, a power of two. The box has at least
    // 2 * zoom + 1 frames.
    CloseUp
    close_up(const Spectrogram& spectrogram, const Cells& cells, Box box, int zoom);

    // The samples at which a signal in the box starts, and ends.
    double start_of(const Spectrogram& spectrogram, const Cells& cells, const Box& box);
    double end_of(const Spectrogram& spectrogram, const Cells& cells, const Box& box);

private:
    // From the middle of a box's first frame to the middle of its last.
    struct Baseband {
        std::vector<std::complex<float>> samples;
        // How many of them a frame spans, and the channel that has become 0 Hz.
        int size;
        int first_channel;
    };

    Baseband mix_down(const Spectrogram& spectrogram, const Box& box, int least_size);
    void mix_by_fft(const Spectrogram& spectrogram, const Box& box, Baseband& baseband);
    static void
    mix_directly(const Spectrogram& spectrogram, const Box& box, Baseband& baseband);
    double
    edge_of(const Spectrogram& spectrogram, const Cells& cells, Box box, bool is_end);
    const cpu::Fft<float>& fft(int size);

    std::map<int, std::shared_ptr<const cpu::Fft<float>>> d_ffts;
};

} // namespace gr::sparsefft
