// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/burst_marker.h"

#include "algorithm/line.h"
#include "signals/frequency_filter.h"

#include <algorithm>
#include <cmath>

namespace gr::sparsefft {
namespace {

// 256 MiB. A mark that would need more comes late.
constexpr std::uint64_t most_held_samples = 1U << 25U;

std::uint64_t tolerance_of(const ChunkSpectrum& chunk)
{
    double error = 0;
    if (chunk.detections) {
        for (const Detection& detection : *chunk.detections) {
            error = std::max(error, detection.time_error);
        }
    }
    return static_cast<std::uint64_t>(
        std::min(gate_errors * error, static_cast<double>(chunk.fft_size)));
}

} // namespace

void BurstMarker::add_chunk(ChunkSpectrum chunk, const TrackerConfig& config)
{
    chunk.utc_seconds = chunk.rx_seconds.value_or(chunk.utc_seconds);
    if (chunk.fft_size > d_chunk_size) {
        d_held_from = chunk.start;
    }
    d_chunk_size = chunk.fft_size;
    d_tolerance = tolerance_of(chunk);
    wait_for_samples(d_tracker.update(chunk, config));
    const double rate = chunk.sample_rate;
    for (const PresentSignal& signal : d_tracker.present()) {
        if (signal.is_seen) {
            d_sightings[signal.id] = { chunk.start + chunk.fft_size / 2,
                                       (signal.frequency - chunk.center_freq) / rate,
                                       signal.drift / (rate * rate),
                                       signal.power_db,
                                       d_tolerance };
        }
    }
}

void BurstMarker::wait_for_samples(const std::vector<TrackEvent>& events)
{
    for (const TrackEvent& event : events) {
        const double rate = event.sample_rate;
        Sighting seen{ event.sample_start + event.sample_count / 2,
                       (event.frequency - event.center_freq) / rate,
                       event.drift / (rate * rate),
                       event.power_db,
                       d_tolerance };
        // By its end, a long signal may be far from its mean.
        if (auto latest = d_sightings.extract(event.id)) {
            seen = latest.mapped();
        }
        RoughEdge edge;
        edge.is_end = event.has_ended;
        edge.sample = event.sample_start + (event.has_ended ? event.sample_count : 0);
        edge.tolerance = seen.tolerance;
        edge.length = event.sample_count;
        edge.chunk_size = d_chunk_size;
        edge.frequency = seen.frequency + seen.drift * (static_cast<double>(edge.sample) -
                                                        static_cast<double>(seen.sample));
        edge.bandwidth = event.bandwidth / rate +
                         2 * std::abs(seen.drift) * static_cast<double>(d_chunk_size);
        edge.power = std::pow(10, std::min(seen.power_db, event.power_db) / 10);
        edge.noise_density =
            std::pow(10, (event.power_db - event.snr_db) / 10) * rate / event.bandwidth;
        d_waiting.push_back({ event, edge });
    }
}

BurstMark BurstMarker::mark(const Waiting& waiting,
                            const SampleRing& samples,
                            std::uint64_t position)
{
    const auto& [event, edge] = waiting;
    const std::uint64_t first =
        std::max(d_settled_until, edge.sample >= d_held_from ? d_held_from : 0);
    std::optional<ExactEdge> exact = exact_edge(edge, samples, first, position);
    // A wide burst that fills a chunk lifts the floor that is measured beneath it, and
    // its last sighting may be a mere scrap.
    RoughEdge clearer = edge;
    clearer.noise_density =
        std::min(edge.noise_density, std::pow(10, event.noise_db / 10));
    clearer.power = std::pow(10, event.power_db / 10);
    if (!exact &&
        clearer.power / clearer.noise_density > 2 * edge.power / edge.noise_density) {
        exact = exact_edge(clearer, samples, first, position);
    }
    const std::uint64_t found = exact ? exact->sample : edge.sample;
    if (!event.has_ended) {
        BurstMark start{ std::min(found, position - 1), event };
        start.event.utc_seconds +=
            (static_cast<double>(start.sample) - static_cast<double>(edge.sample)) /
            event.sample_rate;
        // The first chunk may have held too little of it to tell its level.
        if (exact && exact->power > edge.power) {
            start.event.power_db = to_db(exact->power);
        }
        return d_starts[event.id] = start;
    }
    const BurstMark start = std::move(d_starts.extract(event.id).mapped());
    BurstMark end{ std::clamp(found, start.sample + 1, position) - 1, event };
    end.event.utc_seconds = start.event.utc_seconds;
    return end;
}

std::vector<BurstMark>
BurstMarker::settle(const SampleRing& samples, std::uint64_t position, bool is_break)
{
    if (is_break) {
        wait_for_samples(d_tracker.finish());
    }
    std::vector<BurstMark> marks;
    for (; !d_waiting.empty() &&
           (is_break || d_waiting.front().edge.search_until() <= position);
         d_waiting.pop_front()) {
        marks.push_back(mark(d_waiting.front(), samples, position));
    }

    std::uint64_t undecided =
        std::min(position, d_tracker.undecided_from().value_or(position));
    for (const Waiting& waiting : d_waiting) {
        undecided = std::min(undecided, waiting.edge.sample);
    }
    // An edge is sought up to a chunk before where the chunks have it.
    const std::uint64_t held = is_break ? 0
                                        : std::min({ position - undecided + d_chunk_size,
                                                     most_held_samples - 1,
                                                     position });
    d_settled_until = std::max(d_settled_until, position - held);
    return marks;
}

} // namespace gr::sparsefft
