// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/log_rows.h"

#include <nlohmann/json.hpp>

#include <array>
#include <charconv>
#include <cmath>

namespace gr::sparsefft {
namespace {

using Json = nlohmann::ordered_json;

// Scripts count on their places, so a new column goes last.
constexpr std::array list_columns{
    "id",  "start", "duration",     "frequency",    "bandwidth", "drift",  "power_db",
    "low", "high",  "sample_start", "sample_count", "time",      "snr_db", "artefact"
};

// To 13 digits, which drops the rounding errors and keeps a millihertz at 10 GHz.
std::string digits_of(double value)
{
    std::array<char, 32> text{};
    return {
        text.data(),
        std::to_chars(text.begin(), text.end(), value, std::chars_format::general, 13).ptr
    };
}

Json tidy(double value)
{
    if (!std::isfinite(value)) {
        return {};
    }
    const std::string text = digits_of(value);
    std::from_chars(text.data(), text.data() + text.size(), value);
    // Adding zero turns -0 into 0.
    return value + 0.0;
}

Json hundredths(double level_db) { return tidy(std::round(level_db * 100) / 100); }

// Every record has every field, in the order of the log's columns.
Json fields_of(const LogRecord& record)
{
    const bool is_track = record.kind == RecordKind::track;
    const auto of_track = [&](const Json& value) { return is_track ? value : Json(); };
    const std::string time = iso_time(record.utc_seconds);
    return { { "time", time.empty() ? Json() : Json(time) },
             { "kind", to_string(record.kind) },
             { "event", of_track(event_name(record)) },
             { "id", of_track(record.id) },
             { "frequency", tidy(record.frequency) },
             { "bandwidth", tidy(record.bandwidth) },
             { "power_db", hundredths(record.power_db) },
             { "snr_db", hundredths(record.snr_db) },
             { "drift", of_track(tidy(record.drift)) },
             { "low", tidy(record.low) },
             { "high", tidy(record.high) },
             { "start", tidy(record.start) },
             { "duration", tidy(record.duration) },
             { "sample_start", record.sample_start },
             { "sample_count", record.sample_count },
             { "artefact", of_track(std::string(to_string(record.artefact))) } };
}

// No field holds users' text, so none needs quotes.
template <class Cell>
std::string joined(const Json& fields, Columns columns, Cell cell)
{
    std::string row;
    if (columns == Columns::list) {
        for (const char* key : list_columns) {
            row += cell(key, fields.at(key)) + ',';
        }
    } else {
        for (const auto& field : fields.items()) {
            row += cell(field.key(), field.value()) + ',';
        }
    }
    row.back() = '\n';
    return row;
}

} // namespace

std::string csv_header(Columns columns)
{
    return joined(
        fields_of({}), columns, [](const std::string& key, const Json&) { return key; });
}

std::string csv_row(const LogRecord& record, Columns columns)
{
    return joined(fields_of(record), columns, [](const std::string&, const Json& value) {
        if (value.is_number_float()) {
            return digits_of(value.get<double>());
        }
        if (value.is_string()) {
            return value.get<std::string>();
        }
        return value.is_null() ? std::string() : value.dump();
    });
}

std::string json_row(const LogRecord& record) { return fields_of(record).dump() + '\n'; }

} // namespace gr::sparsefft
