// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/sparsefft/detector.h>

#include "blocks/analyzer_impl.h"
#include "blocks/burst_sender.h"
#include "blocks/event_message.h"
#include "blocks/neighbours.h"
#include "blocks/spectrum_reader.h"
#include "core/message.h"
#include "signals/detector.h"

#include <gnuradio/block_detail.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

namespace gr::sparsefft {
namespace {

// The power of two nearest to 0.1 s. Events wait for a chunk, and are due within 0.25 s.
std::int64_t usual_fft_size(double sample_rate)
{
    constexpr double chunk_seconds = 0.1;
    // A floor needs this many bins, and a longer chunk only costs memory.
    constexpr double fewest_bits = 8;
    constexpr double most_bits = 24;
    const double bits = std::log2(checked_sample_rate(sample_rate) * chunk_seconds);
    return std::int64_t{ 1 } << std::lround(std::clamp(bits, fewest_bits, most_bits));
}

std::optional<double> rx_seconds_of(const Tuning& tuning)
{
    if (!tuning.time) {
        return std::nullopt;
    }
    return static_cast<double>(tuning.time->seconds) + tuning.time->fraction;
}

template <class Sample>
class detector_impl : public detector<Sample>, public analyzer_impl<Sample>
{
    using Analyzer = analyzer_impl<Sample>;

public:
    detector_impl(double sample_rate,
                  double center_freq,
                  const DetectorConfig& detection,
                  const MultiGPUConfig& config,
                  std::int64_t fft_size)
        : gr::block(is_real_stream ? "detector_f" : "detector_c",
                    stream_ports<Sample>(1),
                    stream_ports<Sample>(0)),
          Analyzer(fft_size, config, sample_rate, center_freq),
          d_detection(detection),
          d_min_snr_db(config.base_config.min_snr_db),
          d_reached_snr_db(this->plan().min_snr_db),
          d_burst_sender(*this, this->d_logger)
    {
        this->message_port_register_out(d_events_port);
    }

    void set_detection(const DetectorConfig& detection) override
    {
        validate(detection);
        const std::lock_guard lock(d_detection_mutex);
        d_detection = detection;
        d_has_new_options = true;
    }

    DetectorConfig detection() const override
    {
        const std::lock_guard lock(d_detection_mutex);
        return d_detection;
    }

    void set_bursts(const BurstConfig& bursts) override
    {
        validate(bursts);
        const std::lock_guard lock(d_detection_mutex);
        d_bursts = bursts;
        d_has_new_options = true;
    }

    BurstConfig bursts() const override
    {
        const std::lock_guard lock(d_detection_mutex);
        return d_bursts;
    }

    std::uint64_t lost_bursts() const override { return d_burst_sender.lost(); }

    void set_selection(const Selection& selection) override
    {
        Analyzer::set_selection(selection);
        d_has_new_options = true;
    }

    void set_min_snr_db(double min_snr_db) override
    {
        Analyzer::set_min_snr_db(min_snr_db);
        d_min_snr_db = min_snr_db;
    }

    double reached_snr_db() const override { return d_reached_snr_db; }

    // A live flowgraph ends this way. Most blocks no longer listen, but the logger does.
    bool stop() override
    {
        end_signals();
        return Analyzer::stop();
    }

private:
    static constexpr bool is_real_stream = is_real(sample_type_of<Sample>());

    struct MeasuredChunk {
        std::uint64_t end;
        MeasuredSpectrum spectrum;
    };

    std::string promises(const PlanSummary& plan) const override
    {
        const double min_snr_db = d_min_snr_db;
        return fmt::format("chunks of {:.3g} s, weakest line {:.1f} dB{}",
                           static_cast<double>(this->fft_size()) / this->sample_rate(),
                           std::min(min_snr_db, plan.min_snr_db),
                           min_snr_db < plan.min_snr_db ? " by summing them" : "");
    }

    void on_break() override { d_is_in_stretch = false; }

    void on_samples(SampleView samples, std::uint64_t position) override
    {
        if (!d_detector) {
            d_setting = { is_real_stream, true, d_min_snr_db };
            d_detector.emplace(detection(), d_setting);
            d_burst_sender.open(samples.type);
            d_sends_spectra =
                this->detail()->noutputs() > 0 ||
                !pmt::is_null(this->message_subscribers(pmt::intern("spectrum")));
            d_has_new_options = true;
        }
        if (d_has_new_options.exchange(false)) {
            d_detector->configure(detection());
            d_detector->select(this->selection());
            d_burst_sender.configure(bursts());
        }
        if (!std::exchange(d_is_in_stretch, true)) {
            begin_stretch(position);
        }
        if (d_sends_spectra) {
            feed_by_chunks(samples, position);
        } else {
            d_detector->feed(samples);
        }
        d_burst_sender.feed(samples);
    }

    // The reports lag behind the samples, so each chunk's frames are summed as it ends.
    void feed_by_chunks(SampleView samples, std::uint64_t position)
    {
        const auto size = static_cast<std::uint64_t>(this->fft_size());
        const auto* next = static_cast<const Sample*>(samples.data);
        for (const std::uint64_t end = position + samples.size; position < end;) {
            const std::uint64_t chunk_end =
                position + size - (position - d_stretches.back().first_sample) % size;
            const std::size_t count = std::min(end, chunk_end) - position;
            d_detector->feed({ next, count });
            next += count;
            position += count;
            if (position == chunk_end) {
                d_measured.push_back({ chunk_end, d_detector->recent_spectrum() });
            }
        }
    }

    void begin_stretch(std::uint64_t position)
    {
        d_engine_snr_db = this->plan().min_snr_db;
        if (d_sends_spectra) {
            // These frames are of a chunk that was never finished.
            d_detector->recent_spectrum();
        }
        Stretch stretch = stretch_from(position);
        d_stretches.push_back(stretch);
        d_detector->begin(stretch);
        stretch.seconds =
            rx_seconds_of(this->tuning_at(position)).value_or(stretch.seconds);
        d_burst_sender.begin(stretch);
    }

    Stretch stretch_from(std::uint64_t position) const
    {
        const Tuning tuning = this->tuning_at(position);
        const double rx_seconds = rx_seconds_of(tuning).value_or(0);
        return { position,
                 tuning.sample_rate,
                 tuning.center_freq,
                 tuning.seconds,
                 is_utc(rx_seconds) ? rx_seconds : host_utc_seconds() };
    }

    void on_report(const ChunkReport& report, pmt::pmt_t& message) override
    {
        // After a failure, a chunk can outlast the detector that had its samples.
        if (!d_detector || report.start < d_stretches.front().first_sample) {
            return;
        }
        forget_before(report.start);
        ChunkSpectrum chunk = in_hz(report,
                                    report.start,
                                    static_cast<std::uint64_t>(this->fft_size()),
                                    d_stretches.front());
        chunk.rx_seconds = rx_seconds_of(this->tuning_at(report.start));
        d_detector->take(chunk);
        if (!d_measured.empty()) {
            message = with_measured(message, d_measured.front().spectrum);
        }
    }

    void forget_before(std::uint64_t position)
    {
        while (d_stretches.size() > 1 && d_stretches[1].first_sample <= position) {
            d_stretches.pop_front();
        }
        while (!d_measured.empty() && d_measured.front().end <= position) {
            d_measured.pop_front();
        }
    }

    void on_progress(std::uint64_t reported_until) override
    {
        if (!d_detector) {
            return;
        }
        forget_before(reported_until);
        d_detector->expect_chunks_from(reported_until);
        publish_events(*d_detector);
        // The length of its sums was chosen for the old level.
        if (d_min_snr_db != d_setting.min_snr_db) {
            end_signals();
        }
    }

    void on_end() override
    {
        end_signals();
        wait_for_delivery(*this, d_events_port);
        d_burst_sender.flush();
    }

    // The next samples get a new detector. An exception would hang the flowgraph.
    void end_signals()
    {
        if (!d_detector) {
            return;
        }
        try {
            this->drain();
        } catch (const std::exception& error) {
            this->d_logger->error("the last chunks are lost: {}", error.what());
        }
        try {
            d_detector->finish();
            publish_events(*d_detector);
        } catch (const std::exception& error) {
            this->d_logger->error("the last signals are lost: {}", error.what());
        }
        if (d_setting.min_snr_db < DetectorSetting{}.min_snr_db &&
            d_reached_snr_db > d_setting.min_snr_db &&
            std::exchange(d_warned_snr_db, d_setting.min_snr_db) !=
                d_setting.min_snr_db) {
            this->d_logger->warn(
                "min_snr_db ({:g}) was not reached: lines were sure to be found down to "
                "{:.1f} dB. Weaker ones need a longer stream without a retune or a gap",
                d_setting.min_snr_db,
                d_reached_snr_db.load());
        }
        d_burst_sender.close();
        d_detector.reset();
        d_stretches.clear();
        d_measured.clear();
        d_first_id = d_next_id;
    }

    void publish_events(Detector& source)
    {
        for (TrackEvent& event : source.events()) {
            event.id += d_first_id;
            d_next_id = std::max(d_next_id, event.id + 1);
            this->message_port_pub(d_events_port, event_message(event));
            d_burst_sender.take(event);
        }
        d_burst_sender.send(source, d_first_id);
        d_reached_snr_db = std::min(source.reached_snr_db(), d_engine_snr_db);
        if (source.clipped_frames() > 0 && !std::exchange(d_has_clipped, true)) {
            this->d_logger->warn("the samples clip at full scale, which makes false "
                                 "signals: lower the receiver's gain");
        }
    }

    const pmt::pmt_t d_events_port = pmt::intern("events");

    // Shared with the setters' threads.
    mutable std::mutex d_detection_mutex;
    DetectorConfig d_detection;
    BurstConfig d_bursts;
    std::atomic<bool> d_has_new_options{ false };
    std::atomic<double> d_min_snr_db;
    std::atomic<double> d_reached_snr_db;

    DetectorSetting d_setting;
    double d_engine_snr_db = 0;
    std::optional<Detector> d_detector;
    // Those that may still have a chunk to come, and the present one.
    std::deque<Stretch> d_stretches;
    // Of the chunks that have not been reported.
    std::deque<MeasuredChunk> d_measured;
    bool d_is_in_stretch = false;
    // Each detector counts from the start, and the block's ids must not repeat.
    std::uint64_t d_first_id = 0;
    std::uint64_t d_next_id = 0;
    BurstSender d_burst_sender;
    bool d_sends_spectra = false;
    bool d_has_clipped = false;
    std::optional<double> d_warned_snr_db;
};

} // namespace

template <class Sample>
typename detector<Sample>::sptr
detector<Sample>::make(double sample_rate,
                       double center_freq,
                       const DetectorConfig& detection,
                       const MultiGPUConfig& config,
                       std::optional<std::int64_t> fft_size)
{
    validate(detection);
    require(config.base_config.min_burst == 0,
            "the engine's min_burst (",
            config.base_config.min_burst,
            ") must be 0 in a detector: give it in the DetectorConfig");
    require(config.chunk_overlap == 0,
            "chunk_overlap (",
            config.chunk_overlap,
            ") must be 0 in a detector, which looks across the chunks' ends anyway");
    return gnuradio::make_block_sptr<detector_impl<Sample>>(
        sample_rate,
        center_freq,
        detection,
        config,
        fft_size.value_or(usual_fft_size(sample_rate)));
}

template class detector<gr_complex>;
template class detector<float>;

} // namespace gr::sparsefft
