// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/sigmf_writer.h"

#include "core/message.h"
#include "signals/log_file.h"
#include "signals/sigmf_annotations.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <regex>

namespace gr::sparsefft {
namespace {

using Json = nlohmann::ordered_json;

std::string checked_datatype(const std::string& datatype)
{
    require(std::regex_match(datatype,
                             std::regex("[cr]((f32|f64|[iu]32|[iu]16)_[lb]e|[iu]8)")),
            "datatype (",
            datatype,
            ") must be one of SigMF's, such as cf32_le, ci16_le, cu8 or rf32_le");
    return datatype;
}

// One that a logger wrote, and that has no annotation, and nothing that a user has added.
bool is_blank(const std::string& text)
{
    const auto document = nlohmann::json::parse(text, nullptr, false);
    if (!document.is_object() || document.size() != 3 || !document.contains("captures") ||
        !document.contains("annotations") || !document["annotations"].empty() ||
        !document.contains("global")) {
        return false;
    }
    const auto& fields = document["global"];
    return fields.contains("core:recorder") &&
           fields["core:recorder"] == "gr-sparsefft" &&
           fields.size() ==
               3 + fields.count("core:sample_rate") + fields.count("core:extensions");
}

// The file is one JSON value with sorted annotations, so each flush replaces it whole.
class SigmfWriter : public LogWriter
{
public:
    explicit SigmfWriter(const LogFile& file)
        : d_global{ { "core:datatype", checked_datatype(file.datatype) },
                    { "core:version", "1.0.0" },
                    { "core:recorder", "gr-sparsefft" } },
          d_file(file.path, file.overwrite, is_blank)
    {
        require(d_file.is_regular(),
                "path (",
                file.path,
                ") must be a regular file for SigMF");
    }

    bool rewrites() const override { return true; }

    void add(const LogRecord& record) override
    {
        if (record.is_withdrawn) {
            withdraw(record.id);
            return;
        }
        // A track's end takes the place of its appearance.
        const bool is_track = record.kind == RecordKind::track;
        const bool replaces = is_track && record.has_ended && withdraw(record.id);
        if (!replaces && is_full()) {
            ++lost_records;
            return;
        }
        if (is_track && !record.has_ended) {
            SigmfAnnotations::Place& place = d_open_tracks[record.id];
            place = d_annotations.add(record);
        } else {
            d_annotations.add(record);
        }
        add_capture(record, false);
        d_is_written = false;
    }

    bool add_tuning(const LogRecord& chunk, bool is_timed) override
    {
        const bool is_new = !is_full() && add_capture(chunk, is_timed);
        d_is_written = d_is_written && !is_new;
        return is_new;
    }

    void flush() override
    {
        if (d_is_written) {
            return;
        }
        // SigMF has one rate for all captures, so several need an extension.
        const bool has_several_rates =
            std::any_of(d_captures.begin(), d_captures.end(), [&](const auto& entry) {
                return entry.second.sample_rate != d_captures.begin()->second.sample_rate;
            });
        Json global = d_global;
        if (!d_captures.empty()) {
            global["core:sample_rate"] = d_captures.begin()->second.sample_rate;
        }
        if (has_several_rates) {
            global["core:extensions"] = Json::array({ Json{ { "name", "sparsefft" },
                                                            { "version", "1.0.0" },
                                                            { "optional", true } } });
        }
        Json captures = Json::array();
        for (const auto& [start, capture] : d_captures) {
            // The first covers the stream from its beginning.
            const std::uint64_t from = captures.empty() ? 0 : start;
            captures.push_back({ { "core:sample_start", from },
                                 { "core:frequency", capture.center_freq } });
            const std::string time =
                iso_time(capture.utc_seconds -
                         static_cast<double>(start - from) / capture.sample_rate);
            if (!time.empty()) {
                captures.back()["core:datetime"] = time;
            }
            if (has_several_rates) {
                captures.back()["sparsefft:sample_rate"] = capture.sample_rate;
            }
        }
        d_file.replace(d_annotations.document(
            Json{ { "global", global }, { "captures", captures } }.dump(2)));
        d_is_written = true;
    }

private:
    // Removes the annotation of a track that has appeared, if there is one.
    bool withdraw(std::uint64_t id)
    {
        const auto open = d_open_tracks.extract(id);
        if (open) {
            d_annotations.remove(open.mapped());
            d_is_written = false;
        }
        return !open.empty();
    }

    // With room to spare for the indentation, and for ends that outgrow an appearance.
    bool is_full() const
    {
        constexpr std::size_t capture_bytes = 200;
        return d_annotations.bytes() + capture_bytes * d_captures.size() >
               most_bytes - most_bytes / 16;
    }

    bool add_capture(const LogRecord& record, bool is_timed)
    {
        // A double holds a UTC time to a quarter of this.
        constexpr double shortest_gap = 1e-6;
        const auto continues = [&](const TrackEvent& capture) {
            const double counted = (static_cast<double>(record.sample_start) -
                                    static_cast<double>(capture.sample_start)) /
                                   capture.sample_rate;
            return capture.center_freq == record.center_freq &&
                   capture.sample_rate == record.sample_rate &&
                   (!is_timed ||
                    std::abs(record.utc_seconds - capture.utc_seconds - counted) <
                        shortest_gap + 0.5 / record.sample_rate);
        };
        const auto after = d_captures.upper_bound(record.sample_start);
        if (after != d_captures.begin() && continues(std::prev(after)->second)) {
            return false;
        }
        if (after != d_captures.end() && continues(after->second)) {
            d_captures.erase(after);
        }
        d_captures.insert_or_assign(record.sample_start, record);
        return true;
    }

    Json d_global;
    WholeFile d_file;
    std::map<std::uint64_t, TrackEvent> d_captures;
    SigmfAnnotations d_annotations{ "track" };
    std::map<std::uint64_t, SigmfAnnotations::Place> d_open_tracks;
    bool d_is_written = false;
};

} // namespace

std::unique_ptr<LogWriter> open_sigmf_log(const LogFile& file)
{
    return std::make_unique<SigmfWriter>(file);
}

} // namespace gr::sparsefft
