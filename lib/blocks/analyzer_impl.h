// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/pass_through.h"
#include "blocks/spectrum_message.h"
#include "blocks/tuning.h"
#include "core/clock.h"

#include <gnuradio/io_signature.h>
#include <gnuradio/sparsefft/analyzer.h>
#include <gnuradio/sparsefft/engine/chunk_stream.h>
#include <gnuradio/sparsefft/engine/multi_gpu_sparse_fft.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace gr::sparsefft {

// The input needs 1, and the output 0.
template <class Sample>
gr::io_signature::sptr stream_ports(int fewest)
{
    return gr::io_signature::make(fewest, 1, sizeof(Sample));
}

// A general block with its own storage, because a chunk can be far larger than a buffer:
// set_output_multiple() would drop the stream's tail, and set_history() shift its tags.
template <class Sample>
class analyzer_impl : virtual public analyzer<Sample>
{
public:
    analyzer_impl(std::int64_t fft_size,
                  const MultiGPUConfig& config,
                  double sample_rate,
                  double center_freq);

    std::int64_t fft_size() const override { return d_fft_size; }
    MultiGPUConfig config() const override;
    PlanSummary plan() const override { return d_stream.plan(); }

    void set_sparsity(std::int64_t sparsity) override;
    void set_min_snr_db(double min_snr_db) override;
    std::int64_t sparsity() const override { return config().base_config.sparsity; }
    double min_snr_db() const override { return config().base_config.min_snr_db; }

    void set_selection(const Selection& selection) override;
    Selection selection() const override;

    void set_receiver(const ReceiverConfig& receiver) override;
    ReceiverConfig receiver() const override
    {
        return { d_ppm, d_settle_seconds, d_use_stream_tags };
    }

    void set_sample_rate(double sample_rate) override
    {
        d_sample_rate = checked_sample_rate(sample_rate);
    }
    void set_center_freq(double center_freq) override
    {
        d_center_freq = checked_center_freq(center_freq);
    }
    double sample_rate() const override { return d_sample_rate; }
    double center_freq() const override { return d_center_freq; }

    std::vector<GPUDeviceInfo> get_devices() const override
    {
        return d_engine.get_devices();
    }
    std::vector<GPUDeviceInfo> get_selected_devices() const override
    {
        return d_engine.get_selected_devices();
    }
    PerformanceStats get_performance_stats() const override
    {
        return d_engine.get_performance_stats();
    }
    void reset_performance_history() override { d_engine.reset_performance_history(); }

    StreamStats stats() const override { return d_stream.stats(); }

    bool check_topology(int inputs, int outputs) override;
    bool start() override;
    bool stop() override;
    void forecast(int noutput_items, gr_vector_int& required) override;
    int general_work(int noutput_items,
                     gr_vector_int& ninput_items,
                     gr_vector_const_void_star& input_items,
                     gr_vector_void_star& output_items) override;

protected:
    // For a block that does more with the stream. All but the last are called from
    // work(). Positions count the samples that were taken, and tunings are corrected.
    // The samples from the next one on do not continue those before.
    virtual void on_break() {}
    // All but those that a retune leaves to settle. None of them has been reported yet.
    virtual void on_samples(SampleView /*samples*/, std::uint64_t /*position*/) {}
    // It may add to the report's message.
    virtual void on_report(const ChunkReport& /*report*/, pmt::pmt_t& /*message*/) {}
    // After each step. No report still to come starts before this position.
    virtual void on_progress(std::uint64_t /*reported_until*/) {}
    // Before `end` is sent. It must not throw.
    virtual void on_end() {}
    // What the log says of the plan, after its devices and frames.
    virtual std::string promises(const PlanSummary& plan) const;

    Tuning tuning_at(std::uint64_t position) const
    {
        return d_tunings.at(position).corrected();
    }
    // Gives up the unfinished chunks, and waits for the reports of the others. Throws
    // std::runtime_error if they do not come.
    void drain();

private:
    template <class Value>
    void retarget(Value SparseFFTConfig::*target, Value value);
    void log_plan();
    void wake();
    void watch_for_stall(bool source_blocked);

    int work(const Sample* in, std::size_t available, Sample* out, std::size_t space);
    void restart();
    void announce(const Announcement& news);
    void leave_out(double seconds);
    void follow_setters();
    void select();
    void format_messages();
    void warn_of_override(const Announcement& news);
    void read_tags(std::size_t first, std::size_t end);
    std::size_t take(const Sample* in, std::size_t count);
    std::size_t feed(const Sample* in, std::size_t count);
    bool publish_reports(std::chrono::microseconds timeout);
    void send_outbox();
    void publish_stats();
    std::size_t release(Sample* out, std::size_t space);
    void finish();

    const std::int64_t d_fft_size;
    const pmt::pmt_t d_spectrum_port = pmt::intern("spectrum");
    const pmt::pmt_t d_end_port = pmt::intern("end");
    const pmt::pmt_t d_stats_port = pmt::intern("stats");
    const pmt::pmt_t d_tag_key = pmt::intern("sparse_fft");

    // Shared with the setters' and the devices' threads.
    mutable std::mutex d_config_mutex;
    MultiGPUConfig d_config;
    // Apart, since a new plan keeps the other lock for long.
    mutable std::mutex d_selection_mutex;
    Selection d_selection;
    std::atomic<bool> d_is_selection_new{ false };
    std::atomic<double> d_sample_rate;
    std::atomic<double> d_center_freq;
    std::atomic<double> d_ppm{ 0 };
    std::atomic<double> d_settle_seconds{ 0 };
    std::atomic<bool> d_use_stream_tags{ true };
    std::atomic<bool> d_report_ready{ false };
    std::mutex d_wake_mutex;
    gr::block_detail_sptr d_running_detail;

    TuningLog d_tunings;
    std::vector<pmt::pmt_t> d_outbox;
    std::optional<PassThrough> d_pass_through;
    std::vector<gr::tag_t> d_tags;
    // The tags before this position have been read.
    std::uint64_t d_tags_read_until = 0;
    // The latest that the user did not give: a default, a tag's or a message's.
    double d_told_rate = default_sample_rate;
    double d_told_freq = default_center_freq;
    bool d_override_reported = false;
    // The samples before this position may still be those of the tuning before.
    std::uint64_t d_settled_from = 0;
    // By the `freq` messages since the last step.
    double d_asked_settle_seconds = 0;
    // Without an output, the last sample taken stays in the input buffer. GNU Radio ends
    // a sink whose input is empty and done at once, and the last results would be lost.
    std::size_t d_unconsumed = 0;
    bool d_last_chunk_finite = true;
    bool d_has_warned_of_range = false;
    Clock::time_point d_stats_due;

    std::optional<Clock::time_point> d_blocked_since;
    bool d_stall_reported = false;

    MultiGPUSparseFFT d_engine;
    // Last, so that no device calls wake() on a block that is half gone.
    ChunkStream d_stream;
};

extern template class analyzer_impl<gr_complex>;
extern template class analyzer_impl<float>;

} // namespace gr::sparsefft
