// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/fit_budget.h"
#include "algorithm/plan.h"

#include <cstddef>

namespace gr::sparsefft {

// Lines raise the median that they are detected against. Where they are many, the floor
// is measured again without them. If its fall uncovers something, they are sought again.
inline constexpr int most_passes = 4;

SPARSEFFT_PORTABLE bool lines_raise_floor(const Plan& plan, std::size_t line_count)
{
    constexpr std::size_t channels_per_line = 360;
    return line_count * (plan.real_input() ? 2 : 1) * channels_per_line >=
           plan.frame_size;
}

SPARSEFFT_PORTABLE bool has_fallen(double level_before, double level_after)
{
    // 1.5 dB.
    constexpr double fall = 1.4;
    return level_before > fall * level_after;
}

// Whether `pass` is needed, after one that has found so many lines. remeasure() takes the
// floor anew and returns whether it has fallen. lower() then moves the background to it,
// and returns whether that uncovers anything.
template <class Remeasure, class Lower>
SPARSEFFT_STAGE bool needs_another_pass(const Plan& plan,
                                        const FitBudget& budget,
                                        int pass,
                                        std::size_t line_count,
                                        std::size_t fits_spent,
                                        Remeasure remeasure,
                                        Lower lower)
{
    return lines_raise_floor(plan, line_count) && remeasure() && lower() &&
           pass <= most_passes && budget.affords_another_pass(fits_spent);
}

// Runs the passes from `first` to `last` on a chunk's mean powers, and then the report.
// `stages` is a back end's:
//
//   open_pass(pass)  measures the floor, and returns false if that pass is not needed.
//                    The turn after the last pass only measures what that one has left
//   find_groups(), fit(), report()
//
// A GPU only queues these. It cannot know yet, so it returns true, and its kernels pass
// over the chunks that have ended. A later `first` has been opened by the pass before.
template <class Stages>
void run_passes(Stages& stages, int first = 1, int last = most_passes)
{
    bool is_needed = first > 1 || stages.open_pass(first);
    for (int pass = first; is_needed && pass <= last; ++pass) {
        stages.find_groups();
        stages.fit();
        is_needed = stages.open_pass(pass + 1);
    }
    stages.report();
}

} // namespace gr::sparsefft
