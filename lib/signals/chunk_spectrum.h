// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/stretch.h"

#include <gnuradio/sparsefft/engine/result.h>

#include <complex>
#include <cstdint>
#include <optional>
#include <vector>

namespace gr::sparsefft {

// One chunk's results as a block sends them: in Hz, the centre frequency included.
struct ChunkSpectrum {
    struct Line {
        double frequency;
        std::complex<double> amplitude;
        double power_db;
        double snr_db;
    };

    double bin_hz() const { return sample_rate / static_cast<double>(fft_size); }
    double channel_hz() const { return sample_rate / static_cast<double>(frame_size); }
    double seconds() const { return static_cast<double>(fft_size) / sample_rate; }

    std::uint64_t start = 0;
    std::uint64_t fft_size = 1;
    std::uint64_t frame_size = 1;
    double sample_rate = 1;
    double center_freq = 0;
    double noise_db = 0;
    std::vector<Line> lines;
    std::vector<Band> bands;
    // What the lines and bands are views of. A message may lack them. Frequencies and
    // their errors are in Hz, drifts in Hz a second, and times in samples from `start`.
    std::optional<std::vector<Detection>> detections;
    // The first sample's time by the source's clock, if it has one.
    std::optional<double> rx_seconds;
    // The same since 1970: the source's if that is UTC, and else the host's.
    double utc_seconds = 0;
};

// A chunk of `size` samples of this stretch, whose first is the stream's sample `start`.
ChunkSpectrum in_hz(const ChunkReport& report,
                    std::uint64_t start,
                    std::uint64_t size,
                    const Stretch& stretch);

// Gives each chunk its time in seconds from the stream's first sample, through changes of
// rate, and through gaps if the source has a clock.
class StreamClock
{
public:
    // Whether it is of another stream than the last one, which began again.
    bool is_rewound_by(const ChunkSpectrum& chunk) const
    {
        return d_last && chunk.start < d_last->start;
    }

    double start_of(const ChunkSpectrum& chunk)
    {
        double seconds = static_cast<double>(chunk.start) / chunk.sample_rate;
        if (d_last && !is_rewound_by(chunk)) {
            const double counted =
                static_cast<double>(chunk.start - d_last->start) / d_last->sample_rate;
            const double timed = chunk.rx_seconds && d_last->rx_seconds
                                     ? *chunk.rx_seconds - *d_last->rx_seconds
                                     : 0;
            // A double holds a UTC time to a quarter of this.
            constexpr double shortest_gap = 1e-6;
            seconds =
                d_last->seconds + (timed > counted + shortest_gap ? timed : counted);
        }
        d_last = { chunk.start, chunk.sample_rate, chunk.rx_seconds, seconds };
        return seconds;
    }

private:
    struct Mark {
        std::uint64_t start;
        double sample_rate;
        std::optional<double> rx_seconds;
        double seconds;
    };

    std::optional<Mark> d_last;
};

} // namespace gr::sparsefft
