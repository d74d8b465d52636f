// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/cells.h"

#include <array>
#include <memory>
#include <vector>

namespace gr::sparsefft {

// Below this share of the strongest channel, float32 holds only rounding.
inline constexpr float rounding = 1e-12F;

// The mean spectrum of a few frames, and the noise's level in them.
struct Block {
    Span frames;
    // Each channel's mean power is its sum times the weight.
    const float* sums = nullptr;
    float weight = 1;
    // Holds the sums, unless the cells do.
    std::shared_ptr<std::vector<float>> own_sums;
    // The sums of the mean powers, as in FrameSums.
    std::array<float, FrameSums::most_groups> groups{};
    float level = 1;
};

// Frames of zeros are left out.
std::vector<Block> blocks_of(const Cells& cells);

// Each channel's mean over its quiet times, against the blocks' levels.
std::vector<float> quiet_spectrum(const std::vector<Block>& blocks, int width);

} // namespace gr::sparsefft
