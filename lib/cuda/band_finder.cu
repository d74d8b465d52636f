// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/stages/band_finder.h"
#include "cuda/team.h"

namespace gr::sparsefft::cuda {
namespace {

template <class Real>
SPARSEFFT_KERNEL(score_cells, most_threads)
{
    const Chunk<Real>& chunk = work.chunks[blockIdx.y];
    if (chunk.download->is_finite == 0) {
        return;
    }
    const ChunkMemory<Real>& memory = chunk.memory;
    const ChannelScorer<Real> scorer(work.thresholds);
    const std::size_t channels = cell_channels(work.plan);
    for_each_in_tile(work, work.plan.frame_size / channels, [&](unsigned cell) {
        Real score = 0;
        for (std::size_t index = cell * channels; index < (cell + 1) * channels;
             ++index) {
            score +=
                scorer(memory.spectrum.power[index], memory.spectrum.background[index]);
        }
        const bool has_burst = work.plan.seeks_bursts && memory.narrow_bursts[cell] > 0;
        memory.cell_scores[cell] = has_burst ? scorer.bonus : score;
    });
}

template <class Real>
SPARSEFFT_KERNEL(find, most_team_threads)
{
    const Block team;
    const Chunk<Real>& chunk = work.chunks[blockIdx.y];
    Download& download = *chunk.download;
    if (download.is_finite == 0) {
        return;
    }
    const List<Band> bands =
        take_bands(team, work.plan, work.thresholds, download.floor, chunk.memory);
    for_each(team, lesser(bands.size, Download::usual_bands), [&](std::size_t index) {
        download.bands[index] = bands[index];
    });

    const Spectrum<Real> spectrum = chunk.memory.spectrum;
    const auto lowest = static_cast<Real>(extreme_of(team, download.floor, Least{}));
    const double noise = sum(team, spectrum.size, [&](std::size_t index) -> double {
        return noise_of(spectrum, index, lowest);
    });
    lead(team, [&] {
        download.band_count = static_cast<std::uint32_t>(bands.size);
        download.mean_noise = noise / static_cast<double>(spectrum.size);
    });
}

} // namespace

template <class Real>
void find_bands(const Work<Real>& work, const Stream& stream)
{
    launch_tiles(
        score_cells<Real>, work.plan.frame_size / cell_channels(work.plan), work, stream);
    launch_teams(find<Real>, work, stream);
}

SPARSEFFT_INSTANTIATE_STAGE(find_bands);

} // namespace gr::sparsefft::cuda
