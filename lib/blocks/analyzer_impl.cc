// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/analyzer_impl.h"

#include "blocks/message_block.h"
#include "blocks/neighbours.h"
#include "blocks/stats_message.h"
#include "core/message.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/fft/fft.h>
#include <gnuradio/sparsefft/engine/planner_mutex.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace gr::sparsefft {
namespace {

using namespace std::chrono_literals;

// The flowgraph cannot stop the block while work() waits.
constexpr auto longest_wait = 5ms;
constexpr auto stall_patience = 2s;
constexpr auto stats_interval = 1s;

// Room for a few of GNU Radio's buffers, so that small chunks move in large steps.
constexpr std::size_t spare_held_samples = 1U << 16U;

// Stock blocks plan FFTs in the same process, from the moment that this library is
// loaded.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it only stores an address.
const bool shares_planner_mutex = (set_planner_mutex(gr::fft::planner::mutex()), true);

// As in "1 cuda and 2 cpu".
// Not from get_selected_devices(), which would wait for every GPU to start.
std::string counted(const std::vector<DeviceLoad>& devices)
{
    std::string text;
    for (const Backend backend : { Backend::cuda, Backend::cpu }) {
        const auto count =
            std::count_if(devices.begin(), devices.end(), [&](const auto& device) {
                return (device.device_id >= first_cpu_device_id) ==
                       (backend == Backend::cpu);
            });
        if (count > 0) {
            text += message(text.empty() ? "" : " and ", count, " ", to_string(backend));
        }
    }
    return text;
}

} // namespace

template <class Sample>
typename analyzer<Sample>::sptr analyzer<Sample>::make(std::int64_t fft_size,
                                                       const MultiGPUConfig& config,
                                                       double sample_rate,
                                                       double center_freq)
{
    return gnuradio::make_block_sptr<analyzer_impl<Sample>>(
        fft_size, config, sample_rate, center_freq);
}

template <class Sample>
analyzer_impl<Sample>::analyzer_impl(std::int64_t fft_size,
                                     const MultiGPUConfig& config,
                                     double sample_rate,
                                     double center_freq)
    : gr::block(std::is_same_v<Sample, float> ? "analyzer_f" : "analyzer_c",
                stream_ports<Sample>(1),
                stream_ports<Sample>(0)),
      d_fft_size(fft_size),
      d_config(config),
      d_sample_rate(checked_sample_rate(sample_rate)),
      d_center_freq(checked_center_freq(center_freq)),
      d_tunings(sample_rate, center_freq),
      d_engine(config),
      d_stream(d_engine, fft_size, sample_type_of<Sample>(), [this] { wake(); })
{
    format_messages();
    this->set_tag_propagation_policy(gr::block::TPP_DONT);
    this->set_min_output_buffer(0, std::min<long>(2 * fft_size, roomy_buffer_items));
    this->message_port_register_out(d_spectrum_port);
    this->message_port_register_out(d_end_port);
    this->message_port_register_out(d_stats_port);

    const pmt::pmt_t freq_port = pmt::intern("freq");
    this->message_port_register_in(freq_port);
    this->set_msg_handler(freq_port, [this](const pmt::pmt_t& message) {
        try {
            const Retune retune = read_freq_message(message);
            set_center_freq(retune.center_freq);
            d_told_freq = retune.center_freq;
            d_asked_settle_seconds =
                std::max(d_asked_settle_seconds, retune.settle_seconds);
        } catch (const std::exception& error) {
            this->d_logger->warn("ignored a message: {}", error.what());
        }
    });
}

template <class Sample>
MultiGPUConfig analyzer_impl<Sample>::config() const
{
    const std::lock_guard lock(d_config_mutex);
    return d_config;
}

template <class Sample>
template <class Value>
void analyzer_impl<Sample>::retarget(Value SparseFFTConfig::*target, Value value)
{
    const std::lock_guard lock(d_config_mutex);
    if (d_config.base_config.*target != value) {
        SparseFFTConfig targets = d_config.base_config;
        targets.*target = value;
        d_stream.retarget(targets);
        d_config.base_config = targets;
    }
}

template <class Sample>
void analyzer_impl<Sample>::set_sparsity(std::int64_t sparsity)
{
    retarget(&SparseFFTConfig::sparsity, sparsity);
}

template <class Sample>
void analyzer_impl<Sample>::set_min_snr_db(double min_snr_db)
{
    retarget(&SparseFFTConfig::min_snr_db, min_snr_db);
}

template <class Sample>
void analyzer_impl<Sample>::set_selection(const Selection& selection)
{
    validate(selection);
    const std::lock_guard lock(d_selection_mutex);
    d_selection = selection;
    d_is_selection_new = true;
}

template <class Sample>
Selection analyzer_impl<Sample>::selection() const
{
    const std::lock_guard lock(d_selection_mutex);
    return d_selection;
}

template <class Sample>
void analyzer_impl<Sample>::set_receiver(const ReceiverConfig& receiver)
{
    validate(receiver);
    d_ppm = receiver.ppm;
    d_settle_seconds = receiver.settle_seconds;
    d_use_stream_tags = receiver.use_stream_tags;
}

template <class Sample>
void analyzer_impl<Sample>::select()
{
    d_stream.select(tuning_at(d_stream.position()).to_cycles(selection()));
}

// With small chunks, making the messages would keep this block's thread as busy as a
// core's. The kernel would then switch to the receiver and back for each one sent.
template <class Sample>
void analyzer_impl<Sample>::format_messages()
{
    const auto messages = std::make_shared<SpectrumMessages>(
        static_cast<std::uint64_t>(d_fft_size), tuning_at(d_stream.position()));
    d_stream.format_with(
        [messages](const SparseFFTResult& result) { return messages->make(result); });
}

// The output's storage is made here, since an exception from start() hangs the flowgraph.
template <class Sample>
bool analyzer_impl<Sample>::check_topology(int /*inputs*/, int outputs)
{
    keep_roomy_buffers(*this);
    if (outputs == 0) {
        d_pass_through.reset();
    } else if (!d_pass_through) {
        d_pass_through.emplace(d_stream.position(),
                               d_stream.useful_lead() + spare_held_samples,
                               sizeof(Sample));
    }
    return true;
}

template <class Sample>
bool analyzer_impl<Sample>::start()
{
    MessageBlock::announce_sender(*this);
    // After unlock() or a restart, whatever waited in the buffers is gone.
    restart();
    d_tunings.forget_time(d_stream.position());
    d_tags_read_until = d_stream.position();
    d_unconsumed = 0;

    d_blocked_since.reset();
    log_plan();

    const std::lock_guard lock(d_wake_mutex);
    d_running_detail = this->detail();
    return true;
}

template <class Sample>
bool analyzer_impl<Sample>::stop()
{
    const std::lock_guard lock(d_wake_mutex);
    d_running_detail.reset();
    return true;
}

template <class Sample>
void analyzer_impl<Sample>::log_plan()
{
    const PlanSummary summary = plan();
    this->d_logger->info("{} device(s), {} plan of {} x {} samples, {}",
                         counted(d_stream.stats().devices),
                         to_string(summary.algorithm),
                         summary.frame_count,
                         summary.frame_size,
                         promises(summary));
}

template <class Sample>
std::string analyzer_impl<Sample>::promises(const PlanSummary& plan) const
{
    const double rate = d_sample_rate;
    const auto size = static_cast<double>(d_fft_size);
    return fmt::format("resolution {:.4g} Hz, latency {:.3g} s, weakest line {:.1f} dB, "
                       "shortest burst {:.3g} s, dynamic range {:g} dB",
                       rate / size,
                       size / rate,
                       plan.min_snr_db,
                       static_cast<double>(plan.min_burst) / rate,
                       plan.dynamic_range_db);
}

// A block without input would sleep for up to 250 ms.
template <class Sample>
void analyzer_impl<Sample>::wake()
{
    d_report_ready = true;
    const std::lock_guard lock(d_wake_mutex);
    if (d_running_detail) {
        d_running_detail->d_tpb.notify_msg();
    }
}

template <class Sample>
void analyzer_impl<Sample>::forecast(int /*noutput_items*/, gr_vector_int& required)
{
    // Asking for nothing while there is nothing to do would make the block spin.
    const InputState input = input_state(*this);
    const bool has_work =
        input.done || d_report_ready ||
        (d_pass_through && d_pass_through->has_samples_before(d_stream.reported_until()));
    required[0] = has_work ? 0 : static_cast<int>(d_unconsumed) + 1;
    watch_for_stall(input.source_blocked && !has_work);
}

template <class Sample>
void analyzer_impl<Sample>::watch_for_stall(bool source_blocked)
{
    if (!source_blocked || !d_pass_through || d_stream.in_flight() > 0) {
        d_blocked_since.reset();
    } else if (!d_blocked_since) {
        d_blocked_since = Clock::now();
    } else if (!d_stall_reported && Clock::now() - *d_blocked_since > stall_patience) {
        d_stall_reported = true;
        this->d_logger->warn(
            "the flowgraph has stalled while this block holds part of a chunk. "
            "If its output meets its input again in one block, give the block "
            "before it a minimum output buffer (minoutbuf) of {} items",
            2 * d_fft_size);
    }
}

template <class Sample>
int analyzer_impl<Sample>::general_work(int noutput_items,
                                        gr_vector_int& ninput_items,
                                        gr_vector_const_void_star& input_items,
                                        gr_vector_void_star& output_items)
{
    // An exception from here would leave top_block::wait() hanging.
    try {
        return work(static_cast<const Sample*>(input_items[0]),
                    static_cast<std::size_t>(ninput_items[0]),
                    output_items.empty() ? nullptr
                                         : static_cast<Sample*>(output_items[0]),
                    static_cast<std::size_t>(noutput_items));
    } catch (const std::exception& error) {
        this->d_logger->error("stopping: {}", error.what());
        send_outbox();
        finish();
        return gr::block::WORK_DONE;
    }
}

template <class Sample>
int analyzer_impl<Sample>::work(const Sample* in,
                                std::size_t available,
                                Sample* out,
                                std::size_t space)
{
    const InputState input = input_state(*this);
    follow_setters();
    bool published = publish_reports(0us);

    const std::size_t taken = take(in + d_unconsumed, available - d_unconsumed);
    const std::size_t seen = d_unconsumed + taken;
    const bool ended = input.done && seen == input.available;
    d_unconsumed = d_pass_through ? 0 : std::min<std::size_t>(seen, 1);
    this->consume_each(static_cast<int>(seen - d_unconsumed));
    if (ended) {
        // The tail makes no chunk, so nothing holds it back.
        d_stream.restart();
    }

    std::size_t produced = release(out, space);
    if (taken == 0 && produced == 0 && !published && (ended || seen < available)) {
        published = publish_reports(longest_wait);
        produced = release(out, space);
    }
    on_progress(d_stream.reported_until());
    const bool drained =
        ended && produced == 0 && !published && d_stream.in_flight() == 0;
    if (drained) {
        finish();
    }
    return drained ? gr::block::WORK_DONE : static_cast<int>(produced);
}

template <class Sample>
void analyzer_impl<Sample>::restart()
{
    d_stream.restart();
    on_break();
}

template <class Sample>
void analyzer_impl<Sample>::drain()
{
    restart();
    // A hung GPU must not keep the flowgraph from stopping.
    while (d_stream.in_flight() > 0) {
        if (!publish_reports(stall_patience)) {
            throw std::runtime_error("a device has not answered");
        }
    }
}

template <class Sample>
void analyzer_impl<Sample>::announce(const Announcement& news)
{
    const std::uint64_t position = d_stream.position();
    const Tuning before = d_tunings.at(position);
    if (!d_tunings.announce(position, news)) {
        return;
    }
    restart();
    select();
    format_messages();

    // What the first sample is told is no retune, and nor is a gap.
    const Tuning now = d_tunings.at(position);
    if (position > 0 && (now.sample_rate != before.sample_rate ||
                         now.center_freq != before.center_freq)) {
        leave_out(d_settle_seconds);
    }
}

template <class Sample>
void analyzer_impl<Sample>::leave_out(double seconds)
{
    constexpr double most_samples = 1e18;
    const std::uint64_t position = d_stream.position();
    const double samples = seconds * d_tunings.at(position).sample_rate;
    d_settled_from = std::max(d_settled_from,
                              position + static_cast<std::uint64_t>(std::round(
                                             std::min(samples, most_samples))));
}

template <class Sample>
void analyzer_impl<Sample>::follow_setters()
{
    if (d_is_selection_new.exchange(false)) {
        select();
    }
    const Tuning current = d_tunings.at(d_stream.position());
    if (const double rate = d_sample_rate; rate != current.sample_rate) {
        announce({ rate, {}, {}, {} });
    }
    if (const double freq = d_center_freq; freq != current.center_freq) {
        announce({ {}, freq, {}, {} });
    }
    if (const double ppm = d_ppm; ppm != current.ppm) {
        announce({ {}, {}, {}, ppm });
    }
    // Also where the source's own tag has told of the retune first.
    if (const double seconds = std::exchange(d_asked_settle_seconds, 0); seconds > 0) {
        restart();
        leave_out(seconds);
    }
}

template <class Sample>
void analyzer_impl<Sample>::warn_of_override(const Announcement& news)
{
    // A source tags what its synthesizer reached, a hair from what it was asked for.
    const double rounding = 1e-5 * news.sample_rate.value_or(d_sample_rate);
    const auto check = [&](const char* key,
                           std::optional<double> tagged,
                           const char* option,
                           double current,
                           double told) {
        if (tagged && current != told && std::abs(*tagged - current) > rounding &&
            !std::exchange(d_override_reported, true)) {
            this->d_logger->warn("an {} tag ({}) overrides {} ({}). Behind a decimating "
                                 "or translating filter the tags are stale: set "
                                 "use_stream_tags to false",
                                 key,
                                 *tagged,
                                 option,
                                 current);
        }
    };
    check("rx_rate", news.sample_rate, "sample_rate", d_sample_rate, d_told_rate);
    check("rx_freq", news.center_freq, "center_freq", d_center_freq, d_told_freq);
}

// Acts on the tags of the next sample, which are d_tags[first] up to d_tags[end].
template <class Sample>
void analyzer_impl<Sample>::read_tags(std::size_t first, std::size_t end)
{
    Announcement news;
    for (std::size_t index = first; index < end; ++index) {
        gr::tag_t tag = d_tags[index];
        try {
            news.read_tag(tag.key, tag.value);
        } catch (const std::invalid_argument& error) {
            this->d_logger->warn("ignored a tag: {}", error.what());
        }
        if (d_pass_through) {
            tag.offset = d_stream.position();
            d_pass_through->hold_input_tag(tag);
        }
    }
    if (!d_use_stream_tags) {
        news.sample_rate = news.center_freq = std::nullopt;
    }
    warn_of_override(news);
    if (news.sample_rate) {
        d_sample_rate = d_told_rate = *news.sample_rate;
    }
    if (news.center_freq) {
        d_center_freq = d_told_freq = *news.center_freq;
    }
    announce(news);
    d_tags_read_until = d_stream.position() + 1;
}

// Feeds samples to the stream, from tag to tag, until it is full. Returns how many it
// took.
template <class Sample>
std::size_t analyzer_impl<Sample>::take(const Sample* in, std::size_t count)
{
    count = d_pass_through ? std::min(count, d_pass_through->room()) : count;
    const std::uint64_t first_item = this->nitems_read(0) + d_unconsumed;
    this->get_tags_in_range(d_tags, 0, first_item, first_item + count);

    std::size_t taken = 0;
    for (std::size_t tag = 0; taken < count;) {
        const std::size_t first_tag = tag;
        while (tag < d_tags.size() && d_tags[tag].offset == first_item + taken) {
            ++tag;
        }
        if (tag > first_tag && d_stream.position() >= d_tags_read_until) {
            read_tags(first_tag, tag);
        }
        const std::size_t end =
            tag < d_tags.size() ? d_tags[tag].offset - first_item : count;
        taken += feed(in + taken, end - taken);
        if (taken < end) {
            break;
        }
    }
    if (d_pass_through) {
        d_pass_through->hold(in, taken);
    }
    return taken;
}

// Returns how many samples the stream took.
template <class Sample>
std::size_t analyzer_impl<Sample>::feed(const Sample* in, std::size_t count)
{
    // The stream counts the samples that settle, in pieces too short to make a chunk.
    std::size_t skipped = 0;
    while (skipped < count && d_stream.position() < d_settled_from) {
        const auto piece =
            std::min<std::uint64_t>({ count - skipped,
                                      d_settled_from - d_stream.position(),
                                      static_cast<std::uint64_t>(d_fft_size - 1) });
        const std::size_t taken = d_stream.feed({ in + skipped, piece });
        d_stream.restart();
        skipped += taken;
        if (taken < piece) {
            return skipped;
        }
    }
    const std::size_t taken = d_stream.feed({ in + skipped, count - skipped });
    if (taken > 0) {
        on_samples({ in + skipped, taken }, d_stream.position() - taken);
    }
    return skipped + taken;
}

// Sends the reports that are ready, after waiting up to `timeout` for the first.
template <class Sample>
bool analyzer_impl<Sample>::publish_reports(std::chrono::microseconds timeout)
{
    d_report_ready = false;

    for (const ChunkReport* report = d_stream.front(timeout); report != nullptr;
         report = d_stream.front()) {
        if (!report->finite && d_last_chunk_finite) {
            this->d_logger->warn(
                "the chunk at sample {} holds NaN or infinity: it gets no "
                "lines, and nor do any like it that directly follow",
                report->start);
        }
        d_last_chunk_finite = report->finite;
        if (const auto text = d_has_warned_of_range
                                  ? std::nullopt
                                  : dynamic_range_warning(report->result)) {
            d_has_warned_of_range = true;
            this->d_logger->warn("{}", *text);
        }

        gr::tag_t tag;
        tag.offset = report->start;
        tag.value =
            with_start(std::static_pointer_cast<pmt::pmt_base>(d_stream.formatted()),
                       report->start,
                       tuning_at(report->start).time);
        on_report(*report, tag.value);
        d_outbox.push_back(tag.value);
        if (d_pass_through) {
            tag.key = d_tag_key;
            tag.srcid = this->alias_pmt();
            // A chunk from before the output was connected has no sample to carry its
            // tag.
            if (tag.offset >= d_stream.position() - d_pass_through->held()) {
                d_pass_through->hold_own_tag(tag);
            }
        }
        d_stream.pop();
    }
    d_tunings.forget_before(d_stream.reported_until());

    const bool published = !d_outbox.empty();
    send_outbox();
    if (published && Clock::now() >= d_stats_due) {
        publish_stats();
    }
    return published;
}

// Sent back to back, they wake the receiver once.
template <class Sample>
void analyzer_impl<Sample>::send_outbox()
{
    for (const pmt::pmt_t& message : d_outbox) {
        this->message_port_pub(d_spectrum_port, message);
    }
    d_outbox.clear();
}

template <class Sample>
void analyzer_impl<Sample>::publish_stats()
{
    this->message_port_pub(d_stats_port, stats_message(stats()));
    d_stats_due = Clock::now() + stats_interval;
}

template <class Sample>
std::size_t analyzer_impl<Sample>::release(Sample* out, std::size_t space)
{
    if (!d_pass_through) {
        return 0;
    }
    return d_pass_through->release(
        d_stream.reported_until(), out, space, [this](gr::tag_t& tag) {
            tag.offset += this->nitems_written(0);
            this->add_item_tag(0, tag);
        });
}

// Sends `end` once the receivers have every `spectrum`, since a block serves its ports in
// no fixed order.
template <class Sample>
void analyzer_impl<Sample>::finish()
{
    on_end();
    publish_stats();
    wait_for_delivery(*this, d_spectrum_port);
    this->message_port_pub(d_end_port, pmt::from_uint64(d_stream.position()));
    wait_for_delivery(*this, d_end_port);
    wait_for_delivery(*this, d_stats_port);
}

template class analyzer<gr_complex>;
template class analyzer<float>;
template class analyzer_impl<gr_complex>;
template class analyzer_impl<float>;

} // namespace gr::sparsefft
