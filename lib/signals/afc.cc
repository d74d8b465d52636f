// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/afc.h"

#include "signals/strongest_signal.h"

#include <algorithm>
#include <cmath>

namespace gr::sparsefft {

void Afc::add_chunk(const ChunkSpectrum& chunk, const FrequencyRanges& search_ranges)
{
    TrackerConfig tracking;
    // As in the follower: a beacon's keying must not end it.
    tracking.hold_chunks += 2;
    d_tracker.update(chunk, tracking);
    const std::optional<PresentSignal> signal =
        strongest_signal(d_tracker.present(), search_ranges, d_followed);
    if (!signal) {
        coast();
        return;
    }

    const double rate = chunk.sample_rate;
    const std::uint64_t middle = chunk.start + chunk.fft_size / 2;
    const bool joins = d_latest && signal->id == d_followed &&
                       d_latest->sample_rate == rate &&
                       d_latest->center_freq == chunk.center_freq &&
                       chunk.start <= d_latest->chunk_end && middle > d_latest->ramp.from;
    if (!joins) {
        coast();
    }
    const Ramp now{ middle,
                    (frequency_of(*signal, chunk) - chunk.center_freq) / rate,
                    signal->drift / (rate * rate) };
    if (joins) {
        Ramp link = d_latest->ramp;
        link.drift =
            (now.frequency - link.frequency) / static_cast<double>(middle - link.from);
        add_ramp(link.starting_at(d_latest->waits_from));
    }
    d_followed = signal->id;
    // One chunk shows no drift in a band, so the whole of a first one waits.
    d_latest = { now,
                 joins ? middle : chunk.start,
                 chunk.start + chunk.fft_size,
                 chunk.fft_size,
                 rate,
                 chunk.center_freq };
}

// At the chunk's middle. The tracker averages for long, and so lags on a curve. It is
// therefore held to what the latest few detections allow.
double Afc::frequency_of(const PresentSignal& signal, const ChunkSpectrum& chunk)
{
    const double reach = signal.bandwidth / 2 + gate_errors * signal.frequency_error;
    if (chunk.detections && signal.is_seen) {
        // They come strongest first.
        const auto own =
            std::find_if(chunk.detections->begin(),
                         chunk.detections->end(),
                         [&](const Detection& one) {
                             return std::abs(one.frequency - signal.frequency) < reach;
                         });
        if (own != chunk.detections->end()) {
            d_curve.add(static_cast<double>(chunk.start) +
                            static_cast<double>(own->start + own->end) / 2,
                        { own->frequency, own->frequency_error });
        }
    }
    const std::optional<Estimate> recent = d_curve.at(
        static_cast<double>(chunk.start) + static_cast<double>(chunk.fft_size) / 2);
    constexpr double allowed_errors = 2;
    return recent ? std::clamp(signal.frequency,
                               recent->value - allowed_errors * recent->error,
                               recent->value + allowed_errors * recent->error)
                  : signal.frequency;
}

void Afc::add_ramp(const Ramp& ramp)
{
    while (!d_ramps.empty() && d_ramps.back().from >= ramp.from) {
        d_ramps.pop_back();
    }
    d_ramps.push_back(ramp);
}

// The drift carries on through a tail that is too short for a chunk. Then the oscillator
// stays where it is.
void Afc::coast()
{
    if (d_latest) {
        const std::uint64_t end = d_latest->chunk_end + d_latest->chunk_size;
        add_ramp(d_latest->ramp.starting_at(d_latest->waits_from));
        add_ramp({ end, d_latest->ramp.frequency_at(end), 0 });
        d_latest.reset();
        d_curve.clear();
    }
}

std::uint64_t Afc::settle(std::uint64_t position, bool is_break)
{
    // A chunk that joins on would have come by now.
    if (is_break || (d_latest && position > d_latest->chunk_end)) {
        coast();
    }
    return d_latest ? std::min(position, d_latest->waits_from) : position;
}

void Afc::apply(std::uint64_t position, std::complex<float>* samples, std::size_t count)
{
    // The recurrence in turn() keeps a float's precision for far longer than this.
    constexpr std::uint64_t most_samples = 4096;
    for (const std::uint64_t end = position + count; position < end;) {
        while (d_ramps.size() > 1 && d_ramps[1].from <= position) {
            d_ramps.pop_front();
        }
        const std::uint64_t until = std::min(
            { end, position + most_samples, d_ramps.size() > 1 ? d_ramps[1].from : end });
        turn(d_ramps.front(), position, samples, until - position);
        samples += until - position;
        position = until;
    }
}

// VOLK's rotator has no drift.
void Afc::turn(const Ramp& ramp,
               std::uint64_t position,
               std::complex<float>* samples,
               std::size_t count)
{
    const auto back_by = [](double cycles) {
        return std::polar(1.0, -2 * M_PI * cycles);
    };
    const double frequency = ramp.frequency_at(position);
    const std::complex<double> bend = back_by(ramp.drift);
    std::complex<double> step = back_by(frequency + ramp.drift / 2);
    std::complex<double> phasor = back_by(d_phase);
    for (std::size_t index = 0; index < count; ++index) {
        samples[index] *= std::complex<float>(phasor);
        phasor *= step;
        step *= bend;
    }
    const auto length = static_cast<double>(count);
    d_phase = std::remainder(d_phase + length * (frequency + ramp.drift * length / 2), 1);
}

} // namespace gr::sparsefft
