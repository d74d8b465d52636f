// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/tuning.h"

#include "core/message.h"

#include <gnuradio/sparsefft/signals/config.h>

#include <algorithm>
#include <cmath>

namespace gr::sparsefft {
namespace {

bool is_plain_number(const pmt::pmt_t& value)
{
    return pmt::is_real(value) || pmt::is_integer(value) || pmt::is_uint64(value);
}

double to_number(const char* name, const pmt::pmt_t& value)
{
    require(is_plain_number(value), name, " (", value, ") must be a number");
    return pmt::is_uint64(value) ? static_cast<double>(pmt::to_uint64(value))
                                 : pmt::to_double(value);
}

Timestamp later(Timestamp time, double seconds)
{
    const double total = time.fraction + seconds;
    const double whole = std::floor(total);
    return { time.seconds + static_cast<std::uint64_t>(static_cast<std::int64_t>(whole)),
             total - whole };
}

double seconds_between(Timestamp from, Timestamp to)
{
    return static_cast<double>(static_cast<std::int64_t>(to.seconds - from.seconds)) +
           (to.fraction - from.fraction);
}

} // namespace

Timestamp to_timestamp(const pmt::pmt_t& value)
{
    const bool is_pair = pmt::is_tuple(value) && pmt::length(value) == 2;
    const pmt::pmt_t seconds = is_pair ? pmt::tuple_ref(value, 0) : pmt::PMT_NIL;
    require(pmt::is_uint64(seconds) ||
                (pmt::is_integer(seconds) && pmt::to_long(seconds) >= 0),
            "rx_time (",
            value,
            ") must be a tuple of whole seconds and a fraction");
    const double fraction = to_number("rx_time's fraction", pmt::tuple_ref(value, 1));
    require(
        std::isfinite(fraction), "rx_time's fraction (", fraction, ") must be finite");
    return later({ pmt::to_uint64(seconds), 0 }, fraction);
}

double checked_sample_rate(double sample_rate)
{
    require(std::isfinite(sample_rate) && sample_rate > 0,
            "sample_rate (",
            sample_rate,
            ") must be a finite number above 0");
    return sample_rate;
}

double checked_center_freq(double center_freq)
{
    require(std::isfinite(center_freq),
            "center_freq (",
            center_freq,
            ") must be a finite number");
    return center_freq;
}

void Announcement::read_tag(const pmt::pmt_t& key, const pmt::pmt_t& value)
{
    static const pmt::pmt_t rate_key = pmt::intern("rx_rate");
    static const pmt::pmt_t freq_key = pmt::intern("rx_freq");
    static const pmt::pmt_t time_key = pmt::intern("rx_time");
    if (key == rate_key) {
        sample_rate = checked_sample_rate(to_number("rx_rate", value));
    } else if (key == freq_key) {
        center_freq = checked_center_freq(to_number("rx_freq", value));
    } else if (key == time_key) {
        time = to_timestamp(value);
    }
}

Retune read_freq_message(const pmt::pmt_t& message)
{
    static const pmt::pmt_t key = pmt::intern("freq");
    static const pmt::pmt_t settle_key = pmt::intern("settle_seconds");
    pmt::pmt_t value = pmt::PMT_NIL;
    pmt::pmt_t settle = pmt::from_double(0);
    if (pmt::is_pair(message) && pmt::car(message) == key) {
        value = pmt::cdr(message);
    } else if (pmt::is_dict(message)) {
        value = pmt::dict_ref(message, key, pmt::PMT_NIL);
        settle = pmt::dict_ref(message, settle_key, settle);
    }
    require(is_plain_number(value),
            "a freq message (",
            message,
            ") must be a pair or a dictionary with a number under freq");
    const Retune retune{ to_number("freq", value), to_number("settle_seconds", settle) };
    validate(ReceiverConfig{ 0, retune.settle_seconds });
    return retune;
}

TuningLog::TuningLog(double sample_rate, double center_freq)
    : d_entries{ { 0, { sample_rate, center_freq, std::nullopt } } }
{
}

bool TuningLog::announce(std::uint64_t position, const Announcement& news)
{
    if (!news.sample_rate && !news.center_freq && !news.time && !news.ppm) {
        return false;
    }
    const Tuning expected = at(position);
    // Soapy marks an overflow by repeating both, and by nothing else.
    const bool overflowed = news.sample_rate && news.center_freq && !news.time;
    const double jump_seconds =
        news.time && expected.time ? seconds_between(*expected.time, *news.time) : 0;
    const bool jumped = std::abs(jump_seconds) * expected.sample_rate > 0.5;
    const Tuning now{ news.sample_rate.value_or(expected.sample_rate),
                      news.center_freq.value_or(expected.center_freq),
                      news.time ? news.time : expected.time,
                      expected.seconds + (jumped ? std::max(0.0, jump_seconds) : 0),
                      news.ppm.value_or(expected.ppm) };
    const bool retuned = now.sample_rate != expected.sample_rate ||
                         now.center_freq != expected.center_freq ||
                         now.ppm != expected.ppm;
    record(position, now);
    return retuned || overflowed || jumped;
}

void TuningLog::forget_time(std::uint64_t position)
{
    Tuning tuning = at(position);
    tuning.time.reset();
    record(position, tuning);
}

void TuningLog::record(std::uint64_t position, const Tuning& tuning)
{
    if (d_entries.back().position == position) {
        d_entries.pop_back();
    }
    d_entries.push_back({ position, tuning });
}

Tuning TuningLog::at(std::uint64_t position) const
{
    const auto after = std::partition_point(
        d_entries.begin() + 1, d_entries.end(), [=](const Entry& entry) {
            return entry.position <= position;
        });
    const Entry& entry = *std::prev(after);
    Tuning tuning = entry.tuning;
    const auto samples = static_cast<double>(position - entry.position);
    tuning.seconds += samples / tuning.corrected().sample_rate;
    // The source's clock runs on the same oscillator, so it keeps the stated rate.
    if (tuning.time) {
        tuning.time = later(*tuning.time, samples / tuning.sample_rate);
    }
    return tuning;
}

void TuningLog::forget_before(std::uint64_t position)
{
    while (d_entries.size() > 1 && d_entries[1].position <= position) {
        d_entries.pop_front();
    }
}

} // namespace gr::sparsefft
