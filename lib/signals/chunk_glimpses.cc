// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/chunk_glimpses.h"

#include "algorithm/line.h"
#include "signals/frequency_filter.h"

#include <gnuradio/sparsefft/signals/config.h>

#include <algorithm>

namespace gr::sparsefft {
namespace {

// Such a message states no errors. These are the engine's at its weakest.
std::vector<Detection> detections_from_views(const ChunkSpectrum& chunk)
{
    constexpr double line_error_bins = 0.1;
    Detection lasting;
    lasting.end = static_cast<std::int64_t>(chunk.fft_size);
    lasting.drift_error = Glimpse::unknown;
    std::vector<Detection> detections;
    for (const ChunkSpectrum::Line& line : chunk.lines) {
        Detection& detection = detections.emplace_back(lasting);
        detection.frequency = line.frequency;
        detection.power_db = line.power_db;
        detection.snr_db = line.snr_db;
        detection.frequency_error = line_error_bins * chunk.bin_hz();
    }
    for (const Band& band : chunk.bands) {
        Detection& detection = detections.emplace_back(lasting);
        detection.frequency = (band.low + band.high) / 2;
        detection.bandwidth = band.high - band.low;
        detection.power_db = band.power_db;
        detection.snr_db = band.power_db - chunk.noise_db;
        detection.frequency_error = chunk.channel_hz() / 2;
        detection.bandwidth_error = chunk.channel_hz();
    }
    return detections;
}

// A band is timed to half a frame. For that, a plan of one long frame takes shorter ones,
// whose channels are wider.
double band_resolution(const Detection& band, const ChunkSpectrum& chunk)
{
    return band.time_error > 0 && chunk.frame_size == chunk.fft_size
               ? std::max(chunk.channel_hz(), chunk.sample_rate / (2 * band.time_error))
               : chunk.channel_hz();
}

Glimpse glimpse_of(const Detection& detection, const ChunkSpectrum& chunk, double start)
{
    const bool is_line = detection.bandwidth == 0;
    const bool lasts = detection.start == 0 &&
                       detection.end == static_cast<std::int64_t>(chunk.fft_size);
    Glimpse glimpse;
    glimpse.start = start + static_cast<double>(detection.start) / chunk.sample_rate;
    glimpse.end = start + static_cast<double>(detection.end) / chunk.sample_rate;
    glimpse.frequency = detection.frequency;
    glimpse.drift = detection.drift;
    glimpse.bandwidth = detection.bandwidth;
    glimpse.resolution = is_line ? chunk.bin_hz() : band_resolution(detection, chunk);
    glimpse.power_db = detection.power_db;
    glimpse.noise_density_db =
        std::clamp(detection.power_db - detection.snr_db, silence_db, -silence_db) -
        to_db(chunk.sample_rate);
    glimpse.frequency_error = detection.frequency_error;
    // The engine fits no drift to a band, and calls one that it cannot be sure of 0.
    if (is_line) {
        glimpse.drift_error =
            detection.drift_error * (detection.drift == 0 ? gate_errors : 1);
    }
    glimpse.bandwidth_error = detection.bandwidth_error;
    glimpse.time_error = detection.time_error / chunk.sample_rate;
    glimpse.hold = lasts ? std::max(TrackerConfig{}.hold_seconds, chunk.seconds()) : 0;
    return glimpse;
}

} // namespace

std::vector<Glimpse> glimpses_of(const ChunkSpectrum& chunk, const Stretch& stretch)
{
    const double start = stretch.seconds_at(static_cast<double>(chunk.start));
    std::vector<Glimpse> glimpses;
    for (const Detection& detection :
         chunk.detections ? *chunk.detections : detections_from_views(chunk)) {
        glimpses.push_back(glimpse_of(detection, chunk, start));
    }
    return glimpses;
}

} // namespace gr::sparsefft
