// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/lobe_adder.h"

#include "core/vector_code.h"
#include "cpu/lane_sum.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace gr::sparsefft::cpu {
namespace {

// With the count a constant, all the channels' energies stay in registers.
template <class Real, std::size_t Count>
struct Channels {
    Real* values;
    std::size_t frames;
    Phasor<Real> amplitude;
    const Real* tone;
    std::array<Real, Count> gains;

    // To as many frames as `Parts` has lanes.
    template <class Parts>
    SPARSEFFT_INLINE void add(std::size_t frame, std::array<Parts, Count>& energies) const
    {
        const auto read = [](const Real* numbers) {
            Parts parts;
            std::memcpy(&parts, numbers, sizeof parts);
            return parts;
        };
        const Parts re = read(tone + frame);
        const Parts im = read(tone + frames + frame);
        const std::array<Parts, 2> line{ re * amplitude.re - im * amplitude.im,
                                         re * amplitude.im + im * amplitude.re };
        Real* numbers = values + frame;
#pragma GCC unroll 18
        for (std::size_t part = 0; part < 2 * Count; ++part, numbers += frames) {
            const Parts sum = read(numbers) + gains[part / 2] * line[part % 2];
            std::memcpy(numbers, &sum, sizeof sum);
            energies[part / 2] += sum * sum;
        }
    }
};

template <std::size_t Count, class Real>
void add_to_channels(Real* values,
                     std::size_t frames,
                     Phasor<Real> amplitude,
                     const double* gains,
                     const Real* tone,
                     Real* powers)
{
    vectorised([=](auto width) {
        constexpr std::size_t lanes = width() * sizeof(float) / sizeof(Real);
        Channels<Real, Count> channels{ values, frames, amplitude, tone, {} };
        std::copy_n(gains, Count, channels.gains.begin());

        // Float32 stays accurate over millions of frames if it is summed in two levels.
        constexpr std::size_t block = 2048;
        const std::size_t in_vectors = frames / lanes * lanes;
        std::array<Real, Count> totals{};
        for (std::size_t frame = in_vectors; frame < frames; ++frame) {
            channels.add(frame, totals);
        }
        for (std::size_t frame = 0; frame < in_vectors;) {
            std::array<Vector<Real, lanes>, Count> energies{};
            for (const std::size_t end = std::min(frame + block, in_vectors); frame < end;
                 frame += lanes) {
                channels.add(frame, energies);
            }
            SPARSEFFT_UNROLLED
            for (std::size_t step = 0; step < Count; ++step) {
                totals[step] += lane_sum<Real, lanes>(energies[step]);
            }
        }
        const Real per_frame = 1 / static_cast<Real>(frames);
        SPARSEFFT_UNROLLED
        for (std::size_t step = 0; step < Count; ++step) {
            powers[step] = totals[step] * per_frame;
        }
    });
}

} // namespace

template <class Real>
void add_lobe(Real* values,
              std::size_t count,
              std::size_t frames,
              Phasor<Real> amplitude,
              const double* gains,
              const Real* tone,
              Real* powers)
{
    switch (count) {
    case 5:
        return add_to_channels<5>(values, frames, amplitude, gains, tone, powers);
    case 7:
        return add_to_channels<7>(values, frames, amplitude, gains, tone, powers);
    case 9:
        return add_to_channels<9>(values, frames, amplitude, gains, tone, powers);
    default:
        for (std::size_t step = 0; step < count; ++step, values += 2 * frames) {
            add_to_channels<1>(
                values, frames, amplitude, gains + step, tone, powers + step);
        }
    }
}

template void add_lobe(
    float*, std::size_t, std::size_t, Phasor<float>, const double*, const float*, float*);
template void add_lobe(double*,
                       std::size_t,
                       std::size_t,
                       Phasor<double>,
                       const double*,
                       const double*,
                       double*);

} // namespace gr::sparsefft::cpu
