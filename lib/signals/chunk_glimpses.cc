// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/chunk_glimpses.h"

#include "algorithm/line.h"
#include "signals/boxes.h"
#include "signals/gating.h"

#include <gnuradio/sparsefft/signals/config.h>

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
    glimpse.resolution = is_line ? chunk.bin_hz() : chunk.channel_hz();
    glimpse.power_db = detection.power_db;
    glimpse.noise_density_db =
        detection.power_db - detection.snr_db - to_db(chunk.sample_rate);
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

bool may_explain(const Glimpse& stronger, const Glimpse& part)
{
    // The first sidelobe of an unfiltered signal is 13 dB down, and the next ones 18.
    constexpr double skirt_db = 17;
    const double lead_db = stronger.power_db - part.power_db;
    const double reach =
        lead_db > skirt_db ? std::max(part.bandwidth, stronger.bandwidth / 4) : 0;
    return lead_db > 0 && box::shared_hz(stronger, part) > -reach &&
           box::shared_seconds(stronger, part) >
               -gate_errors * std::hypot(stronger.time_error, part.time_error);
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

void doubt_parts(std::vector<Glimpse>& glimpses)
{
    for (Glimpse& band : glimpses) {
        if (box::is_line(band)) {
            continue;
        }
        for (Glimpse& other : glimpses) {
            band.is_marginal |= may_explain(other, band);
            other.is_marginal |= may_explain(band, other);
        }
    }
}

} // namespace gr::sparsefft
