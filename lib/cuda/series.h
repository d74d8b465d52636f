// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/stages/series.h"
#include "cuda/team.h"

#include <cmath>

namespace gr::sparsefft::cuda {

// exp(pi i half_turns), for up to one to either side.
template <class Real>
__device__ Phasor<Real> half_turned(Real half_turns, bool fast_math)
{
    Phasor<Real> result{};
    if constexpr (std::is_same_v<Real, double>) {
        sincospi(half_turns, &result.im, &result.re);
    } else if (fast_math) {
        __sincosf(static_cast<float>(pi) * half_turns, &result.im, &result.re);
    } else {
        sincospif(half_turns, &result.im, &result.re);
    }
    return result;
}

// exp(2 pi i turns). Float32 cannot hold millions of turns, so whole ones come off first.
// Only that is done in float64, which most cards run at a 64th of the speed.
template <class Real>
__device__ Phasor<Real> turned(double turns, bool fast_math)
{
    return half_turned(2 * static_cast<Real>(turns - std::rint(turns)), fast_math);
}

// The loops over the frames that algorithm/stages/series.h asks of a team. A frame always
// falls to the same thread, so only a series that others read needs a barrier.
template <class Real>
struct SeriesLoops : Block {
    bool fast_math = false;

    template <class Visit>
    __device__ static void for_own_frames(Series<Real> series, Visit visit)
    {
        SPARSEFFT_ROLLED
        for (unsigned frame = threadIdx.x; frame < series.size; frame += blockDim.x) {
            visit(frame);
        }
    }

    static constexpr Channel channels_per_load = 1;

    __device__ static void
    load(const Frames<Real>& frames, std::size_t index, SeriesRun<Real> out)
    {
        for_own_frames(out.first, [&](unsigned frame) {
            out.first.set(frame, frames.at(frame, index));
        });
    }

    __device__ void
    set_tone(double position, const Frames<Real>& frames, Series<Real> out) const
    {
        for_own_frames(out, [&](unsigned frame) {
            out.set(frame,
                    turned<Real>(position * frames.times[frame], fast_math) *
                        frames.gains[frame]);
        });
    }

    __device__ static void add(SeriesRun<Real> run,
                               Phasor<Real> amplitude,
                               const double* gains,
                               Series<Real> tone,
                               Real* powers)
    {
        SPARSEFFT_ROLLED
        for (unsigned step = 0; step < run.count; ++step) {
            const Series<Real> values = run[step];
            const Phasor<Real> weight = amplitude * static_cast<Real>(gains[step]);
            Real energy = 0;
            for_own_frames(values, [&](unsigned frame) {
                const Phasor<Real> value = values[frame] + weight * tone[frame];
                values.set(frame, value);
                energy += value.power();
            });
            store(Block{},
                  powers[step],
                  reduce(energy, Plus{}) / static_cast<Real>(values.size));
        }
    }

    __device__ static void
    mix_down(Series<Real> values, Series<Real> tone, Series<Real> out)
    {
        for_own_frames(out, [&](unsigned frame) {
            out.set(frame, values[frame] * tone[frame].conjugate());
        });
        sync();
    }

    __device__ static Moments<double>
    moments(Series<Real> values, Series<Real> tone, const Real* offsets)
    {
        // Summing in two levels keeps float32 accurate over millions of frames.
        constexpr unsigned run_terms = 64;
        Moments<Real> total{};
        Moments<Real> part{};
        unsigned terms = 0;
        for_own_frames(values, [&](unsigned frame) {
            part = part + Moments<Real>::of(values[frame] * tone[frame].conjugate(),
                                            offsets[frame]);
            if (++terms % run_terms == 0) {
                total = total + part;
                part = {};
            }
        });
        return Moments<double>{} + reduce(part + total, Plus{});
    }

    // By the calling thread alone.
    __device__ static Phasor<double>
    total(Series<Real> values, std::size_t first, std::size_t end)
    {
        Phasor<Real> total{};
        for (std::size_t frame = first; frame < end; ++frame) {
            total = total + values[frame];
        }
        return total.template as<double>();
    }
};

} // namespace gr::sparsefft::cuda
