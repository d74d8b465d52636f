// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/sparsefft/tracker.h>

#include "blocks/configured.h"
#include "blocks/event_message.h"
#include "blocks/message_block.h"
#include "blocks/neighbours.h"
#include "blocks/spectrum_reader.h"
#include "signals/chunk_tracker.h"

#include <gnuradio/io_signature.h>

#include <algorithm>

namespace gr::sparsefft {
namespace {

// gr-inspector designs its filters anew for each list, so small changes are not sent.
bool is_same_on_map(const PresentSignal& one, const PresentSignal& other)
{
    const double slack = std::max(one.bandwidth, other.bandwidth) / 4;
    return one.id == other.id && std::abs(one.frequency - other.frequency) <= slack &&
           std::abs(one.bandwidth - other.bandwidth) <= slack;
}

class tracker_impl : public Configured<tracker, TrackerConfig>, public MessageBlock
{
public:
    explicit tracker_impl(const TrackerConfig& config)
        : gr::block("tracker",
                    gr::io_signature::make(0, 0, 0),
                    gr::io_signature::make(0, 0, 0)),
          Configured(config)
    {
        message_port_register_out(d_events_port);
        message_port_register_out(d_map_port);
        add_input("spectrum", [this](const pmt::pmt_t& message) {
            const ChunkSpectrum chunk = read_spectrum(message);
            publish(d_tracker.update(chunk, this->config()), chunk.center_freq);
        });
        add_input("end", [this](const pmt::pmt_t& /*message*/) {
            handle_queued();
            finish();
        });
        on_upstream_end([this] { finish(); });
    }

    bool start() override
    {
        announce_sender(*this);
        return true;
    }

    // A live flowgraph ends this way. Most blocks no longer listen, but the logger does.
    bool stop() override
    {
        publish(d_tracker.finish(), d_map_center);
        return MessageBlock::stop();
    }

private:
    void finish()
    {
        publish(d_tracker.finish(), d_map_center);
        wait_for_delivery(*this, d_events_port);
        wait_for_delivery(*this, d_map_port);
    }

    void publish(const std::vector<TrackEvent>& events, double center_freq)
    {
        for (const TrackEvent& event : events) {
            message_port_pub(d_events_port, event_message(event));
        }
        std::vector<PresentSignal> signals = d_tracker.present();
        if (std::equal(signals.begin(),
                       signals.end(),
                       d_map.begin(),
                       d_map.end(),
                       is_same_on_map) &&
            (center_freq == d_map_center || signals.empty())) {
            return;
        }
        d_map = signals;
        d_map_center = center_freq;
        std::sort(signals.begin(), signals.end(), [](const auto& one, const auto& other) {
            return one.frequency < other.frequency;
        });
        const pmt::pmt_t map = pmt::make_vector(signals.size(), pmt::PMT_NIL);
        for (std::size_t index = 0; index < signals.size(); ++index) {
            const std::vector pair{ static_cast<float>(signals[index].frequency -
                                                       center_freq),
                                    static_cast<float>(signals[index].bandwidth) };
            pmt::vector_set(map, index, pmt::init_f32vector(pair.size(), pair));
        }
        message_port_pub(d_map_port, map);
    }

    const pmt::pmt_t d_events_port = pmt::intern("events");
    const pmt::pmt_t d_map_port = pmt::intern("map_out");
    ChunkTracker d_tracker;
    // As last sent.
    std::vector<PresentSignal> d_map;
    double d_map_center = 0;
};

} // namespace

tracker::sptr tracker::make(const TrackerConfig& config)
{
    return gnuradio::make_block_sptr<tracker_impl>(config);
}

} // namespace gr::sparsefft
