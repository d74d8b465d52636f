// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/cutout.h"
#include "support/testing.h"

#include <algorithm>

namespace gr::sparsefft::test {
namespace {

using Samples = std::vector<std::complex<float>>;

constexpr std::size_t length = 100'000;
constexpr Stretch stretch{ 5000, 100e3, 7e6, 2, 0 };
constexpr std::uint64_t end_sample = stretch.first_sample + length;
constexpr double offset_hz = 12'345;
constexpr double width_hz = 2000;

TrackEvent event_of(std::size_t first, std::size_t count)
{
    TrackEvent event;
    event.sample_start = stretch.first_sample + first;
    event.sample_count = count;
    event.frequency = stretch.center_freq + offset_hz;
    event.bandwidth = width_hz;
    event.low = event.frequency - width_hz / 2;
    event.high = event.frequency + width_hz / 2;
    return event;
}

std::complex<double> chirp_at(double seconds, double hz, double drift)
{
    return std::polar(0.5, 2 * M_PI * seconds * (hz + drift * seconds / 2));
}

Samples chirp(double hz, double drift = 0)
{
    Samples samples(length);
    for (std::size_t index = 0; index < length; ++index) {
        samples[index] =
            chirp_at(static_cast<double>(index) / stretch.sample_rate, hz, drift);
    }
    return samples;
}

template <class Sample>
Cutout cut(const std::vector<Sample>& samples,
           const TrackEvent& event,
           const CutOptions& options = {},
           std::size_t piece = length)
{
    Cutter cutter(event,
                  stretch,
                  std::is_floating_point_v<Sample>,
                  stretch.first_sample,
                  end_sample,
                  options);
    for (std::size_t first = 0; first < samples.size(); first += piece) {
        cutter.feed({ &samples[first], std::min(piece, samples.size() - first) },
                    stretch.first_sample + first);
    }
    return cutter.finish();
}

// From a tone of 0.5, whose phase is the first sample's.
double worst_error(const Cutout& cutout, double hz)
{
    const std::complex<double> first = cutout.samples.at(0);
    double worst = 0;
    for (std::size_t index = 0; index < cutout.samples.size(); ++index) {
        const std::complex<double> due =
            first / std::abs(first) *
            chirp_at(static_cast<double>(index) / cutout.sample_rate, hz, 0);
        worst =
            std::max(worst, std::abs(std::complex<double>(cutout.samples[index]) - due));
    }
    return worst;
}

TEST(a_cutout_keeps_its_band_at_its_own_level_however_it_is_fed)
{
    for (const std::size_t piece : { length, std::size_t{ 37 } }) {
        const Cutout cutout =
            cut(chirp(offset_hz + 900), event_of(20'000, 40'000), {}, piece);
        CHECK_NEAR(cutout.sample_rate, 2.5 * width_hz, 0.2 * width_hz);
        CHECK_NEAR(cutout.center_freq, stretch.center_freq + offset_hz, 0);
        CHECK_NEAR(cutout.start, stretch.seconds + 0.18, 1e-4);
        CHECK_NEAR(cutout.samples.size(), 0.44 * cutout.sample_rate, 1);
        CHECK(worst_error(cutout, 900) < 1e-3);
        CHECK(!cutout.is_cut_short);
    }
}

TEST(a_neighbour_one_width_away_is_70_db_down)
{
    for (const double away : { -1.0, 1.0, 2.5, 10.0 }) {
        for (const auto sample :
             cut(chirp(offset_hz + away * width_hz), event_of(20'000, 40'000)).samples) {
            CHECK(20 * std::log10(std::abs(sample) / 0.5) < -68);
        }
    }
}

TEST(a_cutout_is_not_delayed)
{
    Samples samples(length);
    samples[30'000] = 1;
    const Cutout cutout = cut(samples, event_of(20'000, 40'000));
    const auto peak = std::max_element(
        cutout.samples.begin(), cutout.samples.end(), [](auto one, auto other) {
            return std::abs(one) < std::abs(other);
        });
    CHECK_NEAR(cutout.first_sample + (peak - cutout.samples.begin()) * cutout.decimation,
               stretch.first_sample + 30'000,
               cutout.decimation / 2.0);
}

TEST(a_cosine_comes_out_with_its_peak_as_magnitude)
{
    std::vector<double> cosine;
    for (const auto sample : chirp(offset_hz - 500)) {
        cosine.push_back(sample.real());
    }
    CHECK(worst_error(cut(cosine, event_of(20'000, 40'000)), -500) < 1e-3);
}

TEST(following_holds_a_chirp_at_zero)
{
    constexpr double drift = 8000;
    TrackEvent event = event_of(20'000, 40'000);
    for (const double seconds : { 0.3, 0.4, 0.5 }) {
        event.curve.push_back(
            { stretch.seconds + seconds, event.frequency + drift * (seconds - 0.4), -6 });
    }
    CutOptions options;
    options.follow = true;
    CHECK(worst_error(cut(chirp(offset_hz - drift * 0.4, drift), event, options), 0) <
          5e-3);
}

TEST(a_cutout_that_lacks_some_of_its_signal_is_marked)
{
    Samples samples = chirp(offset_hz);
    CHECK(!cut(samples, event_of(0, length)).is_cut_short);
    CHECK(cut(samples, event_of(20'000, length)).is_cut_short);

    CutOptions options;
    options.max_samples = 100;
    const Cutout limited = cut(samples, event_of(20'000, 40'000), options);
    CHECK(limited.is_cut_short);
    CHECK_COUNT(limited.samples.size(), 100);

    samples.resize(30'000);
    const Cutout starved = cut(samples, event_of(20'000, 40'000));
    CHECK(starved.is_cut_short);
    CHECK_NEAR(starved.samples.size(), 0.12 * starved.sample_rate, 1);
}

TEST(a_cutter_refuses_a_bad_width_and_a_gap)
{
    const Samples samples(100);
    CutOptions options;
    options.bandwidth = -1;
    CHECK(is_refused("bandwidth", [&] { cut(samples, event_of(0, 100), options); }));
    Cutter cutter(event_of(0, 100), stretch, false, stretch.first_sample, end_sample);
    CHECK(is_refused("gap", [&] { cutter.feed(samples, stretch.first_sample + 1); }));
}

} // namespace
} // namespace gr::sparsefft::test
