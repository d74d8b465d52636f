// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/sweeper.h"

#include "core/message.h"

#include <algorithm>
#include <cmath>

namespace gr::sparsefft {

void validate(const SweeperConfig& config)
{
    require(!config.ranges.empty(), "ranges must hold at least one (low, high) pair");
    // Far above any receiver, and a count of steps stays exact.
    constexpr double highest_hz = 1e15;
    for (const FrequencyRange& range : config.ranges) {
        require(-highest_hz < range.low && range.low < range.high &&
                    range.high < highest_hz,
                "ranges has (",
                range.low,
                ", ",
                range.high,
                "), and each must be two finite frequencies, the lower first");
    }
    const auto require_seconds = [](const char* option, double value) {
        require(std::isfinite(value) && value >= 0,
                option,
                " (",
                value,
                ") must be a finite number, 0 or more");
    };
    require_seconds("dwell_seconds", config.dwell_seconds);
    require_seconds("settle_seconds", config.settle_seconds);
    require(config.overlap >= 0 && config.overlap < 1,
            "overlap (",
            config.overlap,
            ") must be 0 or more, and under 1");
}

SweepStep Sweeper::update(const ChunkSpectrum& chunk, const SweeperConfig& config)
{
    SweepStep step;
    const std::uint64_t end = chunk.start + chunk.fft_size;
    if (d_stop) {
        // A source lands only near where it is told to, and may say so later.
        if (std::abs(chunk.center_freq - d_stop->center) < d_stop->width / 2 &&
            d_arrived_at != chunk.center_freq) {
            d_arrived_at = chunk.center_freq;
            d_since = chunk.start;
        }
        d_since = std::min(d_since, end);
        const double seconds = static_cast<double>(end - d_since) / chunk.sample_rate;
        // Longer than any source's buffers, and than the chunks that were on their way.
        const double patience = config.settle_seconds + 2 + 64 * chunk.seconds();
        if (seconds < (d_arrived_at ? config.dwell_seconds : patience)) {
            return step;
        }
        if (!d_arrived_at) {
            step.missed = d_stop->center;
        }
    }
    const Stop stop = next_stop(config, chunk.sample_rate);
    // A range that fits in one tuning is left in peace.
    if (!d_stop || stop.center != d_stop->center || d_arrived_at != chunk.center_freq) {
        step.center = stop.center;
        d_arrived_at.reset();
    }
    d_stop = stop;
    d_since = end;
    return step;
}

// Each range is cut into the fewest equal parts that fit in a tuning less its overlap.
Sweeper::Stop Sweeper::next_stop(const SweeperConfig& config, double sample_rate)
{
    for (;; ++d_range, d_step = 0) {
        if (d_range >= config.ranges.size()) {
            d_range = d_step = 0;
            ++d_sweeps;
        }
        const auto [low, high] = config.ranges[d_range];
        const double parts =
            std::max(1.0, std::ceil((high - low) / (sample_rate * (1 - config.overlap))));
        if (const auto part = static_cast<double>(d_step); part < parts) {
            ++d_step;
            const double width = (high - low) / parts;
            return { low + (part + 0.5) * width,
                     parts > 1 ? width : sample_rate * (1 - config.overlap) };
        }
    }
}

} // namespace gr::sparsefft
