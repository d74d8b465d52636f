// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/search_ahead.h"

#include "core/vector_code.h"
#include "cpu/shared_cache.h"

#include <algorithm>
#include <cstring>

namespace gr::sparsefft::cpu {
namespace {

constexpr std::size_t most_lanes = 16;
// Larger grids side by side outgrow the cache, and are faster one by one.
constexpr std::size_t largest_grid = 512;

// What differs between the lanes.
struct Peaks {
    std::array<std::size_t, most_lanes> columns{};
    std::array<double, most_lanes> guesses{};
};

// Mixes each channel down by its guess, and adds the frames to their slots.
template <std::size_t Width>
SPARSEFFT_INLINE void fill_grids(const Frames<float>& frames,
                                 const Peaks& peaks,
                                 SearchGrid grid,
                                 Lanes<Width>* rows)
{
    using Row = Lanes<Width>;
    // A vector that has just been written number by number is slow to read.
    constexpr std::size_t block = 16;

    std::memset(rows, 0, grid.size * sizeof *rows);
    for (std::size_t first = 0; first < frames.count; first += block) {
        const std::size_t count = std::min(block, frames.count - first);
        std::array<std::array<Phasor<float>, Width>, block> values;
        for (std::size_t step = 0; step < count; ++step) {
            const Phasor<float>* row = frames.row(first + step);
            SPARSEFFT_UNROLLED
            for (std::size_t lane = 0; lane < Width; ++lane) {
                values[step][number_in_lane(lane, Width)] = row[peaks.columns[lane]];
            }
        }
        for (std::size_t step = 0; step < count; ++step) {
            const double time = frames.times[first + step];
            std::array<float, Width> cosines;
            std::array<float, Width> sines;
#pragma omp simd
            for (std::size_t lane = 0; lane < Width; ++lane) {
                const Phasor<float> turn = phasor<float>(-time * peaks.guesses[lane]);
                cosines[lane] = turn.re;
                sines[lane] = turn.im;
            }
            const float gain = frames.gains[first + step];
            const Row tone{ Row::load(cosines.data()) * gain,
                            Row::load(sines.data()) * gain };
            Row& sums = rows[slot_of(time, grid.slots_per_frame)];
            sums = sums + Row::load_pairs(&values[step][0].re) * tone;
        }
    }
}

template <std::size_t Width>
SPARSEFFT_INLINE void
find_strongest(const ColumnFft& fft, const Lanes<Width>* rows, GridPeak* found)
{
    const std::size_t size = fft.size();
    const std::uint32_t* places = fft.places();
    typename Lanes<Width>::Vector most{};
    Vector<std::int32_t, Width> tops{};
    Vector<std::int32_t, Width> outputs{};
    for (std::size_t output = 0; output < size; ++output, outputs += 1) {
        const auto powers = rows[places[output]].power();
        tops = powers > most ? outputs : tops;
        most = powers > most ? powers : most;
    }
    for (std::size_t lane = 0; lane < Width; ++lane) {
        const auto power = [&](std::size_t output) {
            const auto* parts =
                reinterpret_cast<const float*>(rows + places[output & (size - 1)]);
            return squared(parts[lane]) + squared(parts[Width + lane]);
        };
        const auto top = static_cast<std::size_t>(tops[lane]);
        found[lane] = { top, power(top + size - 1), power(top), power(top + 1) };
    }
}

} // namespace

SearchAhead::SearchAhead(const Plan& plan, const Thresholds& thresholds)
    : d_plan(plan),
      d_thresholds(thresholds),
      d_widest_search(plan.widest_search()),
      d_index_at(plan.frame_size),
      d_grids(2 * most_lanes * largest_grid)
{
    d_searches.reserve(plan.frame_size / 2);
    for (std::size_t size = narrowest_search;
         size <= std::min(largest_grid, d_widest_search);
         size *= 2) {
        d_batches.push_back({ {}, shared<ColumnFft>(size), {} });
        d_batches.back().searches.reserve(most_lanes);
    }
}

void SearchAhead::run(const Frames<float>& frames,
                      const Spectrum<float>& spectrum,
                      List<ChannelRange> groups)
{
    d_searches.clear();
    for (const ChannelRange group : groups) {
        for (Channel channel = group.first; channel <= group.last; ++channel) {
            // Most peaks of a band are never searched.
            if (spectrum.is_active_peak(d_thresholds.active, channel) &&
                stands_out(spectrum, d_thresholds, channel)) {
                add(frames, spectrum, channel);
            }
        }
    }
    for (Batch& batch : d_batches) {
        if (!batch.searches.empty()) {
            finish(frames, batch);
        }
    }
}

void SearchAhead::add(const Frames<float>& frames,
                      const Spectrum<float>& spectrum,
                      Channel peak)
{
    const FirstGuess guess = first_guess(d_plan, spectrum, peak);
    const SearchGrid grid = grid_for(d_widest_search, guess.reach);
    const std::size_t channel = wrapped(peak, spectrum.size);
    if (grid.size > largest_grid || channel >= frames.columns) {
        return;
    }
    Batch& batch = d_batches[doublings_of(grid.size)];
    batch.grid = grid;
    d_index_at[channel] = static_cast<std::uint32_t>(d_searches.size());
    batch.searches.push_back(d_index_at[channel]);
    d_searches.push_back({ peak, powers_around(spectrum, peak), guess.position, {} });
    if (batch.searches.size() == vector_lanes()) {
        finish(frames, batch);
    }
}

void SearchAhead::finish(const Frames<float>& frames, Batch& batch)
{
    Peaks peaks;
    for (std::size_t lane = 0; lane < batch.searches.size(); ++lane) {
        const Search& search = d_searches[batch.searches[lane]];
        peaks.columns[lane] = frames.column_at(search.peak);
        peaks.guesses[lane] = search.guess;
    }
    std::array<GridPeak, most_lanes> found;
    vectorised([&, frames](auto width) {
        auto* rows = reinterpret_cast<Lanes<width()>*>(d_grids.data());
        fill_grids(frames, peaks, batch.grid, rows);
        batch.fft->run(rows);
        find_strongest(*batch.fft, rows, found.data());
    });
    for (std::size_t lane = 0; lane < batch.searches.size(); ++lane) {
        Search& search = d_searches[batch.searches[lane]];
        search.result = result_of(found[lane], batch.grid, search.guess, frames.count);
    }
    batch.searches.clear();
}

} // namespace gr::sparsefft::cpu
