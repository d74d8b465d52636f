// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/look_queue.h"

#include "signals/boxes.h"
#include "signals/chunk_glimpses.h"
#include "signals/doubts.h"
#include "signals/lasting_lines.h"

namespace gr::sparsefft {
namespace {

// A line that only the engine sees is near its threshold, and misses a chunk now and
// then.
constexpr double missed_chunks = 8;

} // namespace

LookQueue::LookQueue(const Stretch& stretch, bool has_windows)
    : d_stretch(stretch), d_has_windows(has_windows)
{
}

void LookQueue::add(Window window)
{
    d_windows.push_back(std::move(window));
    d_had_a_window = true;
}

void LookQueue::add(const ChunkSpectrum& chunk)
{
    const double start = d_stretch.seconds_at(static_cast<double>(chunk.start));
    d_chunk_seconds = chunk.seconds();
    d_chunks.push_back({ d_stretch,
                         start,
                         start + chunk.seconds(),
                         start,
                         chunk.noise_db,
                         glimpses_of(chunk, d_stretch) });
}

void LookQueue::add_faint_lines(const std::vector<Glimpse>& lines, double settled_until)
{
    d_faint_lines.insert(d_faint_lines.end(), lines.begin(), lines.end());
    d_faint_until = settled_until;
}

void LookQueue::close(std::uint64_t end_sample)
{
    d_end_sample = end_sample;
    d_has_windows = d_had_a_window;
}

bool LookQueue::is_done(std::uint64_t chunks_from) const
{
    return d_end_sample && chunks_from >= *d_end_sample && d_windows.empty();
}

std::optional<Look> LookQueue::next(std::uint64_t chunks_from)
{
    if (!d_has_windows) {
        return d_chunks.empty() ? std::nullopt : std::optional(look_of_chunk());
    }
    if (d_windows.empty()) {
        return std::nullopt;
    }
    const Window& window = d_windows.front();
    const double last_start = std::max(window.own_end - d_chunk_seconds / 2,
                                       (window.own_start + window.own_end) / 2);
    const bool has_its_chunks =
        (d_end_sample && chunks_from >= *d_end_sample) ||
        d_stretch.seconds_at(static_cast<double>(chunks_from)) >= last_start;
    if (!has_its_chunks || window.own_end > d_faint_until) {
        return std::nullopt;
    }
    return look_of_window();
}

Look LookQueue::look_of_chunk()
{
    Look look = std::move(d_chunks.front());
    d_chunks.pop_front();
    doubt_parts(look);
    mark_spike(look.glimpses, d_stretch.center_freq);
    return look;
}

// Those of the chunks whose middle the window owns, or of a longer chunk that holds it.
std::vector<Glimpse> LookQueue::lines_in(const Window& window)
{
    const auto holds = [](double start, double end, double first, double last) {
        return start <= (first + last) / 2 && (first + last) / 2 < end;
    };
    std::vector<Glimpse> lines;
    for (const Look& chunk : d_chunks) {
        if (!holds(window.own_start, window.own_end, chunk.start, chunk.end) &&
            !holds(chunk.start, chunk.end, window.own_start, window.own_end)) {
            continue;
        }
        for (Glimpse line : chunk.glimpses) {
            if (box::is_line(line)) {
                line.is_marginal = true;
                line.hold = missed_chunks * box::seconds(line);
                lines.push_back(line);
            }
        }
    }
    while (!d_chunks.empty() && d_chunks.front().end <= window.own_end) {
        d_chunks.pop_front();
    }
    mark_spike(lines, d_stretch.center_freq);
    return lines;
}

// They last for many windows, so each window gets its own piece.
std::vector<Glimpse> LookQueue::faint_lines_in(const Window& window)
{
    std::vector<Glimpse> pieces;
    for (Glimpse line : d_faint_lines) {
        line.start = std::max(line.start, window.own_start);
        line.end = std::min(line.end, window.own_end);
        if (line.start < line.end) {
            pieces.push_back(line);
        }
    }
    d_faint_lines.erase(
        std::remove_if(d_faint_lines.begin(),
                       d_faint_lines.end(),
                       [&](const Glimpse& line) { return line.end <= window.own_end; }),
        d_faint_lines.end());
    return pieces;
}

Look LookQueue::look_of_window()
{
    const Window window = std::move(d_windows.front());
    d_windows.pop_front();
    const Survey& found = window.survey;
    Look look{
        d_stretch,      found.start,
        found.end,      std::min(window.next_start, window.own_end - d_chunk_seconds / 2),
        found.noise_db, with_lines(window, lines_in(window))
    };
    std::vector<Glimpse> faint_lines = faint_lines_in(window);
    mark_spike(faint_lines, d_stretch.center_freq);
    add_where_alone(faint_lines, found.findings, look.glimpses);
    keep_one_spike(look.glimpses);
    return look;
}

} // namespace gr::sparsefft
