// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/tuning.h"
#include "signals/measured_spectrum.h"

#include <gnuradio/sparsefft/engine/result.h>
#include <pmt/pmt.h>

#include <array>
#include <cstdint>

namespace gr::sparsefft {

// Makes the dictionary of a `spectrum` message and a `sparse_fft` tag: see
// docs/blocks.md. It holds a vector for each field, since a dictionary for each line
// costs 45 times more.
class SpectrumMessages
{
public:
    explicit SpectrumMessages(std::uint64_t fft_size) : d_fft_size(fft_size) {}

    pmt::pmt_t make(const ChunkReport& report, const Tuning& tuning);

private:
    pmt::pmt_t columns_of(const std::vector<Detection>& rows, const Tuning& tuning);
    void update_tails(const Tuning& tuning, const SparseFFTResult& result);

    std::uint64_t d_fft_size;
    // A dictionary is an immutable list, so messages share the entries that seldom
    // change. With small chunks, allocating them would be a tenth of all the work.
    std::array<double, 4> d_tail_values{};
    pmt::pmt_t d_tail;
    pmt::pmt_t d_tail_without_bands;
    pmt::pmt_t d_steady_extents;
    // Their number of rows, and where those end.
    std::pair<std::size_t, std::int64_t> d_steady_shape;
};

// The message with the `measured_` keys, unless no frame was measured.
pmt::pmt_t with_measured(pmt::pmt_t message, const MeasuredSpectrum& measured);

} // namespace gr::sparsefft
