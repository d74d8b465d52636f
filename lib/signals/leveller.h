// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/frame_blocks.h"

#include <array>
#include <vector>

namespace gr::sparsefft {

// Finds the noise's level against a shape, from those groups of channels that hold
// nothing else.
class Leveller
{
public:
    // A value for each group of channels.
    using Groups = std::array<float, FrameSums::most_groups>;

    // Those groups of a block that hold only noise, and its level.
    struct Free {
        // Each group's share of the level.
        Groups weights{};
        int groups = 0;
        float level = 0;
    };

    Leveller(const std::vector<float>& shape, const FrameSums& sums);

    std::vector<Free> free_in(const std::vector<Block>& blocks) const;
    // What a fifth of the band reaches, whatever is in it.
    float loudness_of(const Block& block) const;
    // A quick test of that.
    bool reaches(const Block& block, float loudness) const;
    // For each of the block's frames.
    void set_levels(const Block& block, const Free& free, Cells& cells) const;

private:
    struct Band {
        // The inverse of each group's sum of the shape, and 0 outside the band.
        Groups inverse{};
        int size = 0;
    };

    static Groups levels_in(const Block& block, const Band& band);
    Free free_among(const Block& block, const Band& band) const;

    int d_size;
    Band d_all;
    Band d_passed;
    Band d_stopped;
};

} // namespace gr::sparsefft
