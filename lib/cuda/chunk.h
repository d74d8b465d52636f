// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/chunk_memory.h"
#include "algorithm/passes.h"
#include "algorithm/stages/cfar.h"
#include "algorithm/stages/series.h"
#include "algorithm/thresholds.h"

#include <array>
#include <cstddef>
#include <cstdint>

// What the kernels share: one chunk's memory on the GPU, and the settings of a plan.
namespace gr::sparsefft::cuda {

inline constexpr unsigned warp_threads = 32;
// A team's kernels need more registers than a larger block could have.
inline constexpr unsigned most_team_threads = 256;
inline constexpr std::size_t shared_search_bytes = 16384;

// Where a chunk's samples are, in the GPU's memory.
struct Source {
    const void* samples;
    std::uint64_t pattern;
    // The frames that are wanted: all, except in a piece of a split chunk.
    std::uint32_t first_frame;
    std::uint32_t end_frame;
    // As in Order.
    bool gathered;
};

// What comes down: this, and then the strongest lines. Further bands are fetched if any.
struct alignas(Line) Download {
    static constexpr std::size_t usual_bands = 64;

    SPARSEFFT_PORTABLE bool lacks_report() const
    {
        return is_finite != 0 && is_reported == 0;
    }

    std::uint32_t is_finite;
    std::uint32_t is_reported;
    std::uint32_t lines_found;
    // Those in the chunk's memory, where a mirror image or a sweep has no amplitude.
    std::uint32_t lines_fitted;
    std::uint32_t band_count;
    double mean_noise;
    double strongest;
    double noise_scale;
    FloorCurve floor;
    std::array<BandRow, usual_bands> bands;
};

// What one kernel tells the next. A pass runs for a whole batch, and its kernels return
// at once for a chunk that does not need it.
struct Progress {
    FloorCurve measured_floor;
    // Of the channels from each knot to the next.
    FloorCurve strongest_powers;
    FloorCurve noise_sums;
    std::array<double, most_valley_runs> run_powers;
    unsigned group_count;
    unsigned line_count;
    // As in SearchState.
    double fits_per_channel;
    unsigned fits_spent;
    bool is_searching;
};

struct Settings {
    Plan plan;
    Thresholds thresholds;
    unsigned tile_size = 0;
    unsigned frame_threads = 0;
    unsigned team_threads = 0;
    // The blocks that share a chunk's groups, and the threads of each.
    unsigned fit_blocks = 0;
    unsigned fit_threads = 0;
    // The most points that a line search holds in shared memory.
    std::size_t shared_search_points = 0;
    bool fast_math = false;

    // No two groups start in one span of channels, or end in one.
    constexpr std::size_t span_channels() const
    {
        return static_cast<std::size_t>(group_gap(plan)) + 1;
    }
    constexpr std::size_t spans() const
    {
        return (plan.frame_size - 1) / span_channels() + 1;
    }

    // No chunk has more lines to send down.
    constexpr std::size_t reported_lines() const
    {
        return plan.sparsity < most_lines(plan) ? plan.sparsity : most_lines(plan);
    }
};

template <class Real>
struct Chunk {
    // Before the lines are fitted, the fit's `residual` is free to hold the windowed
    // frames.
    ChunkMemory<Real> memory;
    // The host writes this in pinned memory, and the first kernel copies it to `source`.
    // So one graph serves samples at any address, and they need no transfer of their own.
    const Source* posted_source = nullptr;
    Source* source = nullptr;
    // Where each frame starts in the source's samples.
    std::uint32_t* frame_starts = nullptr;
    Download* download = nullptr;
    Progress* progress = nullptr;
    Real* original_power = nullptr;
    // For each span of channels, whether any may be active.
    bool* is_span_active = nullptr;
    // For each fitting block: its series, and a grid for searches beyond shared memory.
    Real* series = nullptr;
    Phasor<Real>* grids = nullptr;

    // A report changes the lines, so it is made once, after the last pass.
    SPARSEFFT_PORTABLE bool awaits_report() const
    {
        return download->lacks_report() && !progress->is_searching;
    }

    // As ChunkMemory::lay_out(). The caller sets `posted_source` and `download`.
    template <class Provide>
    void lay_out(const Settings& settings, Provide provide)
    {
        const Plan& plan = settings.plan;
        memory.frames = {
            nullptr, plan.frame_count, plan.frame_size, plan.columns(), plan.columns()
        };
        memory.lay_out(plan, provide);
        provide(memory.frames.values, plan.frame_count * plan.columns());
        provide(source, 1);
        provide(frame_starts, plan.frame_count);
        provide(progress, 1);
        provide(original_power, plan.frame_size);
        provide(is_span_active, settings.spans());
        if (plan.algorithm != Algorithm::dense) {
            provide(series,
                    settings.fit_blocks * (own_series_count * 2 * plan.frame_count));
            if (plan.widest_search() > settings.shared_search_points) {
                provide(grids, settings.fit_blocks * plan.widest_search());
            }
        }
    }
};

// Every kernel's argument. A block works on chunks[blockIdx.y].
template <class Real>
struct Work : Settings {
    const Chunk<Real>* chunks = nullptr;
    unsigned chunk_count = 0;
    Real* window = nullptr;
    int pass = 1;
};

} // namespace gr::sparsefft::cuda
