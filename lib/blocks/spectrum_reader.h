// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/chunk_spectrum.h"

#include <pmt/pmt.h>

namespace gr::sparsefft {

// Reads a `spectrum` message or a `sparse_fft` tag, or throws std::invalid_argument.
ChunkSpectrum read_spectrum(const pmt::pmt_t& message);

// A clock outside the years 2000 to 2199 counts from something else, such as power-on.
bool is_utc(double seconds);

// Seconds since 1970.
double host_utc_seconds();

} // namespace gr::sparsefft
