// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/detector.h"

#include "core/message.h"
#include "signals/announcer.h"
#include "signals/faint_lines.h"
#include "signals/lasting_lines.h"
#include "signals/look_queue.h"
#include "signals/tracker.h"

#include <limits>
#include <utility>

namespace gr::sparsefft {
namespace {

// So many samples stay in the cache from their conversion to their transform.
constexpr std::size_t block_samples = std::size_t{ 1 } << 14U;

} // namespace

class Detector::Impl
{
public:
    explicit Impl(const DetectorSetting& setting) : d_setting(setting)
    {
        // The windows alone reach well below the default.
        if (setting.min_snr_db < DetectorSetting{}.min_snr_db) {
            d_faint_lines.emplace(setting.min_snr_db, setting.is_real);
        }
    }

    void configure(const DetectorConfig& config)
    {
        const bool reframes = d_is_open && config.min_burst != d_config.min_burst;
        d_config = config;
        if (reframes) {
            Stretch rest = d_queues.back().stretch();
            const double seconds = static_cast<double>(d_fed) / rest.sample_rate;
            rest.first_sample += d_fed;
            rest.seconds += seconds;
            rest.utc_seconds += seconds;
            begin(rest);
        }
    }

    void begin(const Stretch& stretch)
    {
        close_stretch();
        if (stretch.center_freq != d_stretch.center_freq ||
            stretch.sample_rate != d_stretch.sample_rate) {
            d_recent_sum = {};
        }
        d_stretch = stretch;
        const Framing framing(stretch.sample_rate, d_setting.is_real, d_config.min_burst);
        if (d_windows &&
            (d_config.min_burst == 0 || !(d_windows->framing() == framing))) {
            d_clipped_before += d_windows->clipped_frames();
            d_windows.reset();
        }
        if (d_config.min_burst != 0) {
            if (!d_windows) {
                d_windows.emplace(framing, d_setting.announces);
            }
            d_windows->begin(stretch);
        }
        d_queues.emplace_back(stretch, d_windows.has_value());
        if (sums_faint_lines()) {
            d_faint_lines->begin(stretch);
        }
        d_is_open = true;
        d_fed = 0;
    }

    void feed(SampleView samples)
    {
        check(samples.type);
        if (!d_windows) {
            d_fed += samples.size;
        } else if (!is_double(samples.type)) {
            feed_floats(static_cast<const float*>(samples.data), samples.size);
        } else {
            const auto* values = static_cast<const double*>(samples.data);
            const std::size_t parts = d_setting.is_real ? 1 : 2;
            for (std::size_t done = 0; done < samples.size; done += block_samples) {
                const std::size_t count = std::min(block_samples, samples.size - done);
                d_floats.assign(values + done * parts, values + (done + count) * parts);
                feed_floats(d_floats.data(), count);
            }
        }
    }

    void feed(SampleReader& reader, std::size_t first, std::size_t count)
    {
        check(reader.type());
        if (!d_windows) {
            d_fed += count;
            return;
        }
        const bool skips = !d_windows->framing().overlaps() && !sums_faint_lines();
        Framer& framer = d_windows->framer();
        d_read.resize(block_samples);
        for (const std::size_t end = first + count; first < end;) {
            std::size_t size = std::min(block_samples, end - first);
            if (skips && framer.unneeded() > 0) {
                size = std::min<std::size_t>(framer.unneeded(), end - first);
                framer.skip(static_cast<std::int64_t>(size));
                d_fed += size;
            } else {
                size = skips ? std::min<std::size_t>(size, framer.needed()) : size;
                reader.read(first, size, d_read.data());
                feed({ d_read.data(), size, reader.type() });
            }
            first += size;
        }
    }

    void take(const ChunkSpectrum& chunk)
    {
        const auto queue =
            std::find_if(d_queues.rbegin(), d_queues.rend(), [&](const LookQueue& one) {
                return one.stretch().first_sample <= chunk.start;
            });
        if (queue != d_queues.rend()) {
            queue->add(chunk);
        }
        expect_chunks_from(chunk.start);
    }

    void expect_chunks_from(std::uint64_t sample)
    {
        d_chunks_from = std::max(d_chunks_from, sample);
        track();
    }

    void finish()
    {
        close_stretch();
        expect_chunks_from(std::numeric_limits<std::uint64_t>::max());
        announcer.relay(d_tracker.finish(), Glimpse::unknown);
        d_chunks_from = 0;
    }

    std::uint64_t settled_until() const
    {
        return std::min(d_looked_until,
                        d_tracker.undecided_from().value_or(d_looked_until));
    }

    std::uint64_t looks() const { return d_looks; }
    std::vector<TrackEvent> open() const { return announcer.announced(d_tracker.open()); }

    double reached_snr_db() const
    {
        if (!d_windows) {
            return Glimpse::unknown;
        }
        return std::min(d_windows->reached_snr_db(),
                        d_faint_lines ? d_faint_lines->reached_snr_db()
                                      : Glimpse::unknown);
    }

    std::optional<std::uint64_t> shortest_burst() const
    {
        if (!d_windows) {
            return std::nullopt;
        }
        return d_windows->framing().shortest_burst();
    }

    std::uint64_t clipped_frames() const
    {
        return d_clipped_before + (d_windows ? d_windows->clipped_frames() : 0);
    }

    std::uint64_t finite_until() const
    {
        return d_stretch.first_sample + (d_windows ? d_windows->finite_samples() : 0);
    }

    MeasuredSpectrum recent_spectrum()
    {
        sum_powers();
        return std::exchange(d_recent_sum, {}).spectrum();
    }

    MeasuredSpectrum total_spectrum()
    {
        sum_powers();
        return d_total_sum.spectrum();
    }

    std::uint64_t look_back_samples() const
    {
        if (!look_back || !d_windows || d_windows->framing().overlaps()) {
            return 0;
        }
        return (d_windows->framing().window_frames + 2) * d_windows->framing().hop;
    }

    Announcer announcer;
    LookBack look_back;

private:
    void sum_powers()
    {
        if (d_windows) {
            ChannelPowers& powers = d_windows->powers();
            d_recent_sum.add(powers, d_stretch, d_setting.is_real);
            d_total_sum.add(powers, d_stretch, d_setting.is_real);
            powers.clear();
        }
    }

    bool sums_faint_lines() const { return d_faint_lines && d_windows; }

    void check(SampleType type) const
    {
        require(d_is_open, "a detector takes samples only after begin()");
        require(is_real(type) == d_setting.is_real,
                "this detector takes ",
                d_setting.is_real ? "real" : "complex",
                " samples");
    }

    void feed_floats(const float* samples, std::size_t count)
    {
        d_fed += count;
        d_windows->limit_hold(d_config.hold);
        d_windows->feed(samples, static_cast<std::int64_t>(count));
        if (sums_faint_lines()) {
            d_faint_lines->feed(samples, count);
        }
        collect();
        track();
    }

    void close_stretch()
    {
        if (!std::exchange(d_is_open, false)) {
            return;
        }
        if (d_windows) {
            d_windows->end(d_fed);
            if (sums_faint_lines()) {
                d_faint_lines->finish();
            }
            collect();
            sum_powers();
        }
        d_queues.back().close(d_queues.back().stretch().first_sample + d_fed);
    }

    void collect()
    {
        LookQueue& queue = d_queues.back();
        if (sums_faint_lines()) {
            queue.add_faint_lines(d_faint_lines->glimpses(),
                                  d_faint_lines->settled_until());
        }
        for (Window& window : d_windows->take()) {
            if (d_setting.announces) {
                announcer.preview(preview_of(window, queue.stretch()));
            }
            if (!window.is_preview) {
                if (look_back_samples() > 0) {
                    look_closer(window.survey,
                                d_windows->framing(),
                                queue.stretch(),
                                d_fed,
                                look_back);
                }
                queue.add(std::move(window));
            }
        }
    }

    static Look preview_of(const Window& window, const Stretch& stretch)
    {
        const Survey& found = window.survey;
        Look look{ stretch, found.start, found.end, found.start, found.noise_db, {} };
        for (const Finding& finding : found.findings) {
            if (finding.glimpse.end > window.own_start) {
                look.glimpses.push_back(finding.glimpse);
            }
        }
        keep_one_spike(look.glimpses);
        return look;
    }

    void track()
    {
        TrackRules rules;
        rules.hold = d_config.hold;
        while (!d_queues.empty()) {
            if (const std::optional<Look> look = d_queues.front().next(d_chunks_from)) {
                announcer.relay(d_tracker.update(*look, rules), look->settled_until);
                ++d_looks;
                d_looked_until = static_cast<std::uint64_t>(
                    std::max(look->stretch.sample_at(look->settled_until), 0.0));
            } else if (d_queues.front().is_done(d_chunks_from)) {
                // A stretch may be too short for any look.
                d_looked_until =
                    std::max(d_looked_until, d_queues.front().stretch().first_sample);
                d_queues.pop_front();
            } else {
                return;
            }
        }
    }

    DetectorSetting d_setting;
    DetectorConfig d_config;
    std::optional<Windows> d_windows;
    std::optional<FaintLines> d_faint_lines;
    std::deque<LookQueue> d_queues;
    Tracker d_tracker;
    std::uint64_t d_looks = 0;
    std::uint64_t d_looked_until = 0;
    SpectrumSum d_recent_sum;
    SpectrumSum d_total_sum;

    // Of the latest stretch.
    Stretch d_stretch;
    bool d_is_open = false;
    std::uint64_t d_fed = 0;
    std::uint64_t d_chunks_from = 0;
    std::uint64_t d_clipped_before = 0;
    std::vector<float> d_floats;
    std::vector<std::complex<double>> d_read;
};

Detector::Detector(const DetectorConfig& config, const DetectorSetting& setting)
    : d_impl(std::make_unique<Impl>(setting))
{
    configure(config);
}

Detector::~Detector() = default;

void Detector::begin(const Stretch& stretch) { d_impl->begin(stretch); }
void Detector::feed(SampleView samples) { d_impl->feed(samples); }

void Detector::feed(SampleReader& reader, std::size_t first, std::size_t count)
{
    d_impl->feed(reader, first, count);
}

void Detector::look_back_with(LookBack look_back)
{
    d_impl->look_back = std::move(look_back);
}
std::uint64_t Detector::look_back_samples() const { return d_impl->look_back_samples(); }

void Detector::take(const ChunkSpectrum& chunk) { d_impl->take(chunk); }

void Detector::expect_chunks_from(std::uint64_t sample)
{
    d_impl->expect_chunks_from(sample);
}

void Detector::finish() { d_impl->finish(); }

void Detector::configure(const DetectorConfig& config)
{
    validate(config);
    d_impl->configure(config);
}

void Detector::select(const Selection& selection)
{
    validate(selection);
    d_impl->announcer.select(selection);
}

std::vector<TrackEvent> Detector::events() { return d_impl->announcer.events(); }
std::uint64_t Detector::settled_until() const { return d_impl->settled_until(); }
std::uint64_t Detector::looks() const { return d_impl->looks(); }
std::vector<TrackEvent> Detector::open() const { return d_impl->open(); }
MeasuredSpectrum Detector::recent_spectrum() { return d_impl->recent_spectrum(); }
MeasuredSpectrum Detector::total_spectrum() { return d_impl->total_spectrum(); }
double Detector::reached_snr_db() const { return d_impl->reached_snr_db(); }

std::optional<std::uint64_t> Detector::shortest_burst() const
{
    return d_impl->shortest_burst();
}

std::uint64_t Detector::clipped_frames() const { return d_impl->clipped_frames(); }
std::uint64_t Detector::finite_until() const { return d_impl->finite_until(); }

} // namespace gr::sparsefft
