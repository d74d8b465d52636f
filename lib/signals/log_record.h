// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/chunk_spectrum.h"
#include "signals/track_event.h"

#include <gnuradio/sparsefft/signals/config.h>

#include <string>
#include <vector>

namespace gr::sparsefft {

enum class RecordKind { line, band, track };
const char* to_string(RecordKind kind);

// One row of a log. A line or a band is a signal that lasts its chunk, without id or
// drift.
struct LogRecord : TrackEvent {
    RecordKind kind = RecordKind::track;
};

// `start` is the chunk's, in seconds. The first has only its time and tuning.
LogRecord record_of(const ChunkSpectrum& chunk, double start);
std::vector<LogRecord>
records_of(const ChunkSpectrum& chunk, double start, const LoggerConfig& config);

// As in 2024-01-31T12:00:00.250000Z. Empty for NaN, and outside the years 1 to 9999.
std::string iso_time(double utc_seconds);

} // namespace gr::sparsefft
