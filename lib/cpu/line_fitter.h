// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/findings.h"
#include "cpu/spectrum.h"

#include <cstdint>
#include <vector>

namespace gr::sparsefft::cpu {

// Finds the lines in the groups of a channelised chunk.
class LineFitter
{
public:
    virtual ~LineFitter() = default;

    virtual void begin_chunk(std::uint64_t pattern) = 0;

    // Sets `lines`, and takes their power out of the spectrum.
    virtual void fit(const std::vector<ChannelRange>& groups,
                     std::vector<Line>& lines) = 0;

    // Puts the spectrum back as it was before fit().
    virtual void undo() = 0;
};

} // namespace gr::sparsefft::cpu
