// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/stages/cfar.h"
#include "algorithm/stages/floor_median.h"
#include "algorithm/stages/valleys.h"
#include "cuda/team.h"

namespace gr::sparsefft::cuda {
namespace {

// Returns whether the chunk's powers are finite.
template <class Real>
__device__ bool begin_chunk(const Chunk<Real>& chunk)
{
    const auto strongest = static_cast<Real>(
        extreme_of(Block{}, chunk.progress->strongest_powers, Greatest{}));
    lead(Block{}, [&] {
        chunk.download->strongest = strongest;
        chunk.download->is_finite = is_workable(strongest) ? 1 : 0;
        chunk.download->is_reported = 0;
        chunk.progress->fits_spent = 0;
    });
    return is_workable(strongest);
}

// Returns whether it is the first, or has fallen anywhere since the last pass.
template <class Real>
__device__ bool adopt_floor(const Work<Real>& work, const Chunk<Real>& chunk)
{
    FloorCurve& measured = chunk.progress->measured_floor;
    FloorCurve& floor = chunk.download->floor;
    lower_to_valleys(Block{},
                     measured,
                     work.thresholds,
                     chunk.progress->run_powers.data(),
                     *chunk.memory.band_scratch.curves);
    const unsigned fallen = sum(Block{}, floor_knots, [&](std::size_t knot) {
        return work.pass == 1 || has_fallen(floor[knot], measured[knot]) ? 1U : 0U;
    });
    for_each(
        Block{}, floor_knots, [&](std::size_t knot) { floor[knot] = measured[knot]; });
    return fallen > 0;
}

template <class Real>
SPARSEFFT_KERNEL(decide, most_team_threads)
{
    const Chunk<Real>& chunk = work.chunks[blockIdx.y];
    if (work.pass > 1 && !chunk.progress->is_searching) {
        return;
    }
    const auto adopt = [&] { return adopt_floor(work, chunk); };
    const auto lower = [&] {
        return move_to_floor(Block{},
                             work.plan,
                             work.thresholds,
                             chunk.download->floor,
                             chunk.memory.spectrum);
    };
    const bool is_searching = work.pass == 1
                                  ? begin_chunk(chunk) && adopt()
                                  : needs_another_pass(work.plan,
                                                       work.thresholds.budget,
                                                       work.pass,
                                                       chunk.progress->line_count,
                                                       chunk.progress->fits_spent,
                                                       adopt,
                                                       lower);
    store(Block{}, chunk.progress->is_searching, is_searching);
    for_each(Block{}, is_searching ? work.spans() : 0, [&](std::size_t span) {
        chunk.is_span_active[span] = false;
    });
}

// Puts the last pass's lines back, and sets the background, all but its leakage.
template <class Real>
SPARSEFFT_KERNEL(spread, most_threads)
{
    const Chunk<Real>& chunk = work.chunks[blockIdx.y];
    if (!chunk.progress->is_searching) {
        return;
    }
    const Spectrum<Real> spectrum = chunk.memory.spectrum;
    const auto rounding = static_cast<Real>(
        rounding_level<Real>(work.thresholds, chunk.download->strongest));
    for_each_in_tile(work, spectrum.size, [&](unsigned index) {
        const auto level = static_cast<Real>(
            level_after(chunk.download->floor, knot_before(index, spectrum.size)));
        spectrum.power[index] = chunk.original_power[index];
        spectrum.floor[index] = level;
        spectrum.background[index] = level + rounding;
        // Threads that race here all write the same.
        if (spectrum.is_above(work.thresholds.active, index)) {
            chunk.is_span_active[index / work.span_channels()] = true;
        }
    });
}

// The active channel in a span that has a gap to one side, or -1.
template <class Real>
__device__ Channel
edge_in(const Work<Real>& work, const Chunk<Real>& chunk, std::size_t span, Channel side)
{
    const Spectrum<Real> spectrum = chunk.memory.spectrum;
    const auto is_active = [&](Channel channel) {
        return channel >= 0 && channel < static_cast<Channel>(spectrum.size) &&
               spectrum.is_above(work.thresholds.active, channel);
    };
    // Only the outermost can have the gap.
    const Channel gap = group_gap(work.plan);
    Channel edge =
        static_cast<Channel>(span * work.span_channels()) + (side < 0 ? 0 : gap);
    Channel left = chunk.is_span_active[span] ? gap + 1 : 0;
    for (; left > 0 && !is_active(edge); --left) {
        edge -= side;
    }
    bool has_gap = left > 0;
    for (Channel step = 1; has_gap && step <= gap; ++step) {
        has_gap = !is_active(edge + side * step);
    }
    return has_gap ? edge : -1;
}

// The nth channel with a gap before it starts the group that the nth with a gap after it
// ends.
template <class Real>
SPARSEFFT_KERNEL(find_groups, most_team_threads)
{
    const Block team;
    const Chunk<Real>& chunk = work.chunks[blockIdx.y];
    Progress& progress = *chunk.progress;
    if (!progress.is_searching) {
        return;
    }
    const double lowest =
        extreme_of(team, chunk.download->floor, Least{}) +
        rounding_level<Real>(work.thresholds, chunk.download->strongest);
    add_leakage(team,
                work.plan.window,
                chunk.memory.spectrum,
                lowest,
                chunk.download->strongest,
                chunk.memory.leaking_peaks);

    List<ChannelRange> groups{ chunk.memory.groups, 0 };
    SPARSEFFT_ROLLED
    for (Channel side = -1; side <= 1; side += 2) {
        groups.size = select(
            team,
            work.spans(),
            [&](std::size_t span) { return edge_in(work, chunk, span, side) >= 0; },
            [&](std::size_t nth, std::size_t span) {
                (side < 0 ? groups[nth].first : groups[nth].last) =
                    edge_in(work, chunk, span, side);
            });
    }
    lead(team, [&] {
        close_circle(work.plan, groups);
        progress.group_count = static_cast<unsigned>(groups.size);
        progress.line_count = 0;
    });
    groups.size = progress.group_count;
    store(team,
          progress.fits_per_channel,
          work.thresholds.budget.fits_per_channel(progress.fits_spent,
                                                  channels_in(team, groups)));
}

} // namespace

template <class Real>
void decide_on_pass(const Work<Real>& work, const Stream& stream)
{
    launch_teams(decide<Real>, work, stream);
}

template <class Real>
void find_active_groups(const Work<Real>& work, const Stream& stream)
{
    launch_tiles(spread<Real>, work.plan.frame_size, work, stream);
    launch_teams(find_groups<Real>, work, stream);
}

SPARSEFFT_INSTANTIATE_STAGE(decide_on_pass);
SPARSEFFT_INSTANTIATE_STAGE(find_active_groups);

} // namespace gr::sparsefft::cuda
