// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/log_record.h"

#include <array>
#include <cmath>
#include <cstdio>
#include <ctime>

namespace gr::sparsefft {

const char* to_string(RecordKind kind)
{
    constexpr std::array names{ "line", "band", "track" };
    return names.at(static_cast<std::size_t>(kind));
}

LogRecord record_of(const ChunkSpectrum& chunk, double start)
{
    LogRecord common;
    common.start = start;
    common.duration = chunk.seconds();
    common.sample_start = chunk.start;
    common.sample_count = chunk.fft_size;
    common.utc_seconds = chunk.utc_seconds;
    common.sample_rate = chunk.sample_rate;
    common.center_freq = chunk.center_freq;
    common.snr_db = std::nan("");
    return common;
}

std::vector<LogRecord>
records_of(const ChunkSpectrum& chunk, double start, const LoggerConfig& config)
{
    const LogRecord common = record_of(chunk, start);
    std::vector<LogRecord> records;
    const auto add = [&](RecordKind kind,
                         double frequency,
                         double bandwidth,
                         double power_db) -> LogRecord& {
        LogRecord& record = records.emplace_back(common);
        record.kind = kind;
        record.frequency = frequency;
        record.bandwidth = bandwidth;
        record.low = frequency - bandwidth / 2;
        record.high = frequency + bandwidth / 2;
        record.power_db = power_db;
        return record;
    };
    for (const ChunkSpectrum::Line& line : chunk.lines) {
        if (config.lines) {
            add(RecordKind::line, line.frequency, chunk.bin_hz(), line.power_db).snr_db =
                line.snr_db;
        }
    }
    for (const Band& band : chunk.bands) {
        if (config.bands) {
            add(RecordKind::band,
                (band.low + band.high) / 2,
                band.high - band.low,
                band.power_db);
        }
    }
    return records;
}

std::string iso_time(double utc_seconds)
{
    constexpr double year_1 = -62135596800;
    constexpr double year_10000 = 253402300800;
    if (std::isnan(utc_seconds) || utc_seconds < year_1 || utc_seconds >= year_10000) {
        return {};
    }
    const double floor = std::floor(utc_seconds);
    const long microseconds = std::lround((utc_seconds - floor) * 1e6);
    const std::time_t whole = static_cast<std::time_t>(floor) + microseconds / 1000000;
    std::tm parts{};
    gmtime_r(&whole, &parts);
    std::array<char, 96> text{};
    std::snprintf(text.data(),
                  text.size(),
                  "%04d-%02d-%02dT%02d:%02d:%02d.%06ldZ",
                  parts.tm_year + 1900,
                  parts.tm_mon + 1,
                  parts.tm_mday,
                  parts.tm_hour,
                  parts.tm_min,
                  parts.tm_sec,
                  microseconds % 1000000);
    return text.data();
}

} // namespace gr::sparsefft
