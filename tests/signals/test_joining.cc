// SPDX-License-Identifier: GPL-3.0-or-later
#include "planted_cells.h"
#include "signals/converter.h"
#include "signals/correlation.h"
#include "signals/kinship.h"
#include "signals/receiver_faults.h"
#include "signals/row_sums.h"
#include "signals/subjects.h"
#include "support/scene.h"
#include "support/testing.h"

namespace gr::sparsefft::test {
namespace {

using Envelopes = Kinship::Envelopes;
using Parts = std::vector<Part>;

constexpr Span all_frames{ 0, PlantedCells::frames };
constexpr Span packet{ 100, 300 };

std::vector<Family> families_of(const Cells& cells, const Parts& parts)
{
    return join(cells, parts, [](const Part&, const Part&) { return Artefact::none; });
}

TEST(a_correlation_counts_only_with_enough_independent_values)
{
    const auto opposites = [](const std::function<bool(int)>& is_on) {
        std::vector<float> one;
        std::vector<float> other;
        for (int frame = 0; frame < 64; ++frame) {
            one.push_back(is_on(frame) ? 1 : 0);
            other.push_back((is_on(frame) ? 0.0F : 2.0F) + static_cast<float>(frame % 3));
        }
        return correlation_of(one, other);
    };
    const Correlation quick = opposites(random_keying(1));
    const Correlation slow = opposites([](int frame) { return frame < 32; });
    CHECK_NEAR(quick.value, slow.value, 0.1);
    CHECK(quick.value < -0.7 && quick.is_significant && !slow.is_significant);
    CHECK(!correlation_of({ 1, 1, 1, 1 }, { 0, 0, 0, 0 }).is_significant);
}

TEST(the_tones_of_fsk_alternate_and_are_one)
{
    PlantedCells planted;
    const auto bit = random_keying(3);
    const Parts parts{ planted.add({ all_frames, { 60, 63 } }, 60, bit),
                       planted.add({ all_frames, { 150, 153 } }, 40, std::not_fn(bit)) };
    const Cells& cells = planted.cells();
    CHECK(Kinship(cells, parts).envelopes(1, 0) == Envelopes::alternate);
    const std::vector<Family> families = families_of(cells, parts);
    CHECK_COUNT(families.size(), 1);
    CHECK(families[0].has_tones && families[0].box.channels == Span{ 60, 153 });
}

TEST(a_harmonic_of_keying_follows_and_adds_no_width)
{
    PlantedCells planted;
    const auto bit = random_keying(3);
    const Parts parts{ planted.add({ all_frames, { 60, 63 } }, 1000, bit),
                       planted.add({ all_frames, { 150, 153 } }, 10, bit) };
    const Cells& cells = planted.cells();
    CHECK(Kinship(cells, parts).envelopes(1, 0) == Envelopes::follow);
    const std::vector<Family> families = families_of(cells, parts);
    CHECK_COUNT(families.size(), 1);
    CHECK(!families[0].has_tones && families[0].box.channels == Span{ 60, 63 });
}

TEST(two_keyed_senders_stay_apart)
{
    PlantedCells planted;
    const Parts parts{ planted.add({ all_frames, { 60, 63 } }, 60, random_keying(3, 1)),
                       planted.add({ all_frames, { 70, 73 } }, 40, random_keying(3, 2)) };
    const Cells& cells = planted.cells();
    CHECK(Kinship(cells, parts).envelopes(1, 0) == Envelopes::unrelated);
    CHECK_COUNT(families_of(cells, parts).size(), 2);
}

TEST(a_swing_of_gain_joins_nothing)
{
    PlantedCells planted;
    const Parts parts{ planted.add({ all_frames, { 60, 63 } }, 60),
                       planted.add({ all_frames, { 70, 73 } }, 40) };
    planted.gain = [](int frame, int) { return std::exp(std::sin(frame / 3.0)); };
    Cells& cells = planted.cells();
    for (int frame = 0; frame < all_frames.end; ++frame) {
        cells.level[frame] = static_cast<float>(planted.gain(frame, 0));
    }
    CHECK(Kinship(cells, parts).envelopes(1, 0) == Envelopes::unrelated);
    CHECK_COUNT(families_of(cells, parts).size(), 2);
}

TEST(a_sequel_has_the_band_and_the_level_and_no_gap)
{
    const auto is_sequel = [](const Box& box, double power) {
        PlantedCells planted;
        const Parts parts{ planted.add({ packet, { 60, 70 } }, 500),
                           planted.add(box, power) };
        const Cells& cells = planted.cells();
        const bool continues = Kinship(cells, parts).continues(1, 0);
        CHECK(!continues ||
              families_of(cells, parts).at(0).box.frames == Span{ 100, 400 });
        return continues;
    };
    CHECK(is_sequel({ { 301, 400 }, { 61, 71 } }, 200));
    CHECK(!is_sequel({ { 310, 400 }, { 61, 71 } }, 200));
    CHECK(!is_sequel({ { 301, 400 }, { 69, 79 } }, 200));
    CHECK(!is_sequel({ { 301, 400 }, { 61, 71 } }, 10));
}

TEST(a_skirt_has_no_peak_of_its_own)
{
    for (const bool is_on_a_slope : { false, true }) {
        PlantedCells planted;
        const Parts parts{ planted.add({ all_frames, { 60, 70 } }, 3000),
                           planted.add({ all_frames, { 80, 86 } }, 10) };
        planted.add({ all_frames, { 70, 80 } }, is_on_a_slope ? 30 : 0);
        const Cells& cells = planted.cells();
        const Kinship kinship(cells, parts);
        CHECK(kinship.is_skirt(parts[1], parts[0]) == is_on_a_slope);
        CHECK(kinship.is_bridged(parts[1], parts[0]) == is_on_a_slope);
        CHECK_NEAR(kinship.lead_over(parts[1], parts[0]), 500, 10);
        CHECK_COUNT(families_of(cells, parts).size(), is_on_a_slope ? 1 : 2);
    }
}

TEST(a_wide_neighbour_behind_a_clear_gap_is_no_skirt)
{
    PlantedCells planted;
    const Parts parts{ planted.add({ all_frames, { 60, 63 } }, 5000),
                       planted.add({ all_frames, { 83, 133 } }, 100) };
    planted.add({ all_frames, { 133, 180 } }, 50);
    const Cells& cells = planted.cells();
    CHECK(Kinship(cells, parts).lies_apart(parts[1], parts[0]));
    CHECK_COUNT(families_of(cells, parts).size(), 2);
}

TEST(the_null_between_sidelobes_is_no_gap)
{
    constexpr int lobe = 24;
    PlantedCells planted;
    for (int step = 1; step < 4 * lobe; ++step) {
        const double phase = M_PI * step / lobe;
        planted.add({ all_frames, { 60 + step, 61 + step } },
                    1e5 * std::pow(std::sin(phase) / phase, 2));
    }
    const auto sidelobe = [](int order) {
        Part part;
        part.box = { all_frames,
                     Span{ 60 + order * lobe, 61 + (order + 1) * lobe }.widened(-3) };
        part.power = 0.6e5 * lobe / std::pow(M_PI * (order + 0.5), 2);
        return part;
    };
    const Parts parts{ sidelobe(1), sidelobe(2) };
    CHECK(!Kinship(planted.cells(), parts).lies_apart(parts[1], parts[0]));
}

TEST(what_starts_before_a_strong_packet_is_not_its_spur)
{
    for (const int lateness : { -8, 8 }) {
        PlantedCells planted;
        const Parts parts{ planted.add({ packet, { 60, 70 } }, 5000),
                           planted.add({ { 100 + lateness, 300 }, { 200, 203 } }, 50) };
        CHECK_COUNT(families_of(planted.cells(), parts).size(), lateness < 0 ? 2 : 1);
    }
}

TEST(a_steady_packet_has_no_keyed_spur_that_starts_late)
{
    PlantedCells planted;
    Parts parts{ planted.add({ { 100, 512 }, { 60, 70 } }, 5000),
                 planted.add({ { 160, 512 }, { 200, 203 } }, 50, random_keying(3)) };
    parts[1].hold = 60;
    CHECK_COUNT(families_of(planted.cells(), parts).size(), 2);
}

TEST(a_cut_pulse_within_the_hold_belongs_to_its_train)
{
    for (const int gap : { 8, 40 }) {
        PlantedCells planted;
        Parts parts{ planted.add({ packet, { 60, 64 } }, 5000, random_keying(4)),
                     planted.add({ { 300 + gap, 302 + gap }, { 55, 69 } }, 100) };
        parts[0].hold = 30;
        CHECK_COUNT(families_of(planted.cells(), parts).size(), gap < 30 ? 1 : 2);
    }
}

TEST(nothing_takes_over_in_the_middle_of_a_carrier)
{
    PlantedCells planted;
    const Parts parts{ planted.add({ packet, { 60, 63 } }, 300),
                       planted.add({ { 200, 204 }, { 63, 93 } }, 30),
                       planted.add({ { 298, 302 }, { 63, 93 } }, 30) };
    const Kinship kinship(planted.cells(), parts);
    CHECK(!kinship.takes_over(parts[1], parts[0], parts[0].box));
    CHECK(kinship.takes_over(parts[2], parts[0], parts[0].box));
}

TEST(neither_a_click_nor_an_echo_counts_in_a_steady_signals_width)
{
    PlantedCells planted;
    const Parts parts{ planted.add({ packet, { 60, 63 } }, 5000),
                       planted.add({ packet, { 200, 203 } }, 50),
                       planted.add({ { 200, 202 }, { 20, 120 } }, 10) };
    const std::vector<Family> families = families_of(planted.cells(), parts);
    CHECK_COUNT(families.size(), 1);
    CHECK(subject_of(parts, families[0]).channels == Span{ 60, 63 });
}

TEST(a_spur_shares_its_causes_edges_and_a_weak_packet_does_not)
{
    for (const Span frames : { packet, Span{ 150, 250 } }) {
        PlantedCells planted;
        const Parts parts{ planted.add({ packet, { 60, 70 } }, 3000),
                           planted.add({ frames, { 78, 82 } }, 10) };
        const std::vector<Family> families = families_of(planted.cells(), parts);
        CHECK_COUNT(families.size(), frames == packet ? 1 : 2);
        CHECK_COUNT(families[0].echoes.size(), frames == packet ? 1 : 0);
        CHECK(families[0].box.channels == Span{ 60, 70 });
    }
}

TEST(an_edge_counts_only_where_it_was_seen)
{
    PlantedCells planted;
    const Parts none;
    const Kinship kinship(planted.cells(), none);
    CHECK(kinship.has_an_edge(packet) && !kinship.has_an_edge(all_frames));
    CHECK(kinship.shares_edges({ 102, 299 }, packet, 0));
    CHECK(!kinship.shares_edges({ 105, 299 }, packet, 0));
    CHECK(kinship.shares_edges({ 105, 299 }, packet, 3));
    CHECK(!kinship.shares_edges(all_frames, all_frames, 0));
    CHECK(kinship.shares_an_edge({ 200, 300 }, packet, 0));
    CHECK(!kinship.shares_an_edge({ 0, 50 }, { 0, 300 }, 0));
}

TEST(spill_comes_and_goes_with_a_pulse)
{
    PlantedCells planted;
    const auto is_on = [](int frame) { return frame / 20 % 2 == 1; };
    const Parts parts{ planted.add({ { 100, 320 }, { 60, 64 } }, 3000, is_on),
                       planted.add({ { 140, 160 }, { 150, 154 } }, 10),
                       planted.add({ { 190, 230 }, { 200, 204 } }, 10) };
    const Cells& cells = planted.cells();
    const Kinship kinship(cells, parts);
    CHECK(kinship.is_keyed_by(1, 0) && !kinship.is_keyed_by(2, 0));
    const std::vector<Span> pulses{ { 140, 160 }, { 180, 200 }, { 220, 240 } };
    CHECK(kinship.is_only_during(1, pulses) && !kinship.is_only_during(2, pulses));
    const std::vector<Family> families = families_of(cells, parts);
    CHECK_COUNT(families.size(), 2);
    CHECK(families[0].members == std::vector<std::size_t>{ 0, 1 });
}

TEST(a_packet_owns_a_line_within_its_box_and_not_one_that_outlasts_it)
{
    for (const Span frames : { Span{ 100, 140 }, all_frames }) {
        PlantedCells planted;
        const Parts parts{ planted.add({ frames, { 70, 72 } }, 300),
                           planted.add({ packet, { 50, 100 } }, 30) };
        CHECK_COUNT(families_of(planted.cells(), parts).size(),
                    frames == all_frames ? 2 : 1);
    }
}

TEST(fsk_is_cut_where_all_its_tones_fall_silent)
{
    PlantedCells planted;
    const auto bit = random_keying(3);
    const auto tone = [&](bool value) {
        return [&bit, value](int frame) {
            return (frame < 200 || frame >= 230) && bit(frame) == value;
        };
    };
    const Parts parts{ planted.add({ { 50, 400 }, { 60, 63 } }, 200, tone(true)),
                       planted.add({ { 50, 400 }, { 80, 83 } }, 200, tone(false)) };
    const Cells& cells = planted.cells();
    const std::vector<Subject> packets =
        packets_of(cells, subject_of(parts, families_of(cells, parts).at(0)));
    CHECK_COUNT(packets.size(), 2);
    CHECK(packets[0].box.frames == Span{ 50, 200 });
    CHECK(packets[1].box.frames == Span{ 230, 400 });
}

using Samples = std::vector<std::complex<float>>;
constexpr std::size_t length = 1U << 16U;

// What the receiver is said to have made of the signal at one frequency, at another.
Artefact artefact_at(const Samples& samples, double cycles, double cause_cycles)
{
    Spectrogram spectrogram(Framing(250e3, false, {}));
    const Cells cells = cells_of(spectrogram, samples);
    const auto part_at = [&](double frequency) {
        const auto channel = static_cast<int>(std::lround(cells.channel_at(frequency)));
        Part part;
        part.box = { cells.frames(), Span{ channel, channel + 1 }.widened(3) };
        part.level = part.power =
            cells.mean_spectrum(part.box, {}).mean_excess(part.box.channels) *
            part.box.channels.size();
        return part;
    };
    return artefact_of(spectrogram, cells, part_at(cycles), part_at(cause_cycles));
}

TEST(an_image_is_its_causes_conjugate)
{
    Samples samples = Scene(length).band(0.19, 0.21, -10).noise(-40).complex64();
    for (std::complex<float>& sample : samples) {
        sample += std::polar(0.03F, 1.0F) * std::conj(sample);
    }
    CHECK(artefact_at(samples, -0.2, 0.2) == Artefact::image);
    const Samples two = Scene(length)
                            .band(0.19, 0.21, -10)
                            .band(-0.21, -0.19, -40)
                            .noise(-40)
                            .complex64();
    CHECK(artefact_at(two, -0.2, 0.2) == Artefact::none);
}

TEST(a_harmonic_is_overload_only_if_the_samples_clip)
{
    constexpr double cycles = 0.1003;
    Samples samples = Scene(length).line(cycles, 3).noise(-40).complex64();
    for (std::complex<float>& sample : samples) {
        sample = { std::clamp(sample.real(), -1.0F, 1.0F),
                   std::clamp(sample.imag(), -1.0F, 1.0F) };
    }
    CHECK(artefact_at(samples, -3 * cycles, cycles) == Artefact::overload);
    const Samples two =
        Scene(length).line(cycles, -3).line(-3 * cycles, -23).noise(-40).complex64();
    CHECK(artefact_at(two, -3 * cycles, cycles) == Artefact::none);
}

TEST(a_converter_clips_where_it_meets_one_limit_again_and_again)
{
    const auto clips = [](const std::vector<float>& values) {
        const auto count = static_cast<int>(values.size());
        return Converter().clips(
            values.data(), count, largest_magnitude(values.data(), count));
    };
    CHECK(clips({ 0.1F, 1, -1, 0.3F }));
    CHECK(clips({ 127.0F / 128, 127.0F / 128, 0, 0 }));
    CHECK(!clips({ 0.1F, 1, -0.999F, 0.3F }));
    CHECK(!clips({ 0.5F, 0.5F, -0.5F, 0 }));
    CHECK(!clips({ 300, 300, 1, 1 }));
}

TEST(a_converters_step_is_the_least_change)
{
    const auto step_of = [](float unit) {
        const std::vector<float> values{ 0, 0, 3 * unit, 0, 3 * unit, 2 * unit, 0, unit };
        Converter converter;
        converter.learn_step(values.data(), static_cast<int>(values.size()));
        return converter.step();
    };
    CHECK(step_of(1.0F / 128) == 1.0F / 128);
    CHECK(step_of(1e-7F) == 0 && step_of(0.25F) == 0);
}

} // namespace
} // namespace gr::sparsefft::test
