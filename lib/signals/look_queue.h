// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/chunk_spectrum.h"
#include "signals/windows.h"

#include <deque>
#include <optional>

namespace gr::sparsefft {

// Makes one stretch's looks, once a window and the lines of the same samples have both
// arrived. A stretch without windows has a look for each of the engine's chunks.
class LookQueue
{
public:
    LookQueue(const Stretch& stretch, bool has_windows);

    const Stretch& stretch() const { return d_stretch; }
    void add(Window window);
    void add(const ChunkSpectrum& chunk);
    void add_faint_lines(const std::vector<Glimpse>& lines, double settled_until);
    // No more windows will come, and the stream's next sample is not of this stretch.
    void close(std::uint64_t end_sample);

    // No chunk still to come starts before `chunks_from`.
    std::optional<Look> next(std::uint64_t chunks_from);
    bool is_done(std::uint64_t chunks_from) const;

private:
    Look look_of_chunk();
    Look look_of_window();
    std::vector<Glimpse> lines_in(const Window& window);
    std::vector<Glimpse> faint_lines_in(const Window& window);

    Stretch d_stretch;
    bool d_has_windows;
    bool d_had_a_window = false;
    std::optional<std::uint64_t> d_end_sample;
    std::deque<Window> d_windows;
    std::deque<Look> d_chunks;
    std::vector<Glimpse> d_faint_lines;
    double d_faint_until = Glimpse::unknown;
    double d_chunk_seconds = 0;
};

} // namespace gr::sparsefft
