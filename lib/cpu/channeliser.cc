// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/channeliser.h"

#include "core/vector_code.h"
#include "cpu/mirror.h"

#include <algorithm>

namespace gr::sparsefft::cpu {
namespace {

template <class Real>
void add_scaled(const Real* terms, Real scale, std::size_t count, Real* sums)
{
    vectorised([=] {
#pragma omp simd
        for (std::size_t index = 0; index < count; ++index) {
            sums[index] += scale * terms[index];
        }
    });
}

template <class Real>
void scale(Phasor<Real>* values, Real gain, std::size_t count)
{
    vectorised([=] {
        for (std::size_t index = 0; index < count; ++index) {
            values[index] = values[index] * gain;
        }
    });
}

} // namespace

template <class Real>
Channeliser<Real>::Channeliser(const Plan& plan)
    : d_plan(plan), d_transform(plan), d_run_power(plan.frame_size)
{
}

template <class Real>
void Channeliser<Real>::transform(const Task& task,
                                  const Frames<Real>& frames,
                                  std::size_t frame,
                                  Real* sums)
{
    const auto samples_of = [&](std::size_t index) {
        return static_cast<const std::byte*>(task.samples) +
               task.start_of(d_plan, index) * sample_bytes(d_plan.sample_type);
    };
    // Scattered frames come from memory too slowly for the next one to be in time.
    const std::size_t upcoming =
        frame + (d_plan.algorithm == Algorithm::sublinear ? 2 : 1);
    d_transform.run(samples_of(frame),
                    upcoming < frames.count ? samples_of(upcoming) : nullptr,
                    frames.row(frame),
                    sums);
}

template <class Real>
void Channeliser<Real>::set_lone_power(const Frames<Real>& frames, Real* power)
{
    std::fill_n(power, frames.columns, 0);
    d_transform.add_power(frames.row(0), power);
    mirror(frames, power);
}

template <class Real>
const Real* Channeliser<Real>::sum_run(const Task* task,
                                       const Frames<Real>& frames,
                                       std::size_t run,
                                       Real* sums)
{
    const std::size_t end = d_plan.first_frame_of(run + 1);
    std::fill_n(sums, frames.columns, 0);
    for (std::size_t frame = d_plan.first_frame_of(run); frame < end; ++frame) {
        if (task != nullptr) {
            transform(*task, frames, frame, sums);
        } else {
            d_transform.add_power(frames.row(frame), sums);
        }
    }
    return sums;
}

template <class Real>
template <class SumOf>
void Channeliser<Real>::average_runs(const Frames<Real>& frames,
                                     Real* power,
                                     SumOf sum_of)
{
    std::fill_n(power, frames.columns, 0);
    for (std::size_t run = 0; run < d_plan.runs(); ++run) {
        add_scaled(
            sum_of(run), 1 / static_cast<Real>(frames.count), frames.columns, power);
    }
    mirror(frames, power);
}

template <class Real>
void Channeliser<Real>::run(const Task& task, const Frames<Real>& frames, Real* power)
{
    if (frames.count == 1) {
        transform(task, frames, 0, nullptr);
        set_lone_power(frames, power);
        return;
    }
    average_runs(frames, power, [&](std::size_t run) {
        return sum_run(&task, frames, run, d_run_power.data());
    });
    // It is free until the next chunk.
    std::copy_n(power, frames.channels, d_run_power.data());
}

template <class Real>
void Channeliser<Real>::apply_gains(const Frames<Real>& frames, Real* power)
{
    for (std::size_t frame = 0; frame < frames.count; ++frame) {
        scale(frames.row(frame), frames.gains[frame], frames.columns);
    }
    average_runs(frames, power, [&](std::size_t run) {
        return sum_run(nullptr, frames, run, d_run_power.data());
    });
    std::copy_n(power, frames.channels, d_run_power.data());
}

template <class Real>
void Channeliser<Real>::restore(const Frames<Real>& frames, Real* power)
{
    if (frames.count == 1) {
        set_lone_power(frames, power);
    } else {
        std::copy_n(d_run_power.data(), frames.channels, power);
    }
}

template <class Real>
void Channeliser<Real>::run_piece(const Task& task, SplitChunkOf<Real>& split)
{
    const Frames<Real>& frames = split.memory.frames;
    if (frames.count == 1) {
        transform(task, frames, 0, nullptr);
        return;
    }
    for (std::size_t run = task.first; run < task.end; ++run) {
        sum_run(&task, frames, run, split.run_powers + run * frames.channels);
        split.has_run_power[run] = 1;
    }
}

template <class Real>
void Channeliser<Real>::average(const SplitChunkOf<Real>& split)
{
    const Frames<Real>& frames = split.memory.frames;
    Real* power = split.memory.spectrum.power;
    if (frames.count == 1) {
        set_lone_power(frames, power);
        return;
    }
    // The runs' sums are from before any gains.
    const bool are_stale = split.search.passes > 0 && frames.weights->are_uneven;
    average_runs(frames, power, [&](std::size_t run) {
        return split.has_run_power[run] != 0 && !are_stale
                   ? split.run_powers + run * frames.channels
                   : sum_run(nullptr, frames, run, d_run_power.data());
    });
}

template class Channeliser<float>;
template class Channeliser<double>;

} // namespace gr::sparsefft::cpu
