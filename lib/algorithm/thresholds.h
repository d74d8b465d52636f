// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/fit_budget.h"
#include "algorithm/lobe_least_squares.h"
#include "algorithm/plan.h"

#include <cstddef>

namespace gr::sparsefft {

// A band stands at least this far above the floor, 1.8 dB, however many frames confirm
// it: receivers' passbands ripple by a little less.
inline constexpr double band_contrast = 1.5;

// The same for a band so wide that it has become the local floor: 6 dB. In real captures,
// receivers' noise stood under 2 dB above the floor's morphological opening.
inline constexpr double wide_contrast = 4;

// No plan has more runs, or more values in the running median's window.
inline constexpr std::size_t most_valley_runs = 512;
inline constexpr std::size_t most_median_values = 2048;

// What counts as a signal under one plan. Levels are multiples of the noise floor, set
// for about one false alarm in 1,000 chunks.
struct Thresholds {
    // The running median takes every `floor_stride`th channel, `floor_reach` of them to
    // each side.
    std::size_t floor_stride = 1;
    std::size_t floor_reach = 0;
    // From that median to the mean.
    double floor_scale = 1;
    // Its standard error, as a share of it.
    double floor_error = 0;
    // How many runs the spectrum is cut into to find its valleys, and the factor from the
    // quietest of several to the mean.
    std::size_t valley_runs = 0;
    double valley_scale = 1;

    // The CFAR threshold for a channel's power, averaged over the frames.
    double active = 0;
    // For a channel's power in one frame.
    double burst = 0;
    // The CUSUM threshold: for the sum, over neighbouring channels, of their power less
    // `band_contrast`.
    double band_score = 0;
    // The share of a channel's energy that a line must leave less than.
    double coherent_residual = 0;
    // Rounding errors stay under this share of the strongest channel's power.
    double rounding = 0;
    // Noise in a channel seldom stands this far above its neighbours.
    double standing_out = 0;

    FitBudget budget;
    // For the lines of a dense plan. One that stands on plain floor may skip the
    // prominence gate, which gains 2 dB. More narrow bands then pass for lines, so it is
    // only for those who have traded dynamic range for sensitivity.
    bool trusts_floor = false;
    LobeLeastSquares least_squares;
};

Thresholds thresholds_for(const Plan& plan);

// The weakest line that 99 chunks in 100 show, as its power over the total noise power.
double line_sensitivity_db(const Plan& plan);
// The same for one frame that must pass the prominence gate too: a burst that is one
// `min_burst` long, or a dense plan's line among other signals.
double prominent_sensitivity_db(const Plan& plan);

} // namespace gr::sparsefft
