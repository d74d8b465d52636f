// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cpu/lanes.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace gr::sparsefft::cpu {

// exp(-2 pi i turns / parts).
inline Phasor<float> twiddle(std::size_t turns, std::size_t parts)
{
    return phasor<double>(-static_cast<double>(turns) / static_cast<double>(parts))
        .as<float>();
}

// A forward FFT down every lane of some rows at once, which moves nothing between lanes.
// It is inlined into its caller's vector code.
class ColumnFft
{
public:
    static constexpr std::size_t radix = 8;

    // A power of two, from `radix` up.
    explicit ColumnFft(std::size_t rows);

    std::size_t size() const { return d_places.size(); }
    // The row in which each output is left.
    const std::uint32_t* places() const { return d_places.data(); }

    template <class Row>
    SPARSEFFT_INLINE void run(Row* rows) const
    {
        const auto ignore = [](std::size_t /*count*/) {};
        first_pass(
            rows, [rows](std::size_t row) { return rows[row]; }, ignore);
        later_passes(rows, ignore);
    }

    // The same in two steps, from input(0), input(1) and so on. Each calls
    // on_progress(count) as it goes, with counts that add up to the rows.
    template <class Row, class Input, class OnProgress>
    SPARSEFFT_INLINE void first_pass(Row* rows, Input input, OnProgress on_progress) const
    {
        pass(rows, d_twiddles[0], input, on_progress);
    }

    // Depth first, so that each run of rows is finished while it is in a cache.
    template <class Row, class OnProgress>
    SPARSEFFT_INLINE void later_passes(Row* rows, OnProgress on_progress) const
    {
        const std::size_t count = size();
        const std::size_t leaf = d_twiddles.back().size() / radix;
        for (std::size_t first = 0; first < count; first += leaf * radix) {
            Row* const run = rows + first;
            for (std::size_t level = 1; level < d_twiddles.size(); ++level) {
                if ((first & (d_twiddles[level].size() - 1)) == 0) {
                    pass(
                        run,
                        d_twiddles[level],
                        [run](std::size_t row) { return run[row]; },
                        [](std::size_t /*count*/) {});
                }
            }
            leaves<most_leaf_rows>(run, leaf, on_progress);
        }
    }

private:
    // This many rows are transformed in one step, without a table.
    static constexpr std::size_t most_leaf_rows = 16;

    template <class Row, class Input, class OnProgress>
    SPARSEFFT_INLINE static void pass(Row* run,
                                      const std::vector<Phasor<float>>& table,
                                      Input input,
                                      OnProgress on_progress)
    {
        const std::size_t stride = table.size() / radix;
        const Phasor<float>* twiddles = table.data();
        for (std::size_t first = 0; first < stride; ++first, twiddles += radix) {
            std::array<Row, radix> rows;
            SPARSEFFT_UNROLLED
            for (std::size_t index = 0; index < radix; ++index) {
                rows[index] = input(first + index * stride);
            }
            transform_rows(rows);
            run[first] = rows[0];
            SPARSEFFT_UNROLLED
            for (std::size_t index = 1; index < radix; ++index) {
                run[first + index * stride] = rows[index] * twiddles[index];
            }
            on_progress(radix);
        }
    }

    template <std::size_t Count, class Row, class OnProgress>
    SPARSEFFT_INLINE static void
    leaves(Row* run, std::size_t count, OnProgress on_progress)
    {
        if constexpr (Count > 1) {
            if (count != Count) {
                return leaves<Count / 2>(run, count, on_progress);
            }
            for (Row* leaf = run; leaf != run + radix * Count; leaf += Count) {
                std::array<Row, Count> rows;
                SPARSEFFT_UNROLLED
                for (std::size_t index = 0; index < Count; ++index) {
                    rows[index] = leaf[index];
                }
                transform_rows(rows);
                SPARSEFFT_UNROLLED
                for (std::size_t index = 0; index < Count; ++index) {
                    leaf[index] = rows[index];
                }
                on_progress(Count);
            }
        }
    }

    // Of each pass, the longest first.
    std::vector<std::vector<Phasor<float>>> d_twiddles;
    std::vector<std::uint32_t> d_places;
};

} // namespace gr::sparsefft::cpu
