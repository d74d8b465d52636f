// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/spectrum_reader.h"

#include "blocks/dictionary.h"
#include "blocks/tuning.h"

#include <chrono>
#include <limits>

namespace gr::sparsefft {
namespace {

double checked_level(const char* key, double level_db)
{
    require(std::abs(level_db) < 1000, key, " (", level_db, ") must be a level in dB");
    return level_db;
}

std::vector<Detection> read_detections(const Dictionary& columns, std::uint64_t fft_size)
{
    std::vector<Detection> rows(columns.numbers("frequency").size());
    const auto read = [&](const char* key, double Detection::*field, double least) {
        const std::vector<double> values = columns.numbers(key, rows.size());
        for (std::size_t index = 0; index < rows.size(); ++index) {
            require(values[index] >= least, key, " must be ", least, " or more");
            rows[index].*field = values[index];
        }
    };
    constexpr double any = -std::numeric_limits<double>::infinity();
    read("frequency", &Detection::frequency, any);
    read("bandwidth", &Detection::bandwidth, 0);
    read("drift", &Detection::drift, any);
    read("power_db", &Detection::power_db, any);
    read("snr_db", &Detection::snr_db, any);
    read("frequency_error", &Detection::frequency_error, 0);
    read("bandwidth_error", &Detection::bandwidth_error, 0);
    read("drift_error", &Detection::drift_error, 0);
    read("time_error", &Detection::time_error, 0);

    const std::vector<double> starts = columns.numbers("start", rows.size());
    const std::vector<double> ends = columns.numbers("end", rows.size());
    for (std::size_t index = 0; index < rows.size(); ++index) {
        Detection& row = rows[index];
        checked_level("power_db", row.power_db);
        checked_level("snr_db", row.snr_db);
        require(0 <= starts[index] && starts[index] < ends[index] &&
                    ends[index] <= static_cast<double>(fft_size),
                "a detection's start and end must lie in its chunk, in that order");
        row.start = static_cast<std::int64_t>(starts[index]);
        row.end = static_cast<std::int64_t>(ends[index]);
    }
    return rows;
}

} // namespace

bool is_utc(double seconds) { return seconds >= 946684800 && seconds < 7258118400; }

double host_utc_seconds()
{
    return std::chrono::duration<double>(
               std::chrono::system_clock::now().time_since_epoch())
        .count();
}

ChunkSpectrum read_spectrum(const pmt::pmt_t& message)
{
    const Dictionary keys(message);
    ChunkSpectrum chunk;
    chunk.start = keys.count("start");
    chunk.fft_size = keys.count("fft_size");
    validate({}, static_cast<std::int64_t>(chunk.fft_size));
    chunk.frame_size = keys.has("frame_size") ? keys.count("frame_size") : chunk.fft_size;
    require(chunk.frame_size > 0, "frame_size must be above 0");
    chunk.sample_rate = checked_sample_rate(keys.number("sample_rate"));
    chunk.center_freq = keys.number("center_freq");
    // It is NaN for a chunk whose samples were.
    const pmt::pmt_t noise = keys.at("noise_db");
    chunk.noise_db = pmt::is_real(noise) && std::isnan(pmt::to_double(noise))
                         ? silence_db
                         : keys.number("noise_db");

    const std::vector<double> frequencies = keys.numbers("frequencies");
    const auto amplitudes = keys.complexes("amplitudes", frequencies.size());
    const std::vector<double> powers = keys.numbers("power_db", frequencies.size());
    const std::vector<double> ratios = keys.numbers("snr_db", frequencies.size());
    for (std::size_t index = 0; index < frequencies.size(); ++index) {
        chunk.lines.push_back({ frequencies[index],
                                amplitudes[index],
                                checked_level("power_db", powers[index]),
                                ratios[index] });
    }
    const std::vector<double> lows = keys.numbers("band_low");
    const std::vector<double> highs = keys.numbers("band_high", lows.size());
    const std::vector<double> band_powers = keys.numbers("band_power_db", lows.size());
    for (std::size_t index = 0; index < lows.size(); ++index) {
        require(lows[index] < highs[index], "band_low must be under band_high");
        chunk.bands.push_back({ lows[index],
                                highs[index],
                                checked_level("band_power_db", band_powers[index]) });
    }

    if (keys.has("detections")) {
        chunk.detections =
            read_detections(Dictionary(keys.at("detections")), chunk.fft_size);
    }

    if (keys.has("rx_time")) {
        const Timestamp time = to_timestamp(keys.at("rx_time"));
        chunk.rx_seconds = static_cast<double>(time.seconds) + time.fraction;
    }
    chunk.utc_seconds = chunk.rx_seconds && is_utc(*chunk.rx_seconds)
                            ? *chunk.rx_seconds
                            : host_utc_seconds() - chunk.seconds();
    return chunk;
}

} // namespace gr::sparsefft
