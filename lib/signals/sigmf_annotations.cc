// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/sigmf_annotations.h"

#include "core/message.h"

#include <nlohmann/json.hpp>

#include <array>
#include <charconv>
#include <cmath>

namespace gr::sparsefft {
namespace {

using Json = nlohmann::ordered_json;

// Empty if the value is not known.
std::string clause(const char* name,
                   double value,
                   std::chars_format format,
                   int precision,
                   const char* unit)
{
    if (!std::isfinite(value)) {
        return {};
    }
    // The largest double has 309 digits.
    std::array<char, 320> text{};
    char* end = std::to_chars(text.begin(), text.end(), value, format, precision).ptr;
    return message(", ", name, std::string(text.data(), end), unit);
}

// recordings/annotations.py knows an earlier run's annotations by this wording.
std::string comment_on(const LogRecord& record)
{
    using Format = std::chars_format;
    std::string text = clause("", record.power_db, Format::fixed, 1, " dBFS");
    if (record.kind == RecordKind::track) {
        text += record.has_ended
                    ? clause("drift ", record.drift, Format::general, 4, " Hz/s")
                    : ", not ended";
    }
    text += clause("SNR ", record.snr_db, Format::fixed, 1, " dB");
    if (record.artefact != Artefact::none) {
        text += message(", artefact ", to_string(record.artefact));
    }
    return text.erase(0, 2);
}

} // namespace

SigmfAnnotations::SigmfAnnotations(std::string track_word, std::string generator)
    : d_track_word(std::move(track_word)), d_generator(std::move(generator))
{
}

SigmfAnnotations::Place SigmfAnnotations::add(const LogRecord& record)
{
    Json object{ { "core:sample_start", record.sample_start },
                 { "core:sample_count", record.sample_count } };
    // SigMF wants both or neither.
    if (std::isfinite(record.low) && std::isfinite(record.high)) {
        object["core:freq_lower_edge"] = record.low;
        object["core:freq_upper_edge"] = record.high;
    }
    object["core:label"] = record.kind == RecordKind::track
                               ? d_track_word + ' ' + std::to_string(record.id)
                               : to_string(record.kind);
    object["core:comment"] = comment_on(record);
    if (!d_generator.empty()) {
        object["core:generator"] = d_generator;
    }
    return keep(record.sample_start, object.dump());
}

SigmfAnnotations::Place SigmfAnnotations::keep(std::uint64_t sample_start,
                                               std::string object)
{
    const Place place{ sample_start, d_added++ };
    d_bytes += object.size();
    d_objects.emplace(place, std::move(object));
    return place;
}

void SigmfAnnotations::remove(const Place& place)
{
    d_bytes -= d_objects.at(place).size();
    d_objects.erase(place);
}

std::string SigmfAnnotations::document(std::string_view others) const
{
    require(others.size() > 2 && others.back() == '}',
            "SigMF metadata must be a JSON object that holds global");
    others.remove_suffix(1);
    std::string text(others.substr(0, others.find_last_not_of(" \n") + 1));
    // recordings/sigmf_metadata.py reads a large file by this layout.
    text += ",\n  \"annotations\": [";
    const char* separator = "\n    ";
    for (const auto& entry : d_objects) {
        text.append(std::exchange(separator, ",\n    ")).append(entry.second);
    }
    text += "\n  ]\n}\n";
    return text;
}

} // namespace gr::sparsefft
