// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/stages/floor_median.h"
#include "algorithm/stages/valleys.h"
#include "cuda/team.h"

#include <limits>

namespace gr::sparsefft::cuda {
namespace {

// The lines of real input have been taken out of the positive frequencies alone.
template <class Real>
__device__ Real power_at(const ChunkMemory<Real>& memory, std::size_t index)
{
    return memory.spectrum.power[memory.frames.column_of(index)];
}

// Finds the median's bucket bit by bit, from how many values lie under each trial.
template <class Real>
__device__ double median_level(const Thresholds& thresholds,
                               const ChunkMemory<Real>& memory,
                               std::size_t knot)
{
    __shared__ std::array<std::uint16_t, most_median_values> buckets;
    const Block team;
    const std::size_t values = memory.spectrum.size / thresholds.floor_stride;
    const std::size_t reach = thresholds.floor_reach;
    const std::size_t first = knot_start(knot, values) + values - reach;
    for_each(team, 2 * reach + 1, [&](std::size_t index) {
        buckets[index] = Buckets<Real>::of(
            power_at(memory, (first + index) % values * thresholds.floor_stride));
    });

    const auto count_under = [&](std::size_t bucket) {
        return sum(team, 2 * reach + 1, [&](std::size_t index) {
            return buckets[index] < bucket ? 1U : 0U;
        });
    };
    std::size_t median = 0;
    std::size_t below = 0;
    for (std::size_t bit = Buckets<Real>::count / 2; bit > 0; bit /= 2) {
        if (const std::size_t count = count_under(median + bit); count <= reach) {
            median += bit;
            below = count;
        }
    }
    return Buckets<Real>::floor_level(thresholds,
                                      static_cast<int>(median),
                                      static_cast<int>(below),
                                      static_cast<int>(count_under(median + 1) - below));
}

// NaN counts as too strong to work with.
template <class Real>
__device__ double strongest_after(const Spectrum<Real>& spectrum, std::size_t knot)
{
    const std::size_t first = knot_start(knot, spectrum.size);
    return fold(Block{},
                knot_start(knot + 1, spectrum.size) - first,
                Real{ 0 },
                Greatest{},
                [&](std::size_t index) {
                    const Real power = spectrum.power[first + index];
                    return is_workable(power) ? power : std::numeric_limits<Real>::max();
                });
}

// A block for each knot, which also takes its share of the runs.
template <class Real>
SPARSEFFT_KERNEL(measure, most_team_threads)
{
    const Block team;
    const Chunk<Real>& chunk = work.chunks[blockIdx.y];
    Progress& progress = *chunk.progress;
    if (work.pass > 1 &&
        !(progress.is_searching && lines_raise_floor(work.plan, progress.line_count))) {
        return;
    }
    store(team,
          progress.measured_floor[blockIdx.x],
          median_level(work.thresholds, chunk.memory, blockIdx.x));

    if (work.pass == 1) {
        store(team,
              progress.strongest_powers[blockIdx.x],
              strongest_after(chunk.memory.spectrum, blockIdx.x));
    }

    const std::size_t runs = work.thresholds.valley_runs;
    for (std::size_t run = blockIdx.x; run < runs; run += gridDim.x) {
        const std::size_t first = run_start(run, runs, work.plan.frame_size);
        const std::size_t count = run_start(run + 1, runs, work.plan.frame_size) - first;
        const Real total = sum(team, count, [&](std::size_t index) {
            return power_at(chunk.memory, first + index);
        });
        store<Block, double>(
            team, progress.run_powers[run], total / static_cast<Real>(count));
    }
}

} // namespace

template <class Real>
void measure_floor(const Work<Real>& work, const Stream& stream)
{
    launch_knots(measure<Real>, work, stream);
}

SPARSEFFT_INSTANTIATE_STAGE(measure_floor);

} // namespace gr::sparsefft::cuda
