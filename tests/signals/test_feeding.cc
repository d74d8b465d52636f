// SPDX-License-Identifier: GPL-3.0-or-later
// A detector without an engine, on samples of every kind and cut in every way.
#include "signals/detector.h"
#include "signals/framer.h"
#include "support/scene.h"
#include "support/testing.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <set>

namespace gr::sparsefft::test {
namespace {

using Samples = std::vector<std::complex<float>>;
using Rows = std::vector<TrackEvent>;

constexpr double rate = 250e3;
// More than a window.
constexpr std::size_t length = 300'000;
constexpr std::size_t packet_first = 220'000;
constexpr std::size_t packet_length = 50'000;
constexpr std::int64_t long_burst = 8000;

TEST(any_cutting_of_the_feed_gives_the_same_frames)
{
    constexpr std::int64_t count = 20'000;
    std::vector<float> values(2 * count);
    std::iota(values.begin(), values.end(), 0.0F);
    std::mt19937 random(1);
    for (const Framing& framing : { Framing(rate, false, {}),
                                    Framing(rate, true, {}),
                                    Framing(rate, false, 1100),
                                    Framing(rate, true, long_burst) }) {
        const std::int64_t floats = framing.is_real ? 1 : 2;
        for (const std::int64_t longest : { 1, 100, 256, 700, 20'000 }) {
            Framer framer(framing);
            std::int64_t frames = 0;
            for (std::int64_t first = 0; first < count;) {
                const std::int64_t size = std::min(
                    static_cast<std::int64_t>(random() % (longest + 1)), count - first);
                // A copy, so that a sanitizer sees a read beyond it.
                const std::vector<float> piece(values.begin() + first * floats,
                                               values.begin() + (first + size) * floats);
                framer.feed(piece.data(), size, [&](const float* frame, const float*) {
                    CHECK(std::equal(frame,
                                     frame + framing.size * floats,
                                     &values[frames++ * framing.hop * floats]));
                });
                first += size;
            }
            CHECK_COUNT(frames, (count - framing.size) / framing.hop + 1);
        }
    }
}

// A carrier, and a packet across the first window's end.
const Scene& scene()
{
    static const Scene made = [] {
        Scene all(length);
        all.band(0.1, 0.14, -20).modulate([](double share) {
            const double place = share * length - packet_first;
            return place >= 0 && place < packet_length ? 1 : 0;
        });
        return all.line(0.3, -25).noise(-30);
    }();
    return made;
}

// The ended events. It checks that each is sound, and closes an id that has appeared.
Rows rows_from(const std::vector<TrackEvent>& events, double seconds)
{
    Rows rows;
    std::set<std::uint64_t> open;
    for (const TrackEvent& event : events) {
        const bool closes = event.has_ended || event.is_withdrawn;
        CHECK(closes ? open.erase(event.id) == 1 : open.insert(event.id).second);
        CHECK(event.start >= 0 && event.duration > 0);
        CHECK(event.start + event.duration < seconds * (1 + 1e-9));
        CHECK(std::abs(event.frequency) <= 0.51 * event.sample_rate);
        CHECK(event.bandwidth >= 0 && event.bandwidth <= event.sample_rate);
        CHECK(std::isfinite(event.power_db) && std::isfinite(event.snr_db));
        if (event.has_ended) {
            rows.push_back(event);
        }
    }
    CHECK(open.empty());
    std::sort(rows.begin(), rows.end(), [](const auto& one, const auto& other) {
        return one.start < other.start;
    });
    return rows;
}

struct Feeding {
    std::optional<std::int64_t> min_burst{};
    std::size_t piece = length;
    bool announces = false;
    double sample_rate = rate;
};

template <class Sample>
Rows rows_in(const std::vector<Sample>& samples, const Feeding& feeding = {})
{
    Detector detector({ {}, feeding.min_burst },
                      { std::is_floating_point_v<Sample>, feeding.announces });
    detector.begin({ 0, feeding.sample_rate, 0, 0, 0 });
    for (std::size_t first = 0; first < samples.size(); first += feeding.piece) {
        detector.feed(
            { &samples[first], std::min(feeding.piece, samples.size() - first) });
    }
    detector.finish();
    return rows_from(detector.events(),
                     static_cast<double>(samples.size()) / feeding.sample_rate);
}

void check_the_scene(const Rows& rows, double gain_db = 0, double time_error = 100)
{
    CHECK_COUNT(rows.size(), 2);
    CHECK_NEAR(rows[0].frequency / rate, 0.3, 1e-4);
    CHECK_NEAR(rows[0].sample_count, length, time_error);
    CHECK_NEAR(rows[0].power_db, gain_db - 25, 0.5);
    CHECK_NEAR(rows[1].frequency / rate, 0.12, 0.004);
    CHECK_NEAR(rows[1].bandwidth / rate, 0.04, 0.008);
    CHECK_NEAR(rows[1].sample_start, packet_first, time_error);
    CHECK_NEAR(rows[1].sample_count, packet_length, 2 * time_error);
}

TEST(neither_the_cutting_nor_announcing_changes_a_row)
{
    const Samples samples = scene().complex64();
    const Rows whole = rows_in(samples);
    check_the_scene(whole);
    for (const Feeding& feeding : { Feeding{ {}, 77 }, Feeding{ {}, 4097, true } }) {
        const Rows rows = rows_in(samples, feeding);
        CHECK_COUNT(rows.size(), whole.size());
        for (std::size_t index = 0; index < rows.size(); ++index) {
            CHECK(rows[index].start == whole[index].start);
            CHECK(rows[index].duration == whole[index].duration);
            CHECK(rows[index].frequency == whole[index].frequency);
            CHECK(rows[index].power_db == whole[index].power_db);
        }
    }
}

TEST(real_samples_doubles_and_strided_frames_give_the_scene)
{
    check_the_scene(rows_in(scene().float32()));
    check_the_scene(rows_in(scene().complex128()));
    check_the_scene(
        rows_in(scene().complex64(), { long_burst, 999 }), 0, long_burst / 4.0);
    check_the_scene(rows_in(scene().float32(), { long_burst }), 0, long_burst / 4.0);
}

Samples scaled(double gain_db)
{
    Samples samples = scene().complex64();
    const auto gain = static_cast<float>(std::pow(10, gain_db / 20));
    for (std::complex<float>& sample : samples) {
        sample *= gain;
    }
    return samples;
}

TEST(the_scale_of_the_samples_does_not_matter)
{
    for (const double gain_db : { -150.0, 90.0, 190.0 }) {
        check_the_scene(rows_in(scaled(gain_db)), gain_db);
    }
}

TEST(powers_beyond_float32_give_only_sound_rows)
{
    CHECK(rows_in(scaled(-800)).empty() && rows_in(scaled(760)).empty());
    // rows_in() checks each.
    for (const double gain_db : { -420.0, -370.0, 370.0, 400.0 }) {
        rows_in(scaled(gain_db));
    }
}

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float no_number = std::numeric_limits<float>::quiet_NaN();

TEST(nothing_but_zeros_or_no_numbers_holds_no_signal)
{
    for (const float value : { 0.0F, no_number, infinity }) {
        CHECK(rows_in(Samples(length / 8, value), { {}, length, true }).empty());
        CHECK(rows_in(std::vector<float>(length / 8, value), { long_burst }).empty());
    }
}

TEST(one_wild_sample_neither_hides_nor_splits_a_signal)
{
    for (const float value : { no_number, infinity, 1e30F, 1e6F }) {
        Samples samples = scene().complex64();
        samples[packet_first + 9000] = value;
        check_the_scene(rows_in(samples));
    }
}

TEST(a_stretch_may_have_any_length)
{
    const Samples all = Scene(1U << 13U).line(0.3, -10).noise(-30).complex64();
    for (const int count : { 0, 1, 255, 256, 1151, 1152, 1280, 2176, 2304, 4500, 8000 }) {
        const Samples samples(all.begin(), all.begin() + count);
        // Eight frames give a floor.
        CHECK_COUNT(rows_in(samples).size(), count >= 1152 ? 1 : 0);
        CHECK(rows_in(samples, { long_burst }).empty());
    }
}

TEST(a_stretch_may_have_any_rate)
{
    for (const double sample_rate : { 1e-3, 1.0, 8e3, 2.4e6, 61.44e6 }) {
        const Rows rows = rows_in(scene().complex64(), { {}, length, true, sample_rate });
        CHECK_COUNT(rows.size(), 2);
        CHECK_NEAR(rows[0].frequency / sample_rate, 0.3, 1e-4);
        CHECK_NEAR(rows[1].sample_start, packet_first, 200);
    }
}

TEST(each_tuning_has_its_own_rows)
{
    const Samples samples = scene().complex64();
    constexpr std::size_t count = 5000;
    Detector detector({}, {});
    for (std::size_t tuning = 0; tuning < 20; ++tuning) {
        const auto step = static_cast<double>(tuning);
        detector.begin({ tuning * count, rate, 1e6 * step, step * count / rate, 0 });
        detector.feed({ &samples[tuning * count], count });
    }
    detector.finish();
    std::multiset<long> found;
    for (const TrackEvent& event : detector.events()) {
        if (event.has_ended) {
            found.insert(std::lround(event.frequency / 1e3));
        }
    }
    CHECK_COUNT(found.size(), 20);
    for (long tuning = 0; tuning < 20; ++tuning) {
        CHECK_COUNT(found.count(1000 * tuning + 75), 1);
    }
}

TEST(a_signal_appears_within_a_quarter_of_a_second_at_any_rate)
{
    constexpr std::size_t piece = 50;
    for (const double sample_rate : { 8e3, 48e3, 250e3 }) {
        for (const double start : { 0.0, 0.105, 0.34 }) {
            const auto first = static_cast<std::size_t>(start * sample_rate);
            const auto count = static_cast<std::size_t>(sample_rate / 4);
            const Samples samples =
                Scene(first + count).burst(0.2, -30, first, count).noise(-30).complex64();
            Detector detector({}, { false, true });
            detector.begin({ 0, sample_rate, 0, 0, 0 });
            for (std::size_t fed = 0; fed + piece <= samples.size(); fed += piece) {
                detector.feed({ &samples[fed], piece });
            }
            const std::vector<TrackEvent> events = detector.events();
            CHECK_COUNT(events.size(), 1);
            CHECK(!events[0].has_ended);
            CHECK_NEAR(events[0].frequency / sample_rate, 0.2, 0.004);
            CHECK_NEAR(events[0].start, start, 0.02);
        }
    }
}

TEST(samples_out_of_turn_or_of_the_wrong_kind_are_refused)
{
    Detector detector({}, {});
    CHECK(is_refused("begin()", [&] { detector.feed(Samples(4)); }));
    detector.begin({});
    CHECK(is_refused("complex", [&] { detector.feed(std::vector<float>(4)); }));
}

} // namespace
} // namespace gr::sparsefft::test
