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

// Scattered frames lie on pages that the processor has yet to look up. It does several
// at once only if they are asked for together.
constexpr std::size_t frames_per_walk = 48;

void walk_pages(const void* frame, std::size_t bytes)
{
    constexpr std::size_t page_bytes = 4096;
    for (std::size_t offset = 0; frame != nullptr && offset <= bytes;
         offset += page_bytes) {
        __builtin_prefetch(static_cast<const char*>(frame) + offset, 0, 2);
    }
}

} // namespace

template <class Real>
Channeliser<Real>::Channeliser(const Plan& plan)
    : d_plan(plan), d_transform(plan), d_run_power(plan.frame_size)
{
    for (std::size_t run = 0; run < plan.runs(); ++run) {
        d_runs.push_back({ static_cast<Channel>(plan.first_frame_of(run)),
                           static_cast<Channel>(plan.first_frame_of(run + 1)) - 1 });
    }
}

// Null if there is no such task or frame.
template <class Real>
const void* Channeliser<Real>::samples_of(const Task* task, std::size_t frame) const
{
    return task != nullptr && frame < d_plan.frame_count
               ? static_cast<const std::byte*>(task->samples) +
                     task->start_of(d_plan, frame) * sample_bytes(d_plan.sample_type)
               : nullptr;
}

template <class Real>
void Channeliser<Real>::transform(const Task& task,
                                  const Task* next,
                                  const Frames<Real>& frames,
                                  FrameRange range,
                                  Real* sums)
{
    const std::size_t frame_bytes = frames.channels * sample_bytes(d_plan.sample_type);
    const auto first = static_cast<std::size_t>(range.first);
    const void* samples = samples_of(&task, first);
    for (std::size_t frame = first; frame < first + range.count(); ++frame) {
        if (d_plan.algorithm == Algorithm::sublinear && frame % frames_per_walk == 0) {
            for (std::size_t step = 0; step < frames_per_walk; ++step) {
                walk_pages(samples_of(&task, frame + step), frame_bytes);
            }
        }
        const void* upcoming =
            frame + 1 < frames.count ? samples_of(&task, frame + 1) : samples_of(next, 0);
        d_transform.run(samples, upcoming, frames.row(frame), sums, frame == first);
        samples = upcoming;
    }
}

template <class Real>
void Channeliser<Real>::set_lone_power(const Frames<Real>& frames, Real* power)
{
    std::fill_n(power, frames.columns, 0);
    d_transform.add_power(frames.row(0), power);
    mirror(frames, power);
}

template <class Real>
const Real* Channeliser<Real>::sum_run(const Frames<Real>& frames, std::size_t run)
{
    const FrameRange range = d_runs[run];
    Real* const sums = d_run_power.data();
    std::fill_n(sums, frames.columns, 0);
    for (std::size_t step = 0; step < range.count(); ++step) {
        d_transform.add_power(frames.row(static_cast<std::size_t>(range.at(step))), sums);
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
    for (std::size_t run = 0; run < d_runs.size(); ++run) {
        add_scaled(
            sum_of(run), 1 / static_cast<Real>(frames.count), frames.columns, power);
    }
    mirror(frames, power);
}

template <class Real>
void Channeliser<Real>::run(const Task& task,
                            const Task* next,
                            const Frames<Real>& frames,
                            Real* power)
{
    if (frames.count == 1) {
        transform(task, next, frames, { 0, 0 }, power);
        mirror(frames, power);
        return;
    }
    average_runs(frames, power, [&](std::size_t run) {
        transform(task, next, frames, d_runs[run], d_run_power.data());
        return d_run_power.data();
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
    average_runs(frames, power, [&](std::size_t run) { return sum_run(frames, run); });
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
        transform(task, nullptr, frames, { 0, 0 }, nullptr);
        return;
    }
    for (std::size_t run = task.first; run < task.end; ++run) {
        transform(
            task, nullptr, frames, d_runs[run], split.run_powers + run * frames.channels);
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
                   : sum_run(frames, run);
    });
}

template class Channeliser<float>;
template class Channeliser<double>;

} // namespace gr::sparsefft::cpu
