// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/stages/detection.h"
#include "algorithm/stages/floor_median.h"
#include "algorithm/stages/series.h"
#include "algorithm/stages/valleys.h"
#include "cuda/team.h"

#include <limits>

namespace gr::sparsefft::cuda {
namespace {

// Returns whether the chunk's powers are finite.
template <class Real>
__device__ bool begin_chunk(const Work<Real>& work, const Chunk<Real>& chunk)
{
    const Spectrum<Real> spectrum = chunk.memory.spectrum;
    const Real strongest =
        fold(Block{}, spectrum.size, Real{ 0 }, Greatest{}, [&](std::size_t index) {
            const Real power = spectrum.power[index];
            return is_workable(power) ? power : std::numeric_limits<Real>::max();
        });
    lead(Block{}, [&] {
        chunk.progress->strongest = strongest;
        chunk.download->is_finite = is_workable(strongest) ? 1 : 0;
    });
    if (work.plan.algorithm != Algorithm::dense) {
        set_frame_times(Block{}, work.plan, chunk.upload->pattern, chunk.memory);
    }
    return is_workable(strongest);
}

// Returns whether the floor has fallen anywhere since the last pass.
template <class Real>
__device__ bool adopt_floor(const Work<Real>& work, const Chunk<Real>& chunk)
{
    FloorCurve& measured = chunk.progress->measured_floor;
    FloorCurve& floor = chunk.download->floor;
    lower_to_valleys(Block{},
                     measured,
                     work.thresholds,
                     chunk.progress->run_powers.data(),
                     *chunk.memory.curves);
    const unsigned fallen = sum(Block{}, floor_knots, [&](std::size_t knot) {
        return work.pass > 1 && has_fallen(floor[knot], measured[knot]) ? 1U : 0U;
    });
    for_each(
        Block{}, floor_knots, [&](std::size_t knot) { floor[knot] = measured[knot]; });
    return fallen > 0;
}

// Ends the last pass, and returns whether there is to be another. If so, the lines are
// back in the spectrum.
template <class Real>
__device__ bool begin_later_pass(const Work<Real>& work, const Chunk<Real>& chunk)
{
    const Frames<Real> frames = chunk.memory.frames;
    Real* power = chunk.memory.spectrum.power;
    for_each(Block{}, frames.channels - frames.columns, [&](std::size_t step) {
        power[frames.columns + step] = power[frames.column_of(frames.columns + step)];
    });
    if (!lines_raise_floor(work.plan, chunk.progress->line_count) ||
        !adopt_floor(work, chunk) || work.pass > most_passes) {
        return false;
    }
    for_each(Block{}, frames.channels, [&](std::size_t index) {
        power[index] = chunk.original_power[index];
    });
    return true;
}

template <class Real>
__device__ void set_background(const Work<Real>& work, const Chunk<Real>& chunk)
{
    const Spectrum<Real> spectrum = chunk.memory.spectrum;
    const FloorCurve& floor = chunk.download->floor;
    const double strongest = chunk.progress->strongest;
    const double rounding = rounding_level<Real>(work.thresholds, strongest);
    for_each(Block{}, spectrum.size, [&](std::size_t index) {
        const auto level =
            static_cast<Real>(level_after(floor, knot_before(index, spectrum.size)));
        spectrum.floor[index] = level;
        spectrum.background[index] = level + static_cast<Real>(rounding);
    });
    add_leakage(
        Block{}, chunk.memory, extreme_of(Block{}, floor, Least{}) + rounding, strongest);
}

// The nth active channel with a gap before it starts the group that the nth with a gap
// after it ends.
template <class Real>
__device__ void find_groups(const Work<Real>& work, const Chunk<Real>& chunk)
{
    const Spectrum<Real> spectrum = chunk.memory.spectrum;
    const auto is_active = [&](Channel channel) {
        return channel >= 0 && channel < static_cast<Channel>(spectrum.size) &&
               spectrum.is_above(work.thresholds.active, channel);
    };
    List<ChannelRange> groups{ chunk.memory.groups, 0 };
    for (Channel side = -1; side <= 1; side += 2) {
        groups.size = select(
            Block{},
            spectrum.size,
            [&](std::size_t index) {
                bool is_edge = is_active(static_cast<Channel>(index));
                for (Channel step = 1; is_edge && step <= group_gap(work.plan); ++step) {
                    is_edge = !is_active(static_cast<Channel>(index) + side * step);
                }
                return is_edge;
            },
            [&](std::size_t nth, std::size_t index) {
                (side < 0 ? groups[nth].first : groups[nth].last) =
                    static_cast<Channel>(index);
            });
    }
    lead(Block{}, [&] {
        close_circle(work.plan, groups);
        chunk.progress->group_count = static_cast<unsigned>(groups.size);
        chunk.progress->line_count = 0;
    });
}

template <class Real>
SPARSEFFT_KERNEL(begin_pass, most_team_threads)
{
    const Chunk<Real>& chunk = work.chunks[blockIdx.y];
    if (work.pass > 1 && !chunk.progress->is_searching) {
        return;
    }
    const bool is_searching =
        work.pass == 1 ? begin_chunk(work, chunk) : begin_later_pass(work, chunk);
    store(Block{}, chunk.progress->is_searching, is_searching);
    if (is_searching) {
        if (work.pass == 1) {
            adopt_floor(work, chunk);
        }
        set_background(work, chunk);
        find_groups(work, chunk);
    }
}

} // namespace

template <class Real>
void detect(const Work<Real>& work, const Stream& stream)
{
    launch_teams(begin_pass<Real>, work, stream);
}

SPARSEFFT_INSTANTIATE_STAGE(detect);

} // namespace gr::sparsefft::cuda
