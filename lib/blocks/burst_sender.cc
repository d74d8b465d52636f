// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/burst_sender.h"

#include "blocks/event_message.h"
#include "core/message.h"
#include "signals/spectrogram.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gr::sparsefft {

void validate(const BurstConfig& config)
{
    const auto require_positive = [](const char* option, double value) {
        require(std::isfinite(value) && value > 0,
                option,
                " (",
                value,
                ") must be a finite number above 0");
    };
    require_positive("max_burst_seconds", config.max_burst_seconds);
    require_positive("burst_bandwidth", config.burst_bandwidth.value_or(1));
}

BurstSender::BurstSender(gr::block& block, gr::logger_ptr logger)
    : d_port(block, "bursts"), d_logger(std::move(logger))
{
}

void BurstSender::open(SampleType type)
{
    if (d_port.is_connected()) {
        d_cutter.emplace(type);
        d_looks = 0;
    }
}

void BurstSender::configure(const BurstConfig& config)
{
    d_config = config;
    apply_rules();
}

void BurstSender::apply_rules()
{
    if (d_cutter) {
        const double rate = Framing(d_sample_rate, false, {}).nominal_rate;
        const double longest =
            std::clamp(std::round(d_config.max_burst_seconds * rate),
                       1.0,
                       static_cast<double>(BurstCutter::most_held_samples));
        d_cutter->configure(
            { static_cast<std::uint64_t>(longest), d_config.burst_bandwidth });
    }
}

void BurstSender::begin(const Stretch& stretch)
{
    d_sample_rate = stretch.sample_rate;
    apply_rules();
    if (d_cutter) {
        d_cutter->begin(stretch);
    }
}

void BurstSender::feed(SampleView samples)
{
    if (d_cutter) {
        d_cutter->feed(samples);
    }
}

void BurstSender::take(const TrackEvent& event)
{
    if (d_cutter) {
        d_cutter->take(event);
    }
}

void BurstSender::send(const Detector& detector, std::uint64_t first_id)
{
    if (!d_cutter) {
        return;
    }
    std::vector<TrackEvent> tracked;
    if (std::exchange(d_looks, detector.looks()) != detector.looks()) {
        tracked = detector.open();
    }
    for (TrackEvent& event : tracked) {
        event.id += first_id;
    }
    for (const TrackEvent& event : d_cutter->due(tracked, detector.settled_until())) {
        if (d_port.is_full()) {
            lose("a receiver on `bursts` is too slow");
        } else if (const std::optional<Burst> burst = d_cutter->cut(event)) {
            d_port.send(burst_pdu(*burst));
        } else {
            lose("it was found after its samples had gone");
        }
    }
}

// The log hears of the 1st, 10th, 100th and so on.
void BurstSender::lose(const char* cause)
{
    if (++d_lost >= 10 * d_logged) {
        d_logged = d_lost;
        d_logger->warn("a burst is lost, {} so far: {}", d_logged, cause);
    }
}

void BurstSender::close()
{
    if (d_cutter && d_lost > 0) {
        d_logger->warn("bursts lost in all: {}", d_lost.load());
    }
    d_cutter.reset();
}

void BurstSender::flush()
{
    if (const std::size_t left = d_port.flush(); left > 0) {
        d_logger->warn(
            "the stream has ended, and a receiver on `bursts` has {} PDUs still "
            "to take, which it may lose",
            left);
    }
}

} // namespace gr::sparsefft
