// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/event_message.h"

#include "blocks/dictionary.h"

#include <algorithm>
#include <array>
#include <utility>

namespace gr::sparsefft {
namespace {

template <class Value>
using Field = std::pair<const char*, Value TrackEvent::*>;

constexpr std::array<Field<double>, 11> numbers{
    { { "start", &TrackEvent::start },
      { "duration", &TrackEvent::duration },
      { "frequency", &TrackEvent::frequency },
      { "drift", &TrackEvent::drift },
      { "bandwidth", &TrackEvent::bandwidth },
      { "power_db", &TrackEvent::power_db },
      { "low", &TrackEvent::low },
      { "high", &TrackEvent::high },
      { "utc_seconds", &TrackEvent::utc_seconds },
      { "sample_rate", &TrackEvent::sample_rate },
      { "center_freq", &TrackEvent::center_freq } }
};
constexpr std::array<Field<std::uint64_t>, 2> counts{
    { { "sample_start", &TrackEvent::sample_start },
      { "sample_count", &TrackEvent::sample_count } }
};

using Entries = std::vector<std::pair<const char*, pmt::pmt_t>>;

// A reader sees them in this order.
pmt::pmt_t dictionary_of(const Entries& entries)
{
    pmt::pmt_t dictionary = pmt::make_dict();
    for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
        dictionary = pmt::acons(pmt::intern(entry->first), entry->second, dictionary);
    }
    return dictionary;
}

Artefact read_artefact(const pmt::pmt_t& value)
{
    const auto* name = pmt::is_symbol(value) ? std::find(artefact_names.begin(),
                                                         artefact_names.end(),
                                                         pmt::symbol_to_string(value))
                                             : artefact_names.end();
    require(name != artefact_names.end(),
            "artefact must be empty, dc, image or overload");
    return static_cast<Artefact>(name - artefact_names.begin());
}

pmt::pmt_t noise_density_of(const TrackEvent& event)
{
    return pmt::from_double(event.noise_db - 10 * std::log10(event.sample_rate));
}

} // namespace

pmt::pmt_t event_message(const TrackEvent& event)
{
    Entries entries{ { "id", pmt::from_uint64(event.id) },
                     { "event", pmt::intern(event_name(event)) } };
    for (const auto& [key, field] : numbers) {
        entries.emplace_back(key, pmt::from_double(event.*field));
    }
    for (const auto& [key, field] : counts) {
        entries.emplace_back(key, pmt::from_uint64(event.*field));
    }
    entries.emplace_back("snr_db", pmt::from_double(event.snr_db));
    entries.emplace_back("artefact", pmt::intern(std::string(to_string(event.artefact))));
    return dictionary_of(entries);
}

TrackEvent read_event(const pmt::pmt_t& message)
{
    const Dictionary keys(message);
    TrackEvent event;
    event.id = keys.count("id");
    event.has_ended = keys.at("event") == pmt::intern("ended");
    event.is_withdrawn = keys.at("event") == pmt::intern("withdrawn");
    require(keys.at("event") == pmt::intern(event_name(event)),
            "event must be appeared, ended or withdrawn");
    for (const auto& [key, field] : numbers) {
        event.*field =
            field == &TrackEvent::drift ? keys.number_or_nan(key) : keys.number(key);
    }
    for (const auto& [key, field] : counts) {
        event.*field = keys.count(key);
    }
    // Events from earlier versions lack these two.
    event.snr_db = keys.has("snr_db") ? keys.number_or_nan("snr_db") : NAN;
    if (keys.has("artefact")) {
        event.artefact = read_artefact(keys.at("artefact"));
    }
    require(event.sample_rate > 0, "sample_rate must be above 0");
    return event;
}

pmt::pmt_t burst_tag_value(const TrackEvent& event)
{
    // As gr-iridium's own ids.
    constexpr std::uint64_t id_step = 10;
    // A uint64 holds this many seconds as nanoseconds.
    constexpr double latest_seconds = 1.8e10;
    const double seconds = std::clamp(event.utc_seconds, 0.0, latest_seconds);
    const double noise_in_band_db =
        event.noise_db + 10 * std::log10(event.bandwidth / event.sample_rate);
    return dictionary_of(
        { { "burst_id", pmt::from_uint64(event.id) },
          { "relative_frequency",
            pmt::from_double((event.frequency - event.center_freq) / event.sample_rate) },
          { "center_frequency", pmt::from_double(event.center_freq) },
          { "magnitude", pmt::from_double(event.power_db) },
          { "sample_rate", pmt::from_double(event.sample_rate) },
          { "noise_density", noise_density_of(event) },
          { "bandwidth", pmt::from_double(event.bandwidth) },
          { "snr_db", pmt::from_double(event.power_db - noise_in_band_db) },
          { "id", pmt::from_uint64(id_step * event.id) },
          { "noise", noise_density_of(event) },
          { "timestamp", pmt::from_uint64(static_cast<std::uint64_t>(seconds * 1e9)) } });
}

pmt::pmt_t burst_pdu(const Burst& burst)
{
    const auto& [event, cutout] = burst;
    const std::size_t size = cutout.samples.size();
    Entries entries{
        { "burst_id", pmt::from_uint64(event.id) },
        { "center_frequency", pmt::from_double(cutout.center_freq) },
        { "relative_frequency",
          pmt::from_double(cutout.center_freq - event.center_freq) },
        { "sample_rate", pmt::from_double(cutout.sample_rate) },
        { "magnitude", pmt::from_double(event.snr_db) },
        { "power_db", pmt::from_double(event.power_db) },
        { "noise_density", noise_density_of(event) },
        { "bandwidth", pmt::from_double(event.bandwidth) },
        { "start_time", pmt::from_double(cutout.start) },
        { "duration", pmt::from_double(static_cast<double>(size) / cutout.sample_rate) },
        { "start_offset", pmt::from_uint64(cutout.first_sample) },
        { "end_offset", pmt::from_uint64(cutout.first_sample + size * cutout.decimation) }
    };
    if (cutout.is_cut_short) {
        entries.emplace_back("cut_short", pmt::PMT_T);
    }
    return pmt::cons(dictionary_of(entries), pmt::init_c32vector(size, cutout.samples));
}

} // namespace gr::sparsefft
