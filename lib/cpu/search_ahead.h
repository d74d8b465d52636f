// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/stages/groups.h"
#include "algorithm/stages/line_search.h"
#include "algorithm/thresholds.h"
#include "core/buffer.h"
#include "cpu/column_fft.h"

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace gr::sparsefft::cpu {

// Makes the first search at every peak before any line is fitted, with a peak in each
// lane of a vector. That is several times faster than one search after another. A result
// holds for as long as no line has been subtracted around its peak. Float32 only.
class SearchAhead
{
public:
    // Both must outlive it.
    SearchAhead(const Plan& plan, const Thresholds& thresholds);

    // Forgets the results of the last call.
    void run(const Frames<float>& frames,
             const Spectrum<float>& spectrum,
             List<ChannelRange> groups);

    // Null if there is none that holds.
    const SearchResult* result_at(const Spectrum<float>& spectrum, Channel peak) const
    {
        const std::uint32_t index = d_index_at[wrapped(peak, spectrum.size)];
        if (index >= d_searches.size()) {
            return nullptr;
        }
        const Search& search = d_searches[index];
        return search.peak == peak && search.powers == powers_around(spectrum, peak)
                   ? &search.result
                   : nullptr;
    }

private:
    // All that a search depends on. They change whenever the channel's values do.
    using Powers = std::array<float, 3>;

    struct Search {
        Channel peak;
        Powers powers;
        double guess;
        SearchResult result;
    };

    // The searches that share a grid, and wait for a vector to fill.
    struct Batch {
        SearchGrid grid;
        std::shared_ptr<const ColumnFft> fft;
        std::vector<std::uint32_t> searches;
    };

    static Powers powers_around(const Spectrum<float>& spectrum, Channel peak)
    {
        return { spectrum.power_at(peak - 1),
                 spectrum.power_at(peak),
                 spectrum.power_at(peak + 1) };
    }

    void add(const Frames<float>& frames, const Spectrum<float>& spectrum, Channel peak);
    void finish(const Frames<float>& frames, Batch& batch);

    const Plan& d_plan;
    const Thresholds& d_thresholds;
    std::size_t d_widest_search;
    std::vector<Search> d_searches;
    // For each channel, the last search that was made there in any call.
    std::vector<std::uint32_t> d_index_at;
    // The narrowest first, and each twice the last.
    std::vector<Batch> d_batches;
    Buffer<float> d_grids;
};

} // namespace gr::sparsefft::cpu
