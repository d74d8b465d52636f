// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/chunk_spectrum.h"

#include <cmath>

namespace gr::sparsefft {

ChunkSpectrum in_hz(const ChunkReport& report,
                    std::uint64_t start,
                    std::uint64_t size,
                    const Stretch& stretch)
{
    const SparseFFTResult& result = report.result;
    const double rate = stretch.sample_rate;
    ChunkSpectrum chunk;
    chunk.start = start;
    chunk.fft_size = size;
    chunk.frame_size = result.frame_size > 0 ? result.frame_size : size;
    chunk.sample_rate = rate;
    chunk.center_freq = stretch.center_freq;
    chunk.noise_db = report.finite ? result.noise_db : silence_db;
    chunk.utc_seconds = stretch.utc_seconds - stretch.seconds +
                        stretch.seconds_at(static_cast<double>(start));
    for (std::size_t index = 0; index < result.frequencies.size(); ++index) {
        chunk.lines.push_back({ stretch.hz_at(result.frequencies[index]),
                                result.amplitudes[index],
                                20 * std::log10(std::abs(result.amplitudes[index])),
                                result.snr_db[index] });
    }
    for (const Band& band : result.bands) {
        chunk.bands.push_back(
            { stretch.hz_at(band.low), stretch.hz_at(band.high), band.power_db });
    }
    for (Detection& detection : chunk.detections.emplace(result.detections)) {
        detection.frequency = stretch.hz_at(detection.frequency);
        detection.frequency_error *= rate;
        detection.bandwidth *= rate;
        detection.bandwidth_error *= rate;
        detection.drift *= rate * rate;
        detection.drift_error *= rate * rate;
    }
    return chunk;
}

} // namespace gr::sparsefft
