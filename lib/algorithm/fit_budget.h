// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/plan.h"
#include "algorithm/portable.h"

#include <cstddef>

namespace gr::sparsefft {

// How much work the lines of one chunk may take, over all its passes, so that a spectrum
// which is not sparse costs no more than a dense plan. What is not fitted by then stays
// in a band. The unit is one fit of one steady line. Work is counted and never timed, so
// every device stops at the same line.
class FitBudget
{
public:
    FitBudget() = default;
    explicit FitBudget(const Plan& plan);

    // The groups of a pass share what is left by their widths.
    SPARSEFFT_PORTABLE double fits_per_channel(std::size_t spent,
                                               std::size_t active_channels) const
    {
        return static_cast<double>(d_fits - lesser(spent, d_fits)) /
               static_cast<double>(greater<std::size_t>(active_channels, 1));
    }

    SPARSEFFT_PORTABLE static std::size_t for_group(double fits_per_channel,
                                                    std::size_t channels)
    {
        // A few lines two bins apart take this many to converge.
        constexpr std::size_t fits_per_cluster = 120;
        return fits_per_cluster +
               static_cast<std::size_t>(fits_per_channel * static_cast<double>(channels));
    }

    // A pass starts anew, so with less than the last one had it would lose lines.
    SPARSEFFT_PORTABLE bool affords_another_pass(std::size_t spent) const
    {
        return 2 * spent <= d_fits;
    }

    // The search for a line, up to `reach` channels to each side.
    SPARSEFFT_PORTABLE std::size_t search(double reach) const
    {
        return static_cast<std::size_t>(reach * static_cast<double>(d_widest_search));
    }

private:
    std::size_t d_fits = 0;
    std::size_t d_widest_search = 0;
};

} // namespace gr::sparsefft
