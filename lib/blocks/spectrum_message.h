// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/tuning.h"

#include <gnuradio/sparsefft/engine/chunk_stream.h>
#include <pmt/pmt.h>

#include <cstdint>

namespace gr::sparsefft {

// The dictionary of a `spectrum` message and a `sparse_fft` tag: see docs/blocks.md.
// It holds a vector for each field, since a dictionary for each line costs 45 times more.
pmt::pmt_t
spectrum_message(const ChunkReport& report, std::uint64_t fft_size, const Tuning& tuning);

} // namespace gr::sparsefft
