// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/sampling.h"
#include "cuda/team.h"

#include <cmath>

namespace gr::sparsefft::cuda {
namespace {

template <class Real>
SPARSEFFT_KERNEL(weigh, most_threads)
{
    const auto size = static_cast<double>(work.plan.frame_size);
    for_each_in_tile(work, work.plan.frame_size, [&](unsigned index) {
        work.window[index] = static_cast<Real>(work.plan.window.weight(index, size));
    });
}

// The start of a frame that is not wanted.
constexpr std::uint32_t nowhere = ~std::uint32_t{ 0 };

// One thread reads the host's memory, which is a trip over the bus.
template <class Real>
SPARSEFFT_KERNEL(locate, most_team_threads)
{
    const Plan& plan = work.plan;
    const Chunk<Real>& chunk = work.chunks[blockIdx.y];
    lead(Block{}, [&] { *chunk.source = *chunk.posted_source; });
    const Source& source = *chunk.source;
    for_each(Block{}, plan.frame_count, [&](std::size_t frame) {
        const bool is_wanted = source.first_frame <= frame && frame < source.end_frame;
        chunk.frame_starts[frame] =
            is_wanted ? static_cast<std::uint32_t>(
                            frame_offset(plan, source.pattern, source.gathered, frame))
                      : nowhere;
    });
}

// Gathers the frames as it goes. Those that are not wanted become zeros, since cuFFT runs
// on every row: it promises the same bits only for the same plan.
template <class Real, class Input>
SPARSEFFT_KERNEL(multiply, most_threads)
{
    const Plan& plan = work.plan;
    const Chunk<Real>& chunk = work.chunks[blockIdx.y];
    const auto size = static_cast<unsigned>(plan.frame_size);
    const void* samples = chunk.source->samples;
    for_each_in_tile(work, plan.frame_count * size, [&](unsigned point) {
        const unsigned index = point % size;
        const std::uint32_t start = chunk.frame_starts[point / size];
        if (plan.real_input()) {
            const Input sample =
                start == nowhere ? 0 : static_cast<const Input*>(samples)[start + index];
            chunk.memory.fit_scratch.residual[point] =
                static_cast<Real>(sample) * work.window[index];
        } else {
            const Phasor<Input> sample =
                start == nowhere
                    ? Phasor<Input>{}
                    : static_cast<const Phasor<Input>*>(samples)[start + index];
            reinterpret_cast<Phasor<Real>*>(chunk.memory.fit_scratch.residual)[point] =
                sample.template as<Real>() * work.window[index];
        }
    });
}

// Of value(frame), which may change the frame.
template <class Real, class Value>
__device__ Real mean_power(std::size_t frames, Value value)
{
    // Summing in two levels keeps float32 accurate over millions of frames.
    constexpr std::size_t run_frames = 64;
    double total = 0;
    for (std::size_t first = 0; first < frames; first += run_frames) {
        const std::size_t end = lesser(frames, first + run_frames);
        Real part = 0;
        for (std::size_t frame = first; frame < end; ++frame) {
            part += value(frame).power();
        }
        total += part;
    }
    return static_cast<Real>(total / static_cast<double>(frames));
}

// For a column and its mirror image.
template <class Real>
__device__ void set_power(const Chunk<Real>& chunk, std::size_t column, Real power)
{
    const Frames<Real>& frames = chunk.memory.frames;
    chunk.memory.spectrum.power[column] = chunk.original_power[column] = power;
    if (const std::size_t image = frames.channels - column;
        column > 0 && image >= frames.columns && frames.columns < frames.channels) {
        chunk.memory.spectrum.power[image] = chunk.original_power[image] = power;
    }
}

template <class Real>
SPARSEFFT_KERNEL(average, most_threads)
{
    const Chunk<Real>& chunk = work.chunks[blockIdx.y];
    const Frames<Real> frames = chunk.memory.frames;
    for_each_in_tile(work, frames.columns, [&](unsigned column) {
        set_power(chunk, column, mean_power<Real>(frames.count, [&](std::size_t frame) {
                      return frames.row(frame)[column];
                  }));
    });
}

template <class Real>
SPARSEFFT_KERNEL(measure_level, most_team_threads)
{
    const Chunk<Real>& chunk = work.chunks[blockIdx.y];
    const ChunkMemory<Real>& memory = chunk.memory;
    const Block team;
    set_frame_times(team, work.plan, chunk.source->pattern, memory.frames);
    FloorLevel(
        team, work.plan, memory.frames, memory.spectrum.power, memory.level_scratch)
        .set_gains();
}

template <class Real>
SPARSEFFT_KERNEL(apply_gains, most_threads)
{
    const Chunk<Real>& chunk = work.chunks[blockIdx.y];
    const Frames<Real> frames = chunk.memory.frames;
    for_each_in_tile(
        work, frames.weights->are_uneven ? frames.columns : 0, [&](unsigned column) {
            set_power(
                chunk, column, mean_power<Real>(frames.count, [&](std::size_t frame) {
                    Phasor<Real>& value = frames.row(frame)[column];
                    return value = value * frames.gains[frame];
                }));
        });
}

} // namespace

template <class Real>
void fill_window(const Work<Real>& work, const Stream& stream)
{
    launch_tiles(weigh<Real>, work.plan.frame_size, work, stream);
}

template <class Real>
void locate_frames(const Work<Real>& work, const Stream& stream)
{
    launch_teams(locate<Real>, work, stream);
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
    launch_tiles(average<Real>, work.plan.columns(), work, stream);
}

template <class Real>
void apply_floor_level(const Work<Real>& work, const Stream& stream)
{
    launch_teams(measure_level<Real>, work, stream);
    if (measures_level(work.plan)) {
        launch_tiles(apply_gains<Real>, work.plan.columns(), work, stream);
    }
}

SPARSEFFT_INSTANTIATE_STAGE(fill_window);
SPARSEFFT_INSTANTIATE_STAGE(locate_frames);
SPARSEFFT_INSTANTIATE_STAGE(apply_window);
SPARSEFFT_INSTANTIATE_STAGE(average_powers);
SPARSEFFT_INSTANTIATE_STAGE(apply_floor_level);

} // namespace gr::sparsefft::cuda
