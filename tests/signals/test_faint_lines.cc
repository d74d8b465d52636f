// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/faint_lines.h"
#include "support/scene.h"
#include "support/testing.h"

#include <algorithm>
#include <limits>

namespace gr::sparsefft::test {
namespace {

constexpr double noise_db = -20;
// Frames of 4,096 samples, and a span of under a third of `length`.
constexpr double asked_db = -30;
constexpr std::size_t frame = 4096;
constexpr std::size_t length = 1U << 19U;
constexpr Stretch stretch{ 1000, 48e3, 7e6, 2, 0 };
constexpr double bin_hz = stretch.sample_rate / frame;

double seconds_after(std::size_t samples)
{
    return stretch.seconds + static_cast<double>(samples) / stretch.sample_rate;
}

// Also checks the promise of settled_until().
template <class Sample>
std::vector<Glimpse> glimpses_in(const std::vector<Sample>& samples,
                                 double min_snr_db = asked_db,
                                 std::size_t piece = 10007)
{
    FaintLines lines(min_snr_db, std::is_same_v<Sample, float>);
    lines.begin(stretch);
    std::vector<Glimpse> all;
    for (std::size_t first = 0; first < samples.size() + piece; first += piece) {
        const double settled = lines.settled_until();
        if (first < samples.size()) {
            lines.feed(reinterpret_cast<const float*>(&samples[first]),
                       std::min(piece, samples.size() - first));
        } else {
            lines.finish();
        }
        for (const Glimpse& glimpse : lines.glimpses()) {
            CHECK(glimpse.start >= settled);
            all.push_back(glimpse);
        }
    }
    return all;
}

// The glimpses of one line, taken together.
struct Row {
    std::size_t glimpses = 0;
    double start = 0;
    double end = 0;
    double power_db = 0;
};

Row row_at(const std::vector<Glimpse>& glimpses, double cycles)
{
    Row row;
    double seconds = 0;
    for (const Glimpse& glimpse : glimpses) {
        const double error_hz = std::abs(glimpse.frequency - stretch.hz_at(cycles));
        if (error_hz > 5 * glimpse.resolution) {
            continue;
        }
        CHECK(error_hz < 4 * glimpse.frequency_error);
        CHECK(glimpse.bandwidth == 0);
        if (row.glimpses++ == 0) {
            row.start = glimpse.start;
        } else {
            CHECK(glimpse.start >= row.end && glimpse.start <= row.end + glimpse.hold);
        }
        row.end = glimpse.end;
        seconds += glimpse.end - glimpse.start;
        row.power_db += glimpse.power_db * (glimpse.end - glimpse.start);
    }
    row.power_db /= seconds;
    return row;
}

void check_lasting_lines(const Scene& scene, const std::vector<Glimpse>& glimpses)
{
    const double seconds = seconds_after(scene.complex128().size()) - stretch.seconds;
    std::size_t explained = 0;
    for (const PlantedLine& line : scene.planted()) {
        const Row row = row_at(glimpses, line.frequency);
        CHECK(row.end - row.start > 0.75 * seconds);
        CHECK_NEAR(row.power_db, 20 * std::log10(std::abs(line.amplitude)), 1.5);
        explained += row.glimpses;
    }
    CHECK_COUNT(glimpses.size(), explained);
}

TEST(faint_lines_are_found_at_the_level_that_was_asked_for)
{
    for (const double min_snr_db : { -22.0, -27.0, -31.3 }) {
        Scene scene(length);
        scene.lines(8, noise_db + min_snr_db, 0).noise(noise_db);
        check_lasting_lines(scene, glimpses_in(scene.complex64(), min_snr_db));
    }
}

TEST(a_faint_cosine_has_the_level_of_its_peak)
{
    // The real part has half the power of each, and so the same SNR.
    Scene scene(2 * length);
    scene.lines(6, noise_db + asked_db, 0, true).noise(noise_db);
    const std::vector<Glimpse> glimpses = glimpses_in(scene.float32());
    check_lasting_lines(scene, glimpses);
    CHECK_NEAR(glimpses.back().noise_density_db,
               noise_db - 10 * std::log10(stretch.sample_rate / 2),
               0.6);
}

TEST(a_faint_line_may_wander_by_a_few_bins)
{
    Scene scene(length);
    scene.line(0.2, noise_db + asked_db + 3).modulate([](double share) {
        // Out to 1.5 bins each way, 8 times.
        return std::polar(1.0, 1.5 * length / frame / 8 * std::sin(16 * M_PI * share));
    });
    check_lasting_lines(scene, glimpses_in(scene.noise(noise_db).complex64()));
}

TEST(a_faint_line_has_its_own_start_and_end)
{
    Scene scene(length);
    scene.burst(-0.1, noise_db + asked_db + 4, length / 4, length / 2).noise(noise_db);
    const std::vector<Glimpse> glimpses = glimpses_in(scene.complex64());
    const Row row = row_at(glimpses, -0.1);
    CHECK(row.glimpses > 0);
    CHECK_NEAR(row.start, seconds_after(length / 4), 2 * glimpses[0].time_error);
    CHECK_NEAR(row.end, seconds_after(3 * length / 4), 2 * glimpses[0].time_error);
    CHECK_NEAR(glimpses[0].noise_density_db,
               noise_db - 10 * std::log10(stretch.sample_rate),
               0.6);
}

TEST(a_strong_line_has_no_faint_ones_in_its_skirts)
{
    for (const double floor_db : { -40.0, -90.0, -300.0 }) {
        Scene scene(length);
        scene.line(400.5 / frame, 0).line(-0.25, -10).noise(floor_db);
        check_lasting_lines(scene, glimpses_in(scene.complex64()));
    }
}

TEST(bands_and_their_edges_are_no_faint_lines)
{
    Scene scene(length);
    scene.band(-0.45, -0.2, -10).noise(-40);
    double low = -0.1;
    for (const double bins : { 20, 28, 40, 70, 150 }) {
        for (const double density_db : { -40, -10 }) {
            const double width = bins / frame;
            scene.band(low, low + width, density_db + 10 * std::log10(width));
            low += 0.057;
        }
    }
    CHECK_COUNT(glimpses_in(scene.complex64()).size(), 0);
}

TEST(the_sidelobes_of_keying_seldom_pass_for_faint_lines)
{
    // Of about 200 searches, each over hundreds of lobes.
    std::size_t false_glimpses = 0;
    for (const double symbol_samples : { 8, 64, 200 }) {
        Scene scene(length);
        const std::vector<float> bits = Scene(length, 2).noise(0).float32();
        scene.line(0.1, 0).modulate([&](double share) {
            return bits[static_cast<std::size_t>(share * length / symbol_samples)] < 0
                       ? -1.0
                       : 1.0;
        });
        false_glimpses += glimpses_in(scene.noise(noise_db).complex64()).size();
    }
    CHECK(false_glimpses <= 1);
}

TEST(bursts_and_steps_of_gain_are_no_faint_lines)
{
    Scene scene(length);
    scene.noise(noise_db).modulate([](double share) { return share < 0.6 ? 1.0 : 10.0; });
    Scene packets(length, 2);
    packets.band(0.1, 0.3, 10).modulate([](double share) {
        return std::fmod(share * 23, 1) < 0.15 ? 1.0 : 0.0;
    });
    scene.add(packets).burst(-0.2, 0, 200000, frame).burst(-0.3, 0, 9000, 300);
    CHECK_COUNT(glimpses_in(scene.complex64()).size(), 0);
}

TEST(silence_and_nan_spoil_no_sum)
{
    Scene scene(length);
    scene.line(0.3, noise_db + asked_db + 3).noise(noise_db);
    std::vector<std::complex<float>> samples = scene.complex64();
    std::fill_n(&samples[100000], 5 * frame, 0);
    samples[300000] = std::numeric_limits<float>::quiet_NaN();
    check_lasting_lines(scene, glimpses_in(samples));
    CHECK_COUNT(glimpses_in(std::vector<float>(length)).size(), 0);
}

TEST(faint_lines_do_not_depend_on_how_the_samples_arrive)
{
    const auto samples = Scene(length / 2).line(0, -45).noise(noise_db).complex64();
    const std::vector<Glimpse> whole = glimpses_in(samples, asked_db, samples.size());
    const std::vector<Glimpse> pieces = glimpses_in(samples, asked_db, 37);
    CHECK(!whole.empty() && whole[0].artefact == Artefact::dc);
    CHECK_COUNT(pieces.size(), whole.size());
    for (std::size_t index = 0; index < whole.size(); ++index) {
        CHECK(pieces[index].end == whole[index].end);
        CHECK(pieces[index].power_db == whole[index].power_db);
    }
}

TEST(a_stream_too_short_for_the_level_says_what_it_reached)
{
    const auto reached_db = [](double min_snr_db) {
        const auto samples = Scene(length).noise(noise_db).complex64();
        FaintLines lines(min_snr_db, false);
        lines.begin(stretch);
        lines.feed(reinterpret_cast<const float*>(samples.data()), length);
        lines.finish();
        CHECK_COUNT(lines.glimpses().size(), 0);
        return lines.reached_snr_db();
    };
    CHECK_NEAR(reached_db(asked_db), asked_db - 0.5, 0.5);
    const double best_db = reached_db(-80);
    CHECK_NEAR(best_db, -38, 2);

    Scene scene(length);
    scene.lines(4, noise_db + best_db + 1, 0).noise(noise_db);
    const std::vector<Glimpse> glimpses = glimpses_in(scene.complex64(), -80);
    for (const PlantedLine& line : scene.planted()) {
        CHECK(row_at(glimpses, line.frequency).glimpses > 0);
    }
}

TEST(no_sum_spans_a_retune)
{
    const auto samples = Scene(length / 4).line(0.1, -40).noise(noise_db).complex64();
    const Stretch retuned{ 0, 48e3, 9e6, seconds_after(samples.size()), 0 };
    FaintLines lines(asked_db, false);
    for (const Stretch& each : { stretch, retuned }) {
        lines.begin(each);
        lines.feed(reinterpret_cast<const float*>(samples.data()), samples.size());
    }
    lines.finish();
    const std::vector<Glimpse> glimpses = lines.glimpses();
    CHECK_NEAR(row_at(glimpses, 0.1).end, retuned.seconds, 1e-9);
    for (const Glimpse& glimpse : glimpses) {
        const Stretch& own = glimpse.start < retuned.seconds ? stretch : retuned;
        CHECK_NEAR(glimpse.frequency, own.hz_at(0.1), bin_hz / 4);
    }
    CHECK_NEAR(glimpses.back().end, seconds_after(2 * samples.size()), 1e-9);
}

} // namespace
} // namespace gr::sparsefft::test
