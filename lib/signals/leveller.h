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
    explicit Leveller(const std::vector<float>& shape);

    float level_of(const Block& block) const;
    // What a fifth of the band reaches, whatever is in it.
    float loudness_of(const Block& block) const;
    // For each of the block's frames.
    void set_levels(const Block& block, Cells& cells) const;

private:
    struct Free {
        // The first channel of each group.
        std::vector<int> firsts;
        float level = 0;
    };

    std::vector<float> levels_of(const Block& block,
                                 const std::vector<int>& firsts) const;
    Free free_groups(const Block& block, const std::vector<int>& firsts) const;

    int d_size;
    std::vector<float> d_inverse;
    std::vector<int> d_passed;
    std::vector<int> d_stopped;
};

} // namespace gr::sparsefft
