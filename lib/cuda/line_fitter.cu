// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/stages/coherent_fitter.h"
#include "algorithm/stages/dense_fitter.h"
#include "cuda/line_search.h"

namespace gr::sparsefft::cuda {
namespace {

template <class Real>
struct FittingTeam : SeriesLoops<Real> {
    __device__ FittingTeam(const Work<Real>& its_work, const Chunk<Real>& its_chunk)
        : work(its_work), chunk(its_chunk)
    {
        this->fast_math = work.fast_math;
    }

    __device__ Series<Real> own_series(std::size_t index) const
    {
        const std::size_t frames = work.plan.frame_count;
        return Series<Real>::in(
            chunk.series + (own_series_count * blockIdx.x + index) * 2 * frames, frames);
    }
    __device__ Series<Real> oscillator() const { return own_series(0); }
    __device__ Series<Real> baseband() const { return own_series(1); }
    __device__ Series<Real> spare() const { return own_series(2); }

    __device__ GridPeak transform(Series<Real> values,
                                  const double* times,
                                  double slots_per_frame,
                                  std::size_t size) const
    {
        __shared__ std::array<Phasor<Real>, shared_search_bytes / sizeof(Phasor<Real>)>
            shared_grid;
        Phasor<Real>* grid = size <= work.shared_search_points
                                 ? shared_grid.data()
                                 : chunk.grids + blockIdx.x * work.plan.widest_search();
        const auto points = static_cast<unsigned>(size);
        fill_grid(values, times, slots_per_frame, grid, points);
        transform_grid(grid, points, work.fast_math);
        return strongest_output(grid, points);
    }

    __device__ static const SearchResult*
    searched_ahead(const Spectrum<Real>& /*spectrum*/, Channel /*peak*/)
    {
        return nullptr;
    }

    const Work<Real>& work;
    const Chunk<Real>& chunk;
};

// A chunk's blocks take its groups in turn. Their lines arrive in no fixed order, and no
// later step depends on it.
template <template <class, class> class Fitter, class Real, class Team>
__device__ void
fit_groups(const Team& team, const Work<Real>& work, const Chunk<Real>& chunk)
{
    Progress& progress = *chunk.progress;
    const ChunkMemory<Real>& memory = chunk.memory;
    for (unsigned group = blockIdx.x;
         progress.is_searching && group < progress.group_count;
         group += gridDim.x) {
        const GroupPlace place{ memory.groups[group], memory.groups[0].first };
        const std::size_t spent =
            Fitter<Real, Team>(
                team,
                work.plan,
                work.thresholds,
                memory.frames,
                memory.spectrum,
                place,
                memory.fit_scratch,
                FitBudget::for_group(progress.fits_per_channel, place.range.count()))
                .fit([&](const Line& line) {
                    memory.lines[atomicAdd(&progress.line_count, 1U)] = line;
                });
        lead(team,
             [&] { atomicAdd(&progress.fits_spent, static_cast<unsigned>(spent)); });
    }
}

template <class Real>
SPARSEFFT_KERNEL(fit_coherent, most_team_threads)
{
    const Chunk<Real>& chunk = work.chunks[blockIdx.y];
    fit_groups<CoherentFitter>(FittingTeam<Real>(work, chunk), work, chunk);
}

template <class Real>
SPARSEFFT_KERNEL(fit_dense, most_team_threads)
{
    fit_groups<DenseFitter>(Block{}, work, work.chunks[blockIdx.y]);
}

} // namespace

template <class Real>
void fit_lines(const Work<Real>& work, const Stream& stream)
{
    const auto kernel =
        work.plan.algorithm == Algorithm::dense ? fit_dense<Real> : fit_coherent<Real>;
    launch(
        kernel, dim3(work.fit_blocks, work.chunk_count), work.fit_threads, work, stream);
}

SPARSEFFT_INSTANTIATE_STAGE(fit_lines);

} // namespace gr::sparsefft::cuda
