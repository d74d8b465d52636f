// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/detector.h"

#include "signals/chunk_tracker.h"

#include <cmath>
#include <utility>

namespace gr::sparsefft {

class Detector::Impl
{
public:
    void add(const std::vector<TrackEvent>& more)
    {
        events.insert(events.end(), more.begin(), more.end());
    }

    DetectorConfig config;
    DetectorSetting setting;
    ChunkTracker tracker;
    std::vector<TrackEvent> events;
};

Detector::Detector(const DetectorConfig& config, const DetectorSetting& setting)
    : d_impl(std::make_unique<Impl>())
{
    configure(config);
    d_impl->setting = setting;
}

Detector::~Detector() = default;

void Detector::begin(const Stretch&) {}
void Detector::feed(SampleView) {}
void Detector::feed(SampleReader&, std::size_t, std::size_t) {}
void Detector::take(const ChunkSpectrum& chunk)
{
    d_impl->add(d_impl->tracker.update(chunk, {}));
}
void Detector::expect_chunks_from(std::uint64_t) {}
void Detector::finish() { d_impl->add(d_impl->tracker.finish()); }
void Detector::configure(const DetectorConfig& config)
{
    validate(config);
    d_impl->config = config;
}
void Detector::select(const Selection& selection) { validate(selection); }
std::vector<TrackEvent> Detector::events() { return std::exchange(d_impl->events, {}); }
double Detector::reached_snr_db() const { return d_impl->setting.min_snr_db; }
std::optional<std::uint64_t> Detector::shortest_burst() const { return {}; }
std::uint64_t Detector::clipped_frames() const { return 0; }

} // namespace gr::sparsefft
