// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/sparsefft/signals/config.h>

#include "core/message.h"

#include <array>
#include <cmath>

namespace gr::sparsefft {
namespace {

void require_amount(const char* option, double value)
{
    require(std::isfinite(value) && value >= 0,
            option,
            " (",
            value,
            ") must be a finite number, 0 or more");
}

} // namespace

std::string_view to_string(LogFormat format)
{
    constexpr std::array<std::string_view, 4> names{ "auto", "csv", "jsonl", "sigmf" };
    const auto index = static_cast<std::size_t>(format);
    require(index < names.size(), "format (", index, ") is not a choice");
    return names[index];
}

void validate(const TrackerConfig& config)
{
    require_amount("hold_seconds", config.hold_seconds);
    require_amount("hold_chunks", static_cast<double>(config.hold_chunks));
    require_amount("tolerance_hz", config.tolerance_hz);
}

void validate(const ReceiverConfig& config)
{
    require(std::abs(config.ppm) < 1e6,
            "ppm (",
            config.ppm,
            ") must be a number between -1000000 and 1000000");
    require_amount("settle_seconds", config.settle_seconds);
}

void validate(const DetectorConfig& config)
{
    require_amount("hold", config.hold.value_or(0));
    require_amount("min_burst", static_cast<double>(config.min_burst.value_or(0)));
}

void validate(const FollowerConfig& config)
{
    validate(Selection{ config.search_ranges, {}, false, {} });
    require_amount("dead_band_hz", config.dead_band_hz);
    require_amount("settle_seconds", config.settle_seconds);
    require(std::isfinite(config.offset_hz.value_or(0)),
            "offset_hz must be a finite number");
}

void validate(const CancellerConfig& config)
{
    validate(Selection{ config.search_ranges, {}, false, config.min_power_db });
}

} // namespace gr::sparsefft
