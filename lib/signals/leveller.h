// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/frame_blocks.h"

#include <vector>

namespace gr::sparsefft {

// Finds the noise's level against a shape, from those groups of channels that hold
// nothing else.
class Leveller
{
public:
    Leveller(const std::vector<float>& shape, const FrameSums& sums);

    float level_of(const Block& block) const;
    // What a fifth of the band reaches, whatever is in it.
    float loudness_of(const Block& block) const;
    // A quick test of that.
    bool reaches(const Block& block, float loudness) const;
    // For each of the block's frames.
    void set_levels(const Block& block, Cells& cells) const;

private:
    struct Free {
        // Each group's share of the level.
        std::vector<float> weights;
        int groups = 0;
        float level = 0;
    };

    Free free_among(const Block& block, const std::vector<int>& groups) const;

    int d_size;
    // Of each group's sum.
    std::vector<float> d_inverse;
    std::vector<int> d_passed;
    std::vector<int> d_stopped;
};

} // namespace gr::sparsefft
