// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sparsefft/engine/selection.h>

#include <cstdint>
#include <optional>
#include <string>

//! The options of the blocks that work on an analyzer's results. Frequencies are in Hz,
//! the centre frequency included.
namespace gr::sparsefft {

struct TrackerConfig {
    //! A signal rides out a fade of the longer of these.
    double hold_seconds = 0.2;
    std::int64_t hold_chunks = 1;
    //! How much further it may jump between chunks than its drift explains.
    double tolerance_hz = 0;
};

//! What is wrong with the receiver that the samples come from.
struct ReceiverConfig {
    //! Its oscillator's error. The true centre and rate are the stated ones times
    //! 1 + ppm / 1e6.
    double ppm = 0;
    //! How much of the stream is left out after each retune.
    double settle_seconds = 0;
    //! False ignores the tags `rx_freq` and `rx_rate`, which a decimating or translating
    //! filter passes on unchanged.
    bool use_stream_tags = true;
};

struct DetectorConfig {
    //! Seconds of silence within one transmission. Without it, that follows from the
    //! signal.
    std::optional<double> hold;
    //! The shortest burst that must be seen, in samples. A long one lets the detector
    //! skip samples, and 0 leaves the work to the engine. Without it, all are read.
    std::optional<std::int64_t> min_burst;
};

struct FollowerConfig {
    //! Empty: everywhere.
    FrequencyRanges search_ranges;
    //! How far the signal may move before a new message is sent.
    double dead_band_hz = 100;
    //! Where a retune puts the signal, from the centre. Without it, a quarter of the
    //! rate.
    std::optional<double> offset_hz;
    //! How much of the stream may still come from the old frequency after a retune.
    double settle_seconds = 0.1;
};

struct CancellerConfig {
    //! Outputs the lines alone, and not the stream less the lines.
    bool keep = false;
    //! Only lines in these ranges, and at least this strong in dBFS.
    FrequencyRanges search_ranges;
    std::optional<double> min_power_db;
};

//! `automatic` goes by the file name's ending.
enum class LogFormat { automatic, csv, jsonl, sigmf };
std::string_view to_string(LogFormat format);

struct LogFile {
    std::string path;
    LogFormat format = LogFormat::automatic;
    //! Without it, a file that has content is refused.
    bool overwrite = false;
    //! SigMF's name for the samples that the annotations are for.
    std::string datatype = "cf32_le";
};

//! Which of a `spectrum` message's contents are written.
struct LoggerConfig {
    bool lines = true;
    bool bands = true;
};

//! Each throws std::invalid_argument, which names the option and what is allowed.
void validate(const TrackerConfig& config);
void validate(const ReceiverConfig& config);
void validate(const DetectorConfig& config);
void validate(const FollowerConfig& config);
void validate(const CancellerConfig& config);

} // namespace gr::sparsefft
