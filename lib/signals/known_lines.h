// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/chunk_spectrum.h"
#include "signals/rebuilt_lines.h"

#include <gnuradio/sparsefft/signals/config.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace gr::sparsefft {

// Carries lines from one stretch of a stream to the next, so that one which the analyzer
// misses is still looked for. The fit decides whether it is there.
class KnownLines
{
public:
    // What the analyzer found in a chunk, and which lines the user wanted at the time.
    struct Report {
        Report(const ChunkSpectrum& chunk, CancellerConfig wanted);

        double center_freq;
        double sample_rate;
        CancellerConfig config;
        std::vector<RebuiltLines::Line> lines;
    };

    // Fits the reported lines and the known ones to the next stretch.
    std::shared_ptr<RebuiltLines> rebuild(std::uint64_t start,
                                          std::size_t size,
                                          const std::optional<Report>& report,
                                          bool is_real,
                                          const RebuiltLines::Read& read);

private:
    struct Known {
        RebuiltLines::Line line;
        // For how many more chunk lengths it is looked for, unless it is seen.
        double patience;
    };

    std::vector<Known> carried_to(std::uint64_t start) const;

    // The latest stretch, and the patience for each of its lines.
    std::shared_ptr<const RebuiltLines> d_rebuilt;
    std::vector<double> d_patience;
    std::uint64_t d_start = 0;
    // Of the latest chunk.
    std::size_t d_chunk_size = 1;
    double d_center_freq = 0;
    double d_sample_rate = 0;
};

} // namespace gr::sparsefft
