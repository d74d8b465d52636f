// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/fit_budget.h"

#include <algorithm>
#include <cmath>

namespace gr::sparsefft {
namespace {

// Work is in complex multiply-adds.

// For each frame of a fit: a lobe put back and taken out again, with its power, and four
// oscillators of seven each.
constexpr double frame_work = 2 * 2 * window::lobe_channels + 4 * 7;
// A dense plan has one frame, but works out two lobes and their divisions for it.
constexpr double dense_fit_work = 8 * frame_work;
// Each line of a comb takes this many fits to converge, and two passes must be possible.
constexpr double fits_per_line = 2 * 16;
// However short the chunk, a hundred lines are fitted, in up to 48 frames.
constexpr double least_fits = 100 * fits_per_line;
constexpr double usual_fit_work = 48 * frame_work;

double fft_work(std::size_t size)
{
    const auto points = static_cast<double>(size);
    return points / 2 * std::log2(points);
}

} // namespace

FitBudget::FitBudget(const Plan& plan)
{
    const double fit_work = plan.algorithm == Algorithm::dense
                                ? dense_fit_work
                                : frame_work * static_cast<double>(plan.frame_count);
    // The stages that go over a dense plan's bins do as much again as its FFT.
    const double dense_work = 2 * fft_work(plan.fft_size);
    const double least_work = least_fits * std::min(fit_work, usual_fit_work);
    d_fits = static_cast<std::size_t>(
        std::max(std::max(dense_work, least_work) / fit_work,
                 fits_per_line * static_cast<double>(plan.sparsity)));
    d_widest_search = static_cast<std::size_t>(fft_work(plan.widest_search()) / fit_work);
}

} // namespace gr::sparsefft
