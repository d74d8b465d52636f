// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/chunk_memory.h"
#include "core/buffer.h"

#include <atomic>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <vector>

namespace gr::sparsefft {

// How far the search of a chunk has come.
struct SearchState {
    // How many passes over the groups have been begun.
    int passes = 0;
    // The report is made.
    bool is_over = false;
    double strongest = 0;
    FloorCurve floor{};
    std::size_t group_count = 0;
    std::atomic<std::size_t> line_count{ 0 };
    // Of the FitBudget: for the groups of this pass, and by all passes so far.
    double fits_per_channel = 0;
    std::atomic<std::size_t> fits_spent{ 0 };
};

// Calls visit(array_of, count) for each array that a survey sets and later steps read,
// where array_of(memory) is its pointer in a ChunkMemory.
template <class Visit>
void for_each_surveyed_array(const Plan& plan, Visit visit)
{
    const std::size_t channels = plan.frame_size;
    visit(
        [](auto& memory) -> auto& { return memory.spectrum.power; }, channels);
    visit(
        [](auto& memory) -> auto& { return memory.spectrum.floor; }, channels);
    visit(
        [](auto& memory) -> auto& { return memory.spectrum.background; }, channels);
    visit(
        [](auto& memory) -> auto& { return memory.frames.times; }, plan.frame_count);
    visit(
        [](auto& memory) -> auto& { return memory.frames.offsets; }, plan.frame_count);
    visit(
        [](auto& memory) -> auto& { return memory.frames.gains; }, plan.frame_count);
    visit(
        [](auto& memory) -> auto& { return memory.frames.weights; }, 1);
    if (plan.seeks_bursts) {
        visit(
            [](auto& memory) -> auto& { return memory.bursts.narrow; }, channels);
        visit(
            [](auto& memory) -> auto& { return memory.bursts.wide; }, channels);
    }
}

// Owns the arrays of a ChunkMemory in the host's memory: pass it to lay_out().
class HostArrays
{
public:
    template <class Item>
    void operator()(Item*& array, std::size_t count)
    {
        array =
            reinterpret_cast<Item*>(d_buffers.emplace_back(count * sizeof(Item)).data());
    }

private:
    std::vector<Buffer<std::byte>> d_buffers;
};

// Frames in the host's memory, still without their values. A row is an odd number of
// cache lines, so that one channel's values spread over a cache's sets.
template <class Real>
Frames<Real> host_frames(const Plan& plan)
{
    constexpr std::size_t line = cache_line_bytes / sizeof(Phasor<Real>);
    const std::size_t stride = (divided_up(plan.columns(), line) | 1U) * line;
    return { nullptr, plan.frame_count, plan.frame_size, plan.columns(), stride };
}

// All that passes between the steps of a split chunk, so that any device can take any
// step. CPU cores work on it in place, and a GPU copies what it needs. The pieces of one
// step write to different parts of it.
class SplitChunk
{
public:
    explicit SplitChunk(const Plan& plan) : has_run_power(plan.runs()) {}
    virtual ~SplitChunk() = default;

    void begin()
    {
        search.passes = 0;
        search.is_over = false;
        has_run_power.assign(has_run_power.size(), 0);
    }

    SearchState search;
    // A core leaves the summed powers of each run that it transforms. A GPU does not.
    std::vector<char> has_run_power;
};

template <class Real>
class SplitChunkOf : public SplitChunk
{
public:
    explicit SplitChunkOf(const Plan& plan) : SplitChunk(plan)
    {
        memory.frames = host_frames<Real>(plan);
        d_arrays(memory.frames.values, plan.frame_count * memory.frames.stride);
        for_each_surveyed_array(plan, [&](auto array_of, std::size_t count) {
            d_arrays(array_of(memory), count);
        });
        d_arrays(memory.groups, most_groups(plan));
        d_arrays(memory.lines, most_lines(plan));
        d_arrays(run_powers, plan.runs() * plan.frame_size);
    }

    // The frames, the surveyed arrays, the groups and the lines. The rest is null.
    ChunkMemory<Real> memory;
    // A row for each run.
    Real* run_powers = nullptr;

private:
    HostArrays d_arrays;
};

inline std::shared_ptr<SplitChunk> make_split_chunk(const Plan& plan)
{
    if (plan.double_precision) {
        return std::make_shared<SplitChunkOf<double>>(plan);
    }
    return std::make_shared<SplitChunkOf<float>>(plan);
}

} // namespace gr::sparsefft
