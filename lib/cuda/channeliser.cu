// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/sampling.h"
#include "cuda/kernel.h"

#include <cmath>

namespace gr::sparsefft::cuda {
namespace {

template <class Real>
SPARSEFFT_KERNEL(weigh, most_threads)
{
    const auto size = static_cast<double>(work.plan.frame_size);
    for_each_in_tile(work, work.plan.frame_size, [&](unsigned index) {
        work.window[index] = static_cast<Real>(window::weight(index, size));
    });
}

template <class Real, class Input>
SPARSEFFT_KERNEL(multiply, most_threads)
{
    const Plan& plan = work.plan;
    const Chunk<Real>& chunk = work.chunks[blockIdx.y];
    const auto size = static_cast<unsigned>(plan.frame_size);
    const void* samples = chunk.upload + 1;
    for_each_in_tile(work, plan.frame_count * size, [&](unsigned point) {
        const unsigned index = point % size;
        // Only pruned frames overlap. The others came up back to back.
        const std::size_t from = plan.algorithm == Algorithm::pruned
                                     ? frame_start(plan, 0, point / size) + index
                                     : point;
        if (plan.real_input()) {
            chunk.memory.residual[point] =
                static_cast<Real>(static_cast<const Input*>(samples)[from]) *
                work.window[index];
        } else {
            const Phasor<Input> sample = static_cast<const Phasor<Input>*>(samples)[from];
            reinterpret_cast<Phasor<Real>*>(chunk.memory.residual)[point] =
                sample.template as<Real>() * work.window[index];
        }
    });
}

template <class Real>
SPARSEFFT_KERNEL(average, most_threads)
{
    // Summing in two levels keeps float32 accurate over millions of frames.
    constexpr std::size_t run_frames = 64;
    const Chunk<Real>& chunk = work.chunks[blockIdx.y];
    const Frames<Real> frames = chunk.memory.frames;
    for_each_in_tile(work, frames.channels, [&](unsigned index) {
        const std::size_t column = frames.column_of(index);
        double total = 0;
        for (std::size_t first = 0; first < frames.count; first += run_frames) {
            const std::size_t end = lesser(frames.count, first + run_frames);
            Real part = 0;
            for (std::size_t frame = first; frame < end; ++frame) {
                part += frames.row(frame)[column].power();
            }
            total += part;
        }
        chunk.memory.spectrum.power[index] = chunk.original_power[index] =
            static_cast<Real>(total / static_cast<double>(frames.count));
    });
}

} // namespace

template <class Real>
void fill_window(const Work<Real>& work, const Stream& stream)
{
    launch_tiles(weigh<Real>, work.plan.frame_size, work, stream);
}

template <class Real>
void apply_window(const Work<Real>& work, const Stream& stream)
{
    const auto kernel =
        is_double(work.plan.sample_type) ? multiply<Real, double> : multiply<Real, float>;
    launch_tiles(kernel, work.plan.frame_count * work.plan.frame_size, work, stream);
}

template <class Real>
void average_powers(const Work<Real>& work, const Stream& stream)
{
    launch_tiles(average<Real>, work.plan.frame_size, work, stream);
}

SPARSEFFT_INSTANTIATE_STAGE(fill_window);
SPARSEFFT_INSTANTIATE_STAGE(apply_window);
SPARSEFFT_INSTANTIATE_STAGE(average_powers);

} // namespace gr::sparsefft::cuda
