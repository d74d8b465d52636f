// SPDX-License-Identifier: GPL-3.0-or-later
// What becomes of a window's findings: their lines, their echoes and their announcements.
#include "planted_looks.h"
#include "signals/announcer.h"
#include "signals/echoes.h"
#include "signals/lasting_lines.h"
#include "signals/sidebands.h"
#include "support/testing.h"

namespace gr::sparsefft::test {
namespace {

using Glimpses = std::vector<Glimpse>;

Glimpse at_level(Glimpse glimpse, double power_db)
{
    glimpse.power_db = power_db;
    return glimpse;
}

Finding finding_with(Glimpse glimpse)
{
    glimpse.resolution = glimpse.wander = 1e3;
    const double reach = glimpse.bandwidth / 2 + glimpse.resolution;
    Finding finding;
    finding.glimpse = glimpse;
    finding.patches.push_back({ glimpse.start,
                                glimpse.end,
                                glimpse.frequency - reach,
                                glimpse.frequency + reach });
    return finding;
}

// It owns the first second.
Window window_with(const Glimpse& glimpse)
{
    Window window;
    window.survey.end = window.own_end = window.next_start = 1;
    window.survey.findings.push_back(finding_with(glimpse));
    return window;
}

// In each of four chunks.
Glimpses lines_at(const std::vector<double>& frequencies, double power_db)
{
    Glimpses lines;
    for (const double start : { 0.0, 0.25, 0.5, 0.75 }) {
        for (const double hz : frequencies) {
            lines.push_back(at_level(planted_line(start, start + 0.25, hz), power_db));
            lines.back().is_marginal = true;
        }
    }
    return lines;
}

TEST(lines_replace_a_carrier_and_keep_its_times)
{
    const Glimpses found =
        with_lines(window_with(planted_line(0.03, 1, 5e4)), lines_at({ 50'012.5 }, -20));
    CHECK_COUNT(found.size(), 4);
    CHECK(found.front().start == 0.03 && found.back().end == 1);
    for (const Glimpse& line : found) {
        CHECK(line.frequency == 50'012.5 && !line.is_marginal);
    }
}

TEST(lines_replace_a_band_only_if_they_are_all_of_it)
{
    const Window window = window_with(planted_band(0, 1, 5e4, 2e3));
    CHECK_COUNT(with_lines(window, lines_at({ 49.2e3, 50.8e3 }, -23)).size(), 8);
    // The lines of FSK, and the carrier of AM.
    for (const Glimpses& lines :
         { lines_at({ 49.2e3, 50.8e3 }, -26), lines_at({ 5e4 }, -20.2) }) {
        const Glimpses found = with_lines(window, lines);
        CHECK_COUNT(found.size(), 1);
        CHECK(found[0].bandwidth == 2e3);
    }
}

TEST(a_line_outside_every_finding_stands_alone_in_one_window)
{
    const Glimpses found =
        with_lines(window_with(planted_band(0, 1, 5e4, 2e3)),
                   { planted_line(0.7, 1.1, 9e4), planted_line(0.9, 1.3, 8e4) });
    CHECK_COUNT(found.size(), 2);
    CHECK(found[0].frequency + found[1].frequency == 9e4 + 5e4);
}

TEST(a_faint_line_is_added_unless_something_accounts_for_it)
{
    const std::vector<Finding> findings{ finding_with(planted_band(0, 1, 1e4, 2e3)),
                                         finding_with(planted_band(0.4, 0.5, 2e4, 2e3)) };
    Glimpses found{ planted_line(0, 1, 3e4) };
    add_where_alone(
        { planted_line(0, 1, 1e4), planted_line(0, 1, 2e4), planted_line(0, 1, 3e4) },
        findings,
        found);
    CHECK_COUNT(found.size(), 2);
    CHECK(found[1].frequency == 2e4);
}

TEST(the_spike_is_marked_once_and_its_neighbours_are_not)
{
    constexpr double centre = 433e6;
    Glimpses found{ planted_line(0, 1, centre),
                    planted_line(0, 1, centre + 500),
                    planted_band(0.2, 0.4, centre, 1e5) };
    const auto check_marks = [&] {
        mark_spike(found, centre);
        keep_one_spike(found);
        CHECK_COUNT(found.size(), 3);
        CHECK(found[0].artefact == Artefact::dc);
        CHECK(found[1].artefact == Artefact::none && found[2].artefact == Artefact::none);
    };
    check_marks();
    found.push_back(planted_line(0, 1, centre));
    check_marks();
}

TEST(sidebands_lie_in_equal_pairs_and_test_tones_are_all_as_strong)
{
    const auto sidebands_in = [](const std::vector<double>& levels_db) {
        Glimpses lines;
        for (const double level_db : levels_db) {
            const double hz = 5e4 + 1e3 * static_cast<double>(lines.size());
            lines.push_back(at_level(planted_line(0, 1, hz), level_db));
        }
        return sidebands_among(lines, 0).size();
    };
    CHECK_COUNT(sidebands_in({ -30, -20, -30 }), 3);
    CHECK_COUNT(sidebands_in({ -32, -20, -23, -26, -23, -20, -32 }), 7);
    CHECK_COUNT(sidebands_in({ -20, -20, -20, -20, -20 }), 0);
    CHECK_COUNT(sidebands_in({ -30, -20, -36 }), 0);
}

TEST(a_spur_stays_its_causes_in_the_next_window)
{
    Finding before = finding_with(planted_band(0.5, 1, 5e4, 1e4));
    before.echoes.push_back({ 0.5, 1, 79e3, 81e3 });
    const auto left_beside = [&](const Glimpse& cause, const Glimpse& other) {
        Survey next{ 0.9, 2, -40, { finding_with(cause), finding_with(other) } };
        carry_echoes({ before }, next);
        return next.findings;
    };
    const Glimpse cause = planted_band(0.9, 1.5, 5e4, 1e4);
    const Glimpse spur = at_level(planted_line(0.9, 1.5, 8e4), -50);
    const std::vector<Finding> left = left_beside(cause, spur);
    CHECK_COUNT(left.size(), 1);
    CHECK(left[0].glimpse.frequency == 5e4 && left[0].echoes.at(0).end == 1.5);

    // Too strong, elsewhere, outlasting its cause, and without it.
    CHECK_COUNT(left_beside(cause, at_level(spur, -22)).size(), 2);
    CHECK_COUNT(left_beside(cause, at_level(planted_line(0.9, 1.5, 9e4), -50)).size(), 2);
    CHECK_COUNT(left_beside(cause, at_level(planted_line(0.9, 2, 8e4), -50)).size(), 2);
    CHECK_COUNT(left_beside(planted_band(1.2, 1.5, 5e4, 1e4), spur).size(), 2);
}

Look look_at(const Glimpses& glimpses)
{
    return planted_look(0, [&](int, double, double) { return glimpses; });
}

void relay_all(Announcer& announcer, const Glimpses& glimpses)
{
    Tracker tracker;
    announcer.relay(tracker.update(look_at(glimpses), {}), 0);
    announcer.relay(tracker.finish(), Glimpse::unknown);
}

// Such as "appeared 0, ended 0, ".
std::string story_of(Announcer& announcer)
{
    std::string story;
    for (const TrackEvent& event : announcer.events()) {
        story += event_name(event) + (" " + std::to_string(event.id)) + ", ";
    }
    return story;
}

TEST(a_preview_is_announced_once_and_ends_under_its_id)
{
    Announcer announcer;
    announcer.preview(look_at({ planted_band(0.2, 0.3, 5e4, 1e4) }));
    CHECK(story_of(announcer) == "appeared 0, ");
    announcer.preview(look_at({ planted_band(0.2, 0.4, 5.1e4, 1.2e4) }));
    CHECK(story_of(announcer).empty());
    relay_all(announcer,
              { planted_band(0.1, 0.15, -9e4, 1e4), planted_band(0.2, 0.5, 5e4, 1e4) });
    const std::vector<TrackEvent> events = announcer.events();
    CHECK_COUNT(events.size(), 3);
    for (const TrackEvent& event : events) {
        CHECK_COUNT(event.id, event.frequency > 0 ? 0 : 1);
    }
}

TEST(what_was_a_part_of_another_signal_is_withdrawn)
{
    Announcer announcer;
    announcer.preview(look_at(
        { planted_band(0.2, 0.25, 4e4, 3e3), planted_band(0.25, 0.3, 6e4, 3e3) }));
    relay_all(announcer, { planted_band(0.2, 0.5, 5e4, 2.3e4) });
    CHECK(story_of(announcer) == "appeared 0, appeared 1, ended 0, withdrawn 1, ");
}

TEST(a_marginal_preview_is_not_announced)
{
    Announcer announcer;
    Glimpse glimpse = planted_band(0.2, 0.3, 5e4, 1e4);
    glimpse.is_marginal = true;
    announcer.preview(look_at({ glimpse }));
    CHECK(story_of(announcer).empty());
}

TEST(only_selected_signals_are_announced)
{
    Glimpses sent{ planted_line(0, 1, 0),
                   planted_line(0, 1, 1e4),
                   planted_line(0, 1, 2e4),
                   at_level(planted_line(0, 1, 3e4), -40),
                   planted_line(0, 1, 9e4) };
    sent[0].artefact = Artefact::dc;
    Announcer announcer;
    announcer.select({ { { -5e4, 5e4 } }, { { 9e3, 11e3 } }, true, -30 });
    announcer.preview(look_at(sent));
    relay_all(announcer, sent);
    const std::vector<TrackEvent> events = announcer.events();
    CHECK_COUNT(events.size(), 2);
    CHECK(events[1].has_ended && events[1].id == 0);
    CHECK_NEAR(events[1].frequency, 2e4, 1);
}

} // namespace
} // namespace gr::sparsefft::test
