// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/sample_ring.h"
#include "signals/chunk_spectrum.h"
#include "signals/known_lines.h"
#include "signals/rebuilt_lines.h"

#include <gnuradio/sparsefft/signals/config.h>

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>

namespace gr::sparsefft {

// Rebuilds the lines of a stream's chunks, and those of earlier chunks while they last.
// The caller holds the samples back until settle() lets them go. Positions count the
// stream's samples.
template <class Sample>
class Canceller
{
public:
    // Both must come in the order of their positions.
    void add_chunk(const ChunkSpectrum& chunk, const CancellerConfig& config);
    void add_retune(std::uint64_t position);

    // Fits what is complete, with `held` up to `position`. Returns how far apply() can
    // go.
    std::uint64_t settle(const SampleRing& held, std::uint64_t position, bool is_end);

    // Turns the next samples into the output.
    void apply(std::uint64_t position, Sample* samples, std::size_t count, bool keep);

private:
    // A chunk, or the samples after one that no chunk covers: before a retune, and at the
    // stream's end. Those have no report, and go on with that chunk's lines.
    struct Stretch {
        std::uint64_t start;
        std::uint64_t end;
        std::optional<KnownLines::Report> report;
        std::shared_ptr<RebuiltLines> rebuilt;
    };

    void close_sequel(std::uint64_t position);
    void fit(Stretch& stretch, const SampleRing& held);
    std::size_t
    blend(std::uint64_t position, std::size_t most, const Phasor<float>*& lines);

    OscillatorBank::Block d_blended{};
    std::deque<Stretch> d_stretches;
    KnownLines d_known;
    // The latest chunk, until its sequel is known.
    struct Span {
        std::uint64_t start;
        std::uint64_t end;
    };
    std::optional<Span> d_latest;
};

} // namespace gr::sparsefft
