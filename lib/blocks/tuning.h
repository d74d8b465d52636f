// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sparsefft/engine/selection.h>
#include <pmt/pmt.h>

#include <cstdint>
#include <deque>
#include <optional>

namespace gr::sparsefft {

// As in an rx_time tag.
struct Timestamp {
    std::uint64_t seconds = 0;
    double fraction = 0;
};

// Throws std::invalid_argument.
Timestamp to_timestamp(const pmt::pmt_t& value);

// What one sample means in the world.
struct Tuning {
    double sample_rate = 1;
    double center_freq = 0;
    std::optional<Timestamp> time;
    // From the stream's first sample, with the gaps that the source's clock has shown.
    double seconds = 0;
    // Of the oscillator that makes the rate and the centre frequency.
    double ppm = 0;

    // With the true rate and centre frequency.
    Tuning corrected() const
    {
        const double scale = 1 + ppm / 1e6;
        return { sample_rate * scale, center_freq * scale, time, seconds, 0 };
    }

    double to_hz(double cycles_per_sample) const
    {
        return center_freq + cycles_per_sample * sample_rate;
    }

    Selection to_cycles(Selection selection) const
    {
        for (FrequencyRanges* ranges :
             { &selection.search_ranges, &selection.ignore_ranges }) {
            for (FrequencyRange& range : *ranges) {
                range = { (range.low - center_freq) / sample_rate,
                          (range.high - center_freq) / sample_rate };
            }
        }
        return selection;
    }
};

// What the tags on one sample, or the setters, have said.
struct Announcement {
    std::optional<double> sample_rate;
    std::optional<double> center_freq;
    std::optional<Timestamp> time;
    std::optional<double> ppm;

    // Takes in an rx_rate, rx_freq or rx_time tag, and passes over any other. Throws
    // std::invalid_argument if its value makes no sense.
    void read_tag(const pmt::pmt_t& key, const pmt::pmt_t& value);
};

struct Retune {
    double center_freq = 0;
    // How much of the stream its sender wants left out.
    double settle_seconds = 0;
};

// A ("freq" . Hz) pair, or a dictionary with that key and perhaps `settle_seconds`.
Retune read_freq_message(const pmt::pmt_t& message);

// Each returns its argument, or throws std::invalid_argument.
double checked_sample_rate(double sample_rate);
double checked_center_freq(double center_freq);

// A stream's tunings, kept until the chunks that they describe have been reported.
class TuningLog
{
public:
    TuningLog(double sample_rate, double center_freq);

    // Returns whether the stream breaks here, by a retune or by lost samples. Positions
    // must not fall.
    bool announce(std::uint64_t position, const Announcement& news);

    // After a gap of unknown length.
    void forget_time(std::uint64_t position);

    // As stated, and not corrected.
    Tuning at(std::uint64_t position) const;
    void forget_before(std::uint64_t position);

private:
    struct Entry {
        std::uint64_t position;
        Tuning tuning;
    };

    void record(std::uint64_t position, const Tuning& tuning);

    std::deque<Entry> d_entries;
};

} // namespace gr::sparsefft
