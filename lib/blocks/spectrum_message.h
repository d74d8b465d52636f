// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/tuning.h"
#include "signals/measured_spectrum.h"

#include <gnuradio/sparsefft/engine/result.h>
#include <pmt/pmt.h>

#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>

namespace gr::sparsefft {

// Makes the dictionary of a `spectrum` message and a `sparse_fft` tag, for the chunks of
// one tuning: see docs/blocks.md. It holds a vector for each field, since a dictionary
// for each line costs 45 times more. Thread-safe.
class SpectrumMessages
{
public:
    SpectrumMessages(std::uint64_t fft_size, const Tuning& tuning)
        : d_fft_size(fft_size), d_tuning(tuning)
    {
    }

    // All but what with_start() adds.
    pmt::pmt_t make(const SparseFFTResult& result);

private:
    pmt::pmt_t tail_of(const SparseFFTResult& result);
    pmt::pmt_t extents_of(const std::vector<Detection>& rows);

    const std::uint64_t d_fft_size;
    const Tuning d_tuning;

    // A dictionary is an immutable list, so messages share the entries that seldom
    // change. With small chunks, allocating them would be a tenth of all the work.
    std::mutex d_mutex;
    pmt::pmt_t d_tail;
    pmt::pmt_t d_tail_without_bands;
    // Their `min_snr_db` and `frame_size`.
    std::pair<double, std::size_t> d_tail_plan;
    pmt::pmt_t d_steady_extents;
    // Their number of rows, and where those end.
    std::pair<std::size_t, std::int64_t> d_steady_shape;
};

// The message with `start`, and with `rx_time` if that is known.
pmt::pmt_t
with_start(pmt::pmt_t message, std::uint64_t start, const std::optional<Timestamp>& time);

// The message with the `measured_` keys, unless no frame was measured.
pmt::pmt_t with_measured(pmt::pmt_t message, const MeasuredSpectrum& measured);

} // namespace gr::sparsefft
