// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/band_finder.h"

#include "algorithm/stages/band_finder.h"
#include "core/vector_code.h"

#include <algorithm>
#include <array>

namespace gr::sparsefft::cpu {
namespace {

// Channels that are scored together, and stay in the first-level cache meanwhile.
constexpr std::size_t block = 1024;

template <class Real>
void score_channels(const Spectrum<Real>& spectrum,
                    std::size_t first,
                    std::size_t count,
                    ChannelScorer<Real> scorer,
                    Real* scores)
{
    vectorised([=, &spectrum] {
        const Real* power = spectrum.power + first;
        const Real* background = spectrum.background + first;
        SPARSEFFT_INDEPENDENT
        for (std::size_t index = 0; index < count; ++index) {
            scores[index] = scorer(power[index], background[index]);
        }
    });
}

template <class Real>
void add_fours(const Real* values, std::size_t count, Real* sums)
{
    vectorised([=] {
        SPARSEFFT_INDEPENDENT
        for (std::size_t index = 0; index < count; ++index) {
            const Real* four = values + 4 * index;
            sums[index] = (four[0] + four[1]) + (four[2] + four[3]);
        }
    });
}

template <class Real>
void score_cells(const Plan& plan,
                 const Thresholds& thresholds,
                 const Spectrum<Real>& spectrum,
                 const Real* bursts,
                 Real* cell_scores)
{
    const ChannelScorer<Real> scorer(thresholds);
    const std::size_t size = plan.frame_size;
    if (cell_channels(plan) == 1) {
        score_channels(spectrum, 0, size, scorer, cell_scores);
        for (std::size_t index = 0; plan.seeks_bursts && index < size; ++index) {
            cell_scores[index] = bursts[index] > 0 ? scorer.bonus : cell_scores[index];
        }
        return;
    }
    static_assert(dense_cell_bins == 4);
    std::array<Real, block> scores;
    for (std::size_t first = 0; first < size; first += block) {
        const std::size_t count = std::min(block, size - first);
        score_channels(spectrum, first, count, scorer, scores.data());
        add_fours(scores.data(), count / 4, cell_scores + first / 4);
    }
}

// False if the CUSUM of the scores never reaches `height`, from wherever it starts. That
// clears most chunks, at a quarter of the cost of following the sum from cell to cell.
// Each lane follows one stretch of the cells, and the stretches are then chained.
template <class Real>
bool may_raise_alarm(const Real* scores, std::size_t cells, Real height)
{
    return vectorised([=] {
        constexpr std::size_t lanes = 8;
        const std::size_t stretch = cells / lanes;
        std::array<Real, lanes> sums{};
        std::array<Real, lanes> tops{};
        std::array<Real, lanes> totals{};
        for (std::size_t step = 0; step < stretch; ++step) {
#pragma omp simd
            for (std::size_t lane = 0; lane < lanes; ++lane) {
                const Real score = scores[lane * stretch + step];
                sums[lane] = greater(sums[lane] + score, Real{ 0 });
                tops[lane] = greater(tops[lane], sums[lane]);
                totals[lane] += score;
            }
        }
        // Twice round, for a rise across the seam.
        Real carried = 0;
        for (std::size_t lane = 0; lane < 2 * lanes; ++lane) {
            if (carried + tops[lane % lanes] >= height) {
                return true;
            }
            carried = greater(carried + totals[lane % lanes], sums[lane % lanes]);
        }
        return cells % lanes != 0;
    });
}

template <class Real>
double sum_noise(const Spectrum<Real> spectrum, Real lowest_floor)
{
    return vectorised([=] {
        double total = 0;
        for (std::size_t first = 0; first < spectrum.size; first += block) {
            const std::size_t end = std::min(spectrum.size, first + block);
            Real part = 0;
#pragma omp simd reduction(+ : part)
            for (std::size_t index = first; index < end; ++index) {
                part += noise_of(spectrum, index, lowest_floor);
            }
            total += part;
        }
        return total;
    });
}

} // namespace

template <class Real>
List<BandRow> find_bands(const Plan& plan,
                         const Thresholds& thresholds,
                         const FloorCurve& floor,
                         const Frames<Real>& frames,
                         const Spectrum<Real>& spectrum,
                         List<Line> lines,
                         BurstPowers<Real> bursts,
                         Real* cell_scores,
                         const BandScratch<Real>& scratch,
                         BandRow* rows)
{
    score_cells(plan, thresholds, spectrum, bursts.narrow, cell_scores);
    const bool may_have_narrow =
        may_raise_alarm(cell_scores,
                        plan.frame_size / cell_channels(plan),
                        static_cast<Real>(thresholds.band_score));
    return take_bands(Solo{},
                      plan,
                      thresholds,
                      floor,
                      frames,
                      spectrum,
                      lines,
                      bursts,
                      may_have_narrow ? cell_scores : nullptr,
                      scratch,
                      rows);
}

template <class Real>
double mean_noise(const Spectrum<Real>& spectrum, const FloorCurve& floor)
{
    return sum_noise(spectrum, static_cast<Real>(extreme_of(Solo{}, floor, Least{}))) /
           static_cast<double>(spectrum.size);
}

template List<BandRow> find_bands(const Plan&,
                                  const Thresholds&,
                                  const FloorCurve&,
                                  const Frames<float>&,
                                  const Spectrum<float>&,
                                  List<Line>,
                                  BurstPowers<float>,
                                  float*,
                                  const BandScratch<float>&,
                                  BandRow*);
template List<BandRow> find_bands(const Plan&,
                                  const Thresholds&,
                                  const FloorCurve&,
                                  const Frames<double>&,
                                  const Spectrum<double>&,
                                  List<Line>,
                                  BurstPowers<double>,
                                  double*,
                                  const BandScratch<double>&,
                                  BandRow*);
template double mean_noise(const Spectrum<float>&, const FloorCurve&);
template double mean_noise(const Spectrum<double>&, const FloorCurve&);

} // namespace gr::sparsefft::cpu
