// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/stages/series.h"
#include "core/vector_code.h"
#include "cpu/channel_loader.h"
#include "cpu/lane_sum.h"
#include "cpu/lobe_adder.h"

#include <algorithm>
#include <cstring>

namespace gr::sparsefft::cpu {

// The loops over the frames that algorithm/stages/series.h asks of a team. With 48
// frames, a call costs as much as a loop, so all are inlined into the stages' vector
// code.
template <class Real>
class SeriesLoops
{
public:
    static constexpr Channel channels_per_load = most_loaded_channels;

    SPARSEFFT_INLINE static void
    load(const Frames<Real>& frames, std::size_t index, SeriesRun<Real> out)
    {
        load_channels(frames, index, out.count, out.first.re);
    }

    SPARSEFFT_INLINE static void
    set_tone(double position, const Frames<Real>& frames, Series<Real> out)
    {
        const double* times = frames.times;
        const Real* gains = frames.gains;
        SPARSEFFT_INDEPENDENT
        for (std::size_t frame = 0; frame < out.size; ++frame) {
            out.set(frame, phasor<Real>(position * times[frame]) * gains[frame]);
        }
    }

    SPARSEFFT_INLINE static void add(SeriesRun<Real> run,
                                     Phasor<Real> amplitude,
                                     const double* gains,
                                     Series<Real> tone,
                                     Real* powers)
    {
        add_lobe(run.first.re, run.count, tone.size, amplitude, gains, tone.re, powers);
    }

    SPARSEFFT_INLINE static void
    mix_down(Series<Real> values, Series<Real> tone, Series<Real> out)
    {
        SPARSEFFT_INDEPENDENT
        for (std::size_t frame = 0; frame < out.size; ++frame) {
            out.set(frame, values[frame] * tone[frame].conjugate());
        }
    }

    SPARSEFFT_INLINE static Moments<double>
    moments(Series<Real> values, Series<Real> tone, const Real* offsets)
    {
        Moments<double> total{};
        std::size_t frame = 0;
        while (frame + lanes <= values.size) {
            Packs zeroth{};
            Packs first{};
            Packs second{};
            for (const std::size_t end = block_end(frame, values.size); frame < end;
                 frame += lanes) {
                const Packs value = read(values, frame);
                const Packs phasors = read(tone, frame);
                const Pack time = read(offsets + frame);
                const Packs term{ value.re * phasors.re + value.im * phasors.im,
                                  value.im * phasors.re - value.re * phasors.im };
                zeroth = { zeroth.re + term.re, zeroth.im + term.im };
                first = { first.re + term.re * time, first.im + term.im * time };
                second = { second.re + term.re * (time * time),
                           second.im + term.im * (time * time) };
            }
            total =
                total + Moments<Real>{ sum_of(zeroth), sum_of(first), sum_of(second) };
        }
        for (; frame < values.size; ++frame) {
            total = total + Moments<Real>::of(values[frame] * tone[frame].conjugate(),
                                              offsets[frame]);
        }
        return total;
    }

    SPARSEFFT_INLINE static Phasor<double>
    total(Series<Real> values, std::size_t first, std::size_t end)
    {
        Packs packs{};
        for (; first + lanes <= end; first += lanes) {
            const Packs next = read(values, first);
            packs = { packs.re + next.re, packs.im + next.im };
        }
        Phasor<Real> sum = sum_of(packs);
        for (; first < end; ++first) {
            sum = sum + values[first];
        }
        return sum.template as<double>();
    }

private:
    static constexpr std::size_t lanes = 32 / sizeof(Real);
    using Pack = Vector<Real, lanes>;
    struct Packs {
        Pack re;
        Pack im;
    };

    // Sums go over to float64 block by block, so that a fit to millions of frames still
    // subtracts cleanly.
    SPARSEFFT_INLINE static std::size_t block_end(std::size_t first, std::size_t size)
    {
        constexpr std::size_t block = 512;
        return std::min(first + block, size / lanes * lanes);
    }

    SPARSEFFT_INLINE static Pack read(const Real* numbers)
    {
        Pack pack;
        std::memcpy(&pack, numbers, sizeof pack);
        return pack;
    }
    SPARSEFFT_INLINE static Packs read(Series<Real> series, std::size_t frame)
    {
        return { read(series.re + frame), read(series.im + frame) };
    }

    SPARSEFFT_INLINE static Phasor<Real> sum_of(const Packs& packs)
    {
        return { lane_sum<Real, lanes>(packs.re), lane_sum<Real, lanes>(packs.im) };
    }
};

} // namespace gr::sparsefft::cpu
