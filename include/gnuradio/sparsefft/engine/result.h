// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sparsefft/engine/config.h>

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gr::sparsefft {

inline constexpr std::size_t floor_steps = 256;

//! Stands for a power of exactly zero, so that every level in dB is finite.
inline constexpr double silence_db = -400;

//! One signal in one chunk. Frequencies are in cycles per sample, and times in samples.
struct Detection {
    //! Half way through it: a carrier's mean frequency, or the middle of a band.
    double frequency = 0;
    //! What holds 99% of its power. 0 for a line.
    double bandwidth = 0;
    //! What a line's frequency gains with each sample. 0 unless the samples show a drift.
    double drift = 0;
    //! Its first sample and the one after its last, from the chunk's first.
    std::int64_t start = 0;
    std::int64_t end = 0;
    //! In dBFS while it lasts. A cosine of peak A has 20 log10 A, steady or modulated.
    double power_db = 0;
    //! Its power over `floor_db` at its frequency.
    double snr_db = 0;
    //! A line is amplitude * exp(2 pi i t (frequency + drift (t - N) / 2)). Else NaN.
    std::complex<double> amplitude;

    //! Standard errors. `time_error` is that of `start`, and of `end`.
    double frequency_error = 0;
    double bandwidth_error = 0;
    double drift_error = 0;
    double time_error = 0;
};

//! A range that holds power which no steady line explains. Edges are in cycles per
//! sample, and the power is the mean over the whole chunk.
struct Band {
    double low = 0;
    double high = 0;
    double power_db = 0;
};

//! What one chunk holds. Its lines and its bands are two views of `detections`.
struct SparseFFTResult {
    // The lines that move by under a bin, each as the steady tone that fits it best. The
    // five vectors run in step, strongest line first.

    //! Cycles per sample: in [-0.5, 0.5), or for real input in [0, 0.5].
    std::vector<double> frequencies;
    //! With the phase at the first sample. A full-scale tone has magnitude 1.
    std::vector<std::complex<double>> amplitudes;
    //! Each line's power over `floor_db` at its frequency.
    std::vector<double> snr_db;
    //! Each line's nearest DFT bin, in [0, N).
    std::vector<std::int64_t> indices;
    //! Each line's amplitude, scaled as a DFT value.
    std::vector<std::complex<double>> values;

    //! The other detections, by lower edge. Those that take turns in one range are one
    //! band. A narrow band can lie within a much wider one.
    std::vector<Band> bands;
    //! How many steady lines were found, those beyond `sparsity` too.
    std::size_t estimated_sparsity = 0;
    //! Total noise power in dBFS, without lines and bands.
    double noise_db = silence_db;
    //! The local floor from -0.5 (real input: 0) to 0.5, both ends included, as the
    //! `noise_db` of white noise at that level.
    std::array<double, floor_steps> floor_db{};

    Algorithm algorithm = Algorithm::dense;
    //! Distinct samples.
    std::size_t samples_read = 0;
    //! The weakest line that the plan finds.
    double min_snr_db = 0;
    //! The shortest burst that the plan is sure to see.
    std::size_t min_burst = 0;
    //! Seconds on the device.
    double computation_time = 0;
    //! The samples in a frame, which has as many channels.
    std::size_t frame_size = 0;

    //! One for each signal, strongest first.
    std::vector<Detection> detections;

    //! What the plan's window reaches.
    double dynamic_range_db = max_dynamic_range_db;
    //! A signal stood further than that over the noise, and may hide weak neighbours.
    bool exceeds_dynamic_range = false;
};

//! What to tell the user, if a signal exceeded a `dynamic_range_db` that can be raised.
std::optional<std::string> dynamic_range_warning(const SparseFFTResult& result);

//! The result for one chunk of a stream.
struct ChunkReport {
    //! The chunk's first sample in the stream.
    std::uint64_t start = 0;
    //! False if NaN or infinity was among the samples read. The result then has no lines
    //! or bands, and its levels are NaN.
    bool finite = true;
    SparseFFTResult result;
};

//! What the options come to for one chunk length. It never depends on the samples.
struct PlanSummary {
    Algorithm algorithm = Algorithm::dense;
    std::size_t frame_size = 0;
    std::size_t frame_count = 0;
    double min_snr_db = 0;
    std::size_t min_burst = 0;
    double dynamic_range_db = max_dynamic_range_db;
};

} // namespace gr::sparsefft
