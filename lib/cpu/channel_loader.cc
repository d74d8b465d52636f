// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/channel_loader.h"

#include "core/vector_code.h"
#include "cpu/lanes.h"

#include <array>
#include <type_traits>

namespace gr::sparsefft::cpu {
namespace {

// A square of floats holds Width frames of Width / 2 channels. The rows of its transpose
// are the parts of their series.
template <std::size_t Width>
void load_square(const Phasor<float>* from,
                 std::size_t stride,
                 std::size_t count,
                 float* to,
                 std::size_t frames)
{
    vectorised(Width, [=]() mutable {
        using Row = Lanes<Width>;
        std::array<typename Row::Vector, Width> square;
        SPARSEFFT_UNROLLED
        for (std::size_t row = 0; row < Width; ++row, from += stride) {
            square[row] = Row::load(from);
        }
        Row::transpose(square);
        SPARSEFFT_UNROLLED
        for (std::size_t part = 0; part < Width; part += 2, to += 2 * frames) {
            if (part == 2 * count) {
                break;
            }
            Row::store(square[part], to);
            Row::store(square[part + 1], to + frames);
        }
    });
}

// Returns the first frame that is left, too few for the smallest square.
template <std::size_t Width>
std::size_t load_squares(const Frames<float>& frames,
                         std::size_t frame,
                         std::size_t index,
                         SeriesRun<float> out)
{
    for (; Width <= vector_lanes() && frame + Width <= frames.count; frame += Width) {
        for (std::size_t step = 0; step < out.count; step += Width / 2) {
            load_square<Width>(frames.row(frame) + index + step,
                               frames.stride,
                               out.count - step,
                               out[step].re + frame,
                               frames.count);
        }
    }
    if constexpr (Width > 4) {
        return load_squares<Width / 2>(frames, frame, index, out);
    }
    return frame;
}

} // namespace

template <class Real>
void load_channels(const Frames<Real>& frames,
                   std::size_t index,
                   std::size_t count,
                   Real* storage)
{
    const SeriesRun<Real> out{ Series<Real>::in(storage, frames.count), count };
    std::size_t frame = 0;
    if constexpr (std::is_same_v<Real, float>) {
        if (index + most_loaded_channels <= frames.columns) {
            frame = load_squares<16>(frames, 0, index, out);
        }
    }
    for (; frame < frames.count; ++frame) {
        for (std::size_t step = 0; step < count; ++step) {
            out[step].set(frame, frames.at(frame, index + step));
        }
    }
}

template void load_channels(const Frames<float>&, std::size_t, std::size_t, float*);
template void load_channels(const Frames<double>&, std::size_t, std::size_t, double*);

} // namespace gr::sparsefft::cpu
