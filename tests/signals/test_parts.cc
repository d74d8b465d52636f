// SPDX-License-Identifier: GPL-3.0-or-later
#include "planted_cells.h"
#include "signals/handover.h"
#include "signals/humps.h"
#include "signals/occupancy.h"
#include "support/scene.h"
#include "support/testing.h"

namespace gr::sparsefft::test {
namespace {

constexpr Span all_frames{ 0, PlantedCells::frames };

// So many places at this power over a noise of 1.
struct Run {
    int length;
    float excess;
};

Profile profile_of(const std::vector<Run>& runs, float looks = 8)
{
    Profile profile;
    for (const Run& run : runs) {
        profile.places.insert(
            profile.places.end(), run.length, { 1 + run.excess, 1, looks });
        profile.span.end += run.length;
    }
    return profile;
}

// After 50 frames of silence, and each followed by its gap.
Profile pulses(int length, const std::vector<int>& gaps)
{
    std::vector<Run> runs{ { 50, 0 } };
    for (const int gap : gaps) {
        runs.insert(runs.end(), { { length, 30 }, { gap, 0 } });
    }
    return profile_of(runs);
}

Message first_message(const Profile& envelope, double longest_pulse)
{
    return message_at(envelope, level_in(envelope, envelope.span), longest_pulse);
}

Span highest_hump(const Profile& spectrum)
{
    return hump_at(spectrum, level_in(spectrum, spectrum.span));
}

TEST(a_level_leaves_the_gaps_out)
{
    const Profile envelope = pulses(4, { 20, 20, 20 });
    CHECK_NEAR(level_in(envelope, envelope.span).excess, 30, 1);
    CHECK(level_in(envelope, { 0, 50 }).excess == 0);
}

TEST(packets_do_not_join)
{
    const Message message = first_message(pulses(40, { 3, 100 }), 10);
    CHECK(message.frames == Span{ 50, 90 });
    CHECK(!message.is_pulsed && message.gaps.empty());
}

TEST(bare_pulses_join_until_a_silence)
{
    const Message message = first_message(pulses(4, { 4, 8, 4, 40, 4, 100 }), 10);
    CHECK(message.frames == Span{ 50, 82 });
    CHECK(message.is_pulsed);
    CHECK_COUNT(message.gaps.size(), 3);
    CHECK(message.gaps[1] == Span{ 62, 70 });
}

TEST(a_sparse_train_is_one_message_and_two_stray_pulses_are_not)
{
    const Profile train = pulses(2, { 16, 32, 16, 16, 32, 32, 16, 32, 16, 300 });
    CHECK(first_message(train, 10).frames == Span{ 50, train.span.end - 300 });
    CHECK(first_message(pulses(2, { 32, 300 }), 10).frames == Span{ 50, 52 });
}

TEST(a_packet_goes_on_through_a_shallow_fade)
{
    const Profile envelope =
        profile_of({ { 50, 0 }, { 40, 100 }, { 20, 35 }, { 40, 100 }, { 50, 0 } });
    CHECK(first_message(envelope, 10).frames == Span{ 50, 150 });
}

TEST(a_fade_takes_time_and_a_switch_does_not)
{
    std::vector<Run> runs{ { 50, 0 }, { 100, 400 } };
    for (float amplitude = 20; runs.size() < 62; amplitude -= 1.0F / 3) {
        runs.push_back({ 1, amplitude * amplitude });
    }
    runs.push_back({ 50, 0 });
    const Profile envelope = profile_of(runs);
    // It has fallen by 11 dB after 43 frames, and by 1.5 dB after 10.
    const Span frames{ 50, 193 };
    CHECK_COUNT(fading_frames(envelope, frames, 1, 400), 0);
    CHECK_NEAR(fading_frames(envelope, frames, -1, 400), 33, 3);
}

TEST(a_packet_goes_on_behind_another_only_if_it_comes_out_again)
{
    for (const bool comes_out : { false, true }) {
        Profile envelope = profile_of(
            { { 50, 0 }, { 70, 30 }, { 30, comes_out ? 30.0F : 0.0F }, { 50, 0 } });
        std::fill(&envelope[90], &envelope[120], Profile::Place{});
        CHECK(first_message(envelope, 10).frames == Span{ 50, comes_out ? 150 : 90 });
    }
}

TEST(a_hump_ends_at_a_valley_and_not_at_a_notch)
{
    const auto two_humps = [](int gap) {
        return profile_of({ { 20, 0 }, { 30, 100 }, { gap, 2 }, { 30, 90 }, { 20, 0 } },
                          100);
    };
    CHECK(highest_hump(two_humps(2)) == Span{ 20, 82 });
    const Span first = highest_hump(two_humps(8));
    CHECK(first.first == 20 && first.end >= 50 && first.end <= 58);
}

TEST(a_strong_hump_leaves_its_weak_neighbour)
{
    const Profile spectrum =
        profile_of({ { 20, 0 }, { 10, 1e3 }, { 3, 5 }, { 10, 50 }, { 20, 0 } }, 100);
    const Span hump = highest_hump(spectrum);
    CHECK(hump == Span{ 20, 30 });
    CHECK(with_skirts(spectrum, hump) == Span{ 20, 33 });
}

TEST(flanks_count_as_far_as_they_are_significant)
{
    const std::vector<Run> runs{
        { 30, 0 }, { 12, 0.4F }, { 10, 100 }, { 6, 0.4F }, { 30, 0 }
    };
    CHECK(with_flanks(profile_of(runs, 200), { 42, 52 }) == Span{ 30, 58 });
    CHECK(with_flanks(profile_of(runs, 2), { 42, 52 }) == Span{ 42, 52 });
}

TEST(noise_is_trimmed_from_a_spans_ends_alone)
{
    const Profile spectrum =
        profile_of({ { 20, 0 }, { 4, 50 }, { 30, 0 }, { 4, 40 }, { 20, 0 } });
    CHECK(without_noise(spectrum, spectrum.span) == Span{ 20, 58 });
    CHECK(without_noise(spectrum, { 0, 20 }).is_empty());
}

TEST(a_share_of_the_power_is_placed_between_channels)
{
    const Profile spectrum = profile_of({ { 10, 0 }, { 10, 3 }, { 10, 1 }, { 10, 0 } });
    CHECK_NEAR(place_of_share(spectrum, spectrum.span, 0.1), 9.5 + 4 / 3.0, 1e-6);
    CHECK_NEAR(place_of_share(spectrum, spectrum.span, 0.9), 25.5, 1e-6);
}

bool holds(Span outer, Span inner) { return outer.hull(inner) == outer; }

TEST(only_a_tone_that_fills_the_gaps_takes_over)
{
    for (const bool takes_turns : { false, true }) {
        PlantedCells planted;
        const auto bit = random_keying(4);
        const auto other_bit = random_keying(4, takes_turns ? 1 : 2);
        const Box mark = planted.add({ { 100, 400 }, { 60, 63 } }, 50, bit).box;
        const Span space{ 120, 123 };
        planted.add({ mark.frames, space }, 50, std::not_fn(other_bit));
        const Cells& cells = planted.cells();
        const Profile envelope = cells.along_time({ all_frames, mark.channels }, {});
        const auto found = handover_within(
            cells, first_message(envelope, 80), envelope, mark.channels, {});
        CHECK(found.has_value() == takes_turns);
        CHECK(!found || (found->takes_turns && holds(found->channels, space) &&
                         holds(space.widened(2), found->channels)));
    }
}

TEST(a_few_frames_show_only_a_tone_nearby)
{
    const Span frames{ 100, 110 };
    const auto is_mark = [](int frame) { return frame % 2 == 0; };
    for (const Span space : { Span{ 68, 71 }, Span{ 200, 203 } }) {
        PlantedCells planted;
        const Span mark = planted.add({ frames, { 60, 63 } }, 5000, is_mark).box.channels;
        planted.add({ frames, space }, 5000, std::not_fn(is_mark));
        const Cells& cells = planted.cells();
        const auto found = handover_within(cells,
                                           { frames, 0, false, {} },
                                           cells.along_time({ all_frames, mark }, {}),
                                           mark,
                                           {});
        CHECK(found.has_value() == (space.first < 100));
    }
}

TEST(only_an_equal_power_takes_over_at_an_end)
{
    for (const double power : { 3.0, 50.0, 1000.0 }) {
        PlantedCells planted;
        const Box first = planted.add({ { 100, 200 }, { 60, 66 } }, 50).box;
        const Box next = planted.add({ { 200, 300 }, { 70, 76 } }, power).box;
        const auto found = handover_at_ends(
            planted.cells(), { first.frames, 0, false, {} }, first.channels, {});
        CHECK(found.has_value() == (power == 50));
        CHECK(!found || holds(found->channels, next.channels));
    }
}

TEST(each_planted_box_is_a_part_and_the_densest_comes_first)
{
    PlantedCells planted;
    const std::vector<Part> sent{ planted.add({ { 200, 230 }, { 100, 130 } }, 300),
                                  planted.add({ all_frames, { 20, 23 } }, 30),
                                  planted.add({ { 50, 350 }, { 140, 150 } }, 8),
                                  planted.add({ { 380, 480 }, { 180, 230 } }, 2) };
    const std::vector<Part> parts = find_parts(planted.cells(), {});
    CHECK_COUNT(parts.size(), sent.size());
    for (std::size_t index = 0; index < sent.size(); ++index) {
        const Box& box = sent[index].box;
        CHECK(parts[index].box.frames == box.frames);
        CHECK(parts[index].box.channels == box.channels);
        CHECK_NEAR(parts[index].power / sent[index].power, 1, 0.05);
        CHECK(!parts[index].is_marginal);
    }
    CHECK_COUNT(find_parts(planted.cells(), { claim_of(sent[0]) }).size(), 3);
}

constexpr std::size_t length = 1U << 17U;
constexpr double channel = 1.0 / 256;

// Of the signal between two frequencies.
Occupancy measured(Scene& scene, double low, double high, const Boxes& others = {})
{
    Spectrogram spectrogram(Framing(250e3, false, {}));
    const Cells cells = cells_of(spectrogram, scene.noise(-30).complex64());
    const Span band{ static_cast<int>(cells.channel_at(low)) - 1,
                     static_cast<int>(cells.channel_at(high)) + 3 };
    return measure(cells, { cells.frames(), band }, band.widened(10), others);
}

double decibels(double power) { return 10 * std::log10(power); }

TEST(a_tone_has_no_width_wherever_it_lies)
{
    for (const double place : { 40.0, 40.27, 40.5 }) {
        const double cycles = place * channel;
        const Occupancy found = measured(Scene(length).line(cycles, -30), cycles, cycles);
        CHECK(found.width == 0 && found.drift == 0);
        CHECK_NEAR(found.frequency, cycles, 4 * found.frequency_error);
        CHECK(found.frequency_error < channel / 50);
        CHECK_NEAR(decibels(found.power), -30, 0.1);
        CHECK_NEAR(decibels(found.noise_density), -30, 0.3);
    }
}

TEST(a_bands_width_holds_99_percent_of_its_power)
{
    for (const double width : { 12 * channel, 40 * channel }) {
        const Occupancy found =
            measured(Scene(length).band(0.1, 0.1 + width, -20), 0.1, 0.1 + width);
        // The window blurs a sheer edge by more than is taken off.
        CHECK_NEAR(found.width, 0.99 * width, 1.5 * channel);
        CHECK_NEAR(found.frequency, 0.1 + width / 2, 4 * found.frequency_error);
        CHECK_NEAR(decibels(found.power), -20, 0.3);
        CHECK(found.drift == 0);
    }
}

TEST(a_sweep_is_drift_and_not_width)
{
    constexpr double sweep = 20 * channel;
    const Occupancy found = measured(
        Scene(length).chirp(0.2, -20, sweep * length), 0.2 - sweep / 2, 0.2 + sweep / 2);
    CHECK_NEAR(found.drift * length / sweep, 1, 0.02);
    CHECK_NEAR(found.frequency, 0.2, channel / 2);
    CHECK(found.width < 2 * channel);
}

TEST(a_band_is_measured_through_a_carrier_on_top_of_it)
{
    const Box carrier{ { 0, 1024 }, Span{ 168, 169 }.widened(2) };
    const Occupancy found = measured(
        Scene(length).band(0.1, 0.2, -20).line(40 * channel, -5), 0.1, 0.2, { carrier });
    CHECK_NEAR(found.width, 0.1, channel);
    CHECK_NEAR(decibels(found.power), -20, 0.3);
}

} // namespace
} // namespace gr::sparsefft::test
