// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/chunk_spectrum.h"
#include "signals/closer_look.h"
#include "signals/measured_spectrum.h"
#include "signals/stretch.h"
#include "signals/track_event.h"

#include <gnuradio/sparsefft/engine/samples.h>
#include <gnuradio/sparsefft/signals/config.h>

#include <memory>
#include <optional>
#include <vector>

namespace gr::sparsefft {

// What a detector's owner knows, beyond the user's options.
struct DetectorSetting {
    bool is_real = false;
    // Whether `appeared` events are wanted, and soon. The ended ones are the same.
    bool announces = false;
    // As in the engine.
    double min_snr_db = SparseFFTConfig{}.min_snr_db;
};

// Turns samples, and the engine's detections in them, into one row for each transmission.
// The engine measures the lines that last, so its plan may skip samples. One thread
// drives it.
class Detector
{
public:
    Detector(const DetectorConfig& config, const DetectorSetting& setting);
    ~Detector();

    // Before the first samples, and after every gap, retune or change of rate.
    void begin(const Stretch& stretch);
    // The stretch's next samples, of any precision.
    void feed(SampleView samples);
    // The same, of which it reads only what `min_burst` needs.
    void feed(SampleReader& reader, std::size_t first, std::size_t count);

    // Where `min_burst` lets it skip samples, it then reads those around each edge that
    // it finds. They lie up to look_back_samples() behind the last that was fed.
    void look_back_with(LookBack look_back);
    std::uint64_t look_back_samples() const;

    // The engine's chunks, in order, each with its detections and after its samples were
    // fed. They may lag behind, even past begin().
    void take(const ChunkSpectrum& chunk);
    // No chunk still to come starts before this sample. Events wait for it.
    void expect_chunks_from(std::uint64_t sample);
    // Ends every signal. No chunk may be outstanding.
    void finish();

    // Both apply from now on. Ranges are in Hz.
    void configure(const DetectorConfig& config);
    void select(const Selection& selection);

    // What has happened since the last call.
    std::vector<TrackEvent> events();
    // No signal that has yet to appear starts before this sample.
    std::uint64_t settled_until() const;
    // How many looks have been tracked. open() changes only with this.
    std::uint64_t looks() const;
    // The signals that have appeared and go on, as far as they have been tracked.
    std::vector<TrackEvent> open() const;

    // Of the frames at the latest tuning that were read since the last call. Both are
    // empty with a `min_burst` of 0, which reads none.
    MeasuredSpectrum recent_spectrum();
    // Of all frames since the last change of rate, over all that the tunings cover.
    MeasuredSpectrum total_spectrum();

    // The weakest lasting line that is sure to have been found so far, over the noise.
    // The engine's plan may reach further.
    double reached_snr_db() const;
    // The shortest burst that is sure to be seen, in samples. None: as the engine's plan.
    std::optional<std::uint64_t> shortest_burst() const;
    // How many frames had samples at full scale.
    std::uint64_t clipped_frames() const;
    // The stretch's samples before this one are finite. Later ones may be, too.
    std::uint64_t finite_until() const;

private:
    class Impl;
    std::unique_ptr<Impl> d_impl;
};

} // namespace gr::sparsefft
