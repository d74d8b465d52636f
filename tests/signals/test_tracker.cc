// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/planted_looks.h"
#include "support/testing.h"

#include <algorithm>
#include <random>

namespace gr::sparsefft::test {
namespace {

using Glimpses = std::vector<Glimpse>;

void check_times(const TrackEvent& row, double start, double end)
{
    CHECK_NEAR(row.start, start, 1e-9);
    CHECK_NEAR(row.start + row.duration, end, 1e-9);
}

TEST(a_packet_is_one_row_wherever_the_looks_cut_it)
{
    for (const double length : { 2e-4, 0.02, 0.3, 1.1, 2.9 }) {
        for (int step = 0; step < 60; ++step) {
            const double start = 0.5 + 0.0131 * step;
            const auto rows =
                rows_of(7, { planted_band(start, start + length, 5e4, 2e4) });
            CHECK_COUNT(rows.size(), 1);
            check_times(rows[0], start, start + length);
            CHECK_NEAR(rows[0].sample_start, start * planted_rate, 0.51);
            CHECK_NEAR(rows[0].sample_count, length * planted_rate, 1);
            CHECK_NEAR(rows[0].frequency, 5e4, 1e-6);
            CHECK_NEAR(rows[0].bandwidth, 2e4, 1e-6);
            CHECK_NEAR(rows[0].power_db, -20, 1e-6);
            CHECK_NEAR(rows[0].snr_db, 80 - 10 * std::log10(2e4), 1e-6);
            CHECK(std::isnan(rows[0].drift));
        }
    }
}

TEST(a_scrap_at_a_looks_edge_does_not_skew_the_row)
{
    for (const int scrap_look : { 0, 1 }) {
        const double start = scrap_look == 0 ? 0.99 : 0.56;
        const auto rows = rows_of(2, [&](int index, double, double) {
            Glimpse glimpse = planted_band(start, start + 0.2, 5e4, 2e4);
            if (index == scrap_look) {
                // One tone of FSK.
                glimpse.frequency += 8e3;
                glimpse.bandwidth = 1e3;
                glimpse.power_db -= 4;
            }
            return Glimpses{ glimpse };
        });
        CHECK_COUNT(rows.size(), 1);
        CHECK_NEAR(rows[0].frequency, 5e4, 1);
        CHECK_NEAR(rows[0].bandwidth, 2e4, 1);
        CHECK_NEAR(rows[0].power_db, -20, 0.01);
    }
}

TEST(packets_never_join_however_short_the_gap)
{
    // Each look times them a little differently, so that they overlap from one to the
    // next.
    const auto rows = rows_of(5, [](int index, double, double) {
        Glimpses slots;
        for (int slot = 0; slot < 60; ++slot) {
            const double start = 0.1 + 0.0577 * slot + (index % 2 == 0 ? 5e-4 : -5e-4);
            slots.push_back(
                planted_band(start, start + 0.0576, 5e4 + 100 * (slot % 3), 2e4));
        }
        return slots;
    });
    CHECK_COUNT(rows.size(), 60);
    for (std::size_t slot = 0; slot < rows.size(); ++slot) {
        CHECK_NEAR(rows[slot].frequency, 5e4 + 100 * static_cast<double>(slot % 3), 1e-6);
        CHECK_NEAR(rows[slot].duration, 0.0576, 1.1e-3);
    }
}

TEST(a_reply_on_another_channel_is_a_row_of_its_own)
{
    for (const double distance : { 2.4e4, 1.5e5 }) {
        // They overlap in time, and each look is left one of them.
        const auto rows = rows_of(2, [&](int index, double, double) {
            return Glimpses{ index == 0 ? planted_band(0.85, 0.88, 0, 2e4)
                                        : planted_band(0.87, 1.3, distance, 2e4) };
        });
        CHECK_COUNT(rows.size(), 2);
    }
}

TEST(a_hopper_has_a_row_for_each_hop_even_with_a_hold)
{
    Glimpses hops;
    for (int hop = 0; hop < 12; ++hop) {
        hops.push_back(planted_band(0.23 * hop, 0.23 * (hop + 1), 1.1e4 * hop, 1e4));
    }
    CHECK_COUNT(rows_of(4, hops).size(), 12);
    CHECK_COUNT(rows_of(4, hops, { 1.0 }).size(), 12);
}

TEST(a_silence_is_bridged_up_to_the_glimpses_hold_or_the_rules)
{
    Glimpses pulses{ planted_band(0.1, 0.6, 5e4, 2e3), planted_band(1.1, 1.3, 5e4, 2e3) };
    CHECK_COUNT(rows_of(3, pulses, { 0.55 }).size(), 1);
    CHECK_COUNT(rows_of(3, pulses, { 0.45 }).size(), 2);
    pulses[0].hold = 0.55;
    CHECK_COUNT(rows_of(3, pulses).size(), 2);
    pulses[1].hold = 0.55;
    CHECK_COUNT(rows_of(3, pulses).size(), 1);
    CHECK_COUNT(rows_of(3, pulses, { 0.0 }).size(), 2);
}

TEST(what_one_look_sees_in_parts_and_the_other_whole_is_one_row)
{
    const Glimpse whole = planted_band(0.6, 1.2, 5e4, 2e4);
    Glimpses side_by_side{ planted_band(0.6, 1.2, 4.4e4, 8e3),
                           planted_band(0.6, 1.2, 5.6e4, 8e3) };
    side_by_side[0].power_db = side_by_side[1].power_db = -23.01;
    const Glimpses in_turn{ planted_band(0.6, 0.85, 5e4, 2e4),
                            planted_band(0.87, 1.2, 5e4, 2e4) };
    for (const Glimpses& parts : { side_by_side, in_turn }) {
        for (const int parted_look : { 0, 1 }) {
            const auto rows = rows_of(3, [&](int index, double, double) {
                return index == parted_look ? parts : Glimpses{ whole };
            });
            CHECK_COUNT(rows.size(), 1);
            check_times(rows[0], 0.6, 1.2);
            CHECK_NEAR(rows[0].frequency, 5e4, 100);
            CHECK_NEAR(rows[0].bandwidth, 2e4, 100);
            CHECK_NEAR(rows[0].power_db, -20, 0.1);
        }
    }
}

TEST(neighbours_that_one_look_blurs_stay_two)
{
    const auto rows = rows_of(9, [](int index, double, double) {
        return index == 4 ? Glimpses{ planted_band(0, 7, 5e4, 2e4) }
                          : Glimpses{ planted_band(0, 7, 4.4e4, 8e3),
                                      planted_band(0, 7, 5.6e4, 8e3) };
    });
    CHECK_COUNT(rows.size(), 2);
    for (const TrackEvent& row : rows) {
        check_times(row, 0, 7);
        CHECK_NEAR(std::abs(row.frequency - 5e4), 6e3, 1);
        CHECK_NEAR(row.bandwidth, 8e3, 1);
    }
}

TEST(a_carrier_is_one_row_as_a_line_and_as_a_narrow_band)
{
    for (const bool is_seen_twice : { false, true }) {
        const auto rows = rows_of(9, [&](int index, double, double) {
            Glimpses seen{ index % 2 == 0 ? planted_line(0, 7, 5e4)
                                          : planted_band(0, 7, 5e4 + 15, 120) };
            if (is_seen_twice && index == 3) {
                seen.push_back(planted_line(0, 7, 5e4));
            }
            return seen;
        });
        CHECK_COUNT(rows.size(), 1);
        check_times(rows[0], 0, 7);
        CHECK_NEAR(rows[0].frequency, 5e4, 10);
        CHECK_NEAR(rows[0].power_db, -20, 0.01);
    }
}

TEST(a_line_under_wide_bursts_is_a_row_of_its_own)
{
    Glimpses sent{ planted_line(0, 4, 5e4) };
    for (const double start : { 0.2, 0.9, 1.5, 2.7 }) {
        sent.push_back(planted_band(start, start + 0.4, 5e4, 2e4));
    }
    const auto rows = rows_of(5, sent);
    CHECK_COUNT(rows.size(), 5);
    check_times(rows[0], 0, 4);
    CHECK(rows[0].bandwidth == 0);
    CHECK_NEAR(rows[0].drift, 0, 1e-6);
    CHECK_NEAR(rows[0].snr_db, 80, 1e-6);
}

TEST(close_lines_stay_two_with_several_chunks_in_a_look)
{
    const auto rows = rows_of(8, [](int, double start, double) {
        Glimpses lines;
        for (int chunk = 0; chunk < 12; ++chunk) {
            for (const double hz : { 5e4, 5e4 + 50 }) {
                const double first = start + chunk / 16.0;
                lines.push_back(planted_line(first, first + 1 / 16.0, hz));
                lines.back().resolution = 16;
            }
        }
        return lines;
    });
    CHECK_COUNT(rows.size(), 2);
    CHECK_NEAR(rows[0].frequency, 5e4, 1e-6);
    CHECK_NEAR(rows[1].frequency, 5e4 + 50, 1e-6);
    check_times(rows[1], 0, 6);
}

TEST(lines_that_cross_keep_their_drifts_through_the_blend)
{
    const auto rows = rows_of(41, [](int, double start, double end) {
        const double apart = (start + end) / 2 - 15.5;
        if (std::abs(apart) < 2) {
            return Glimpses{ planted_line(start, end, 5e4) };
        }
        return Glimpses{ planted_line(start, end, 5e4 + apart),
                         planted_line(start, end, 5e4 - 0.5 * apart) };
    });
    CHECK_COUNT(rows.size(), 2);
    CHECK_NEAR(std::max(rows[0].drift, rows[1].drift), 1, 0.01);
    CHECK_NEAR(std::min(rows[0].drift, rows[1].drift), -0.5, 0.01);
}

TEST(a_satellites_pass_is_one_row)
{
    const auto doppler = [](double time) {
        return -3e3 * std::tanh((time - 30.125) / 8);
    };
    for (const bool is_line : { true, false }) {
        const auto rows = rows_of(80, [&](int, double start, double end) {
            const double middle = 5e4 + doppler((start + end) / 2);
            const double moved = doppler(end) - doppler(start);
            Glimpse glimpse = is_line ? planted_line(start, end, middle)
                                      : planted_band(start, end, middle, 50 - moved);
            if (is_line) {
                glimpse.drift = moved;
                glimpse.drift_error = 0.1;
            }
            return Glimpses{ glimpse };
        });
        CHECK_COUNT(rows.size(), 1);
        CHECK_NEAR(rows[0].frequency, 5e4, 20);
        CHECK_NEAR(rows[0].high - rows[0].low, 6e3, 60);
        CHECK(rows[0].drift < -100 && rows[0].bandwidth <= (is_line ? 0 : 100));
    }
}

TEST(a_line_may_change_its_drift_between_looks)
{
    const auto rows = rows_of(12, [](int index, double start, double) {
        const double drift = index >= 4 && index < 8 ? 400 : 0;
        const double reached = 5e4 + 300 * std::clamp(index - 4, 0, 4);
        Glimpse line = planted_line(start, start + 0.75, reached + 0.375 * drift);
        line.drift = drift;
        line.drift_error = 0.1;
        return Glimpses{ line };
    });
    CHECK_COUNT(rows.size(), 1);
    CHECK_NEAR(rows[0].high - rows[0].low, 1200, 1.1);
}

TEST(a_carrier_that_wanders_and_steps_by_20_db_is_one_row)
{
    for (unsigned seed = 0; seed < 50; ++seed) {
        std::mt19937 random(seed);
        std::normal_distribution<double> step(0, 0.5);
        double frequency = 5e4;
        double drift = 0;
        const auto rows = rows_of(100, [&](int index, double start, double end) {
            drift = 0.9 * drift + step(random);
            frequency += drift + step(random);
            Glimpse line = planted_line(start, end, frequency);
            line.power_db += index < 50 ? 0 : 20;
            return Glimpses{ line };
        });
        CHECK_COUNT(rows.size(), 1);
        CHECK_NEAR(rows[0].power_db, 10 * std::log10(0.505), 0.1);
    }
}

TEST(a_drift_does_not_widen_a_band)
{
    const auto rows = rows_of(8, [](int, double start, double end) {
        return Glimpses{ planted_band(start, end, 5e4 + 500 * (start + end), 3e3) };
    });
    CHECK_COUNT(rows.size(), 1);
    CHECK_NEAR(rows[0].drift, 1e3, 1);
    CHECK_NEAR(rows[0].bandwidth, 2e3, 10);
}

TEST(a_marginal_glimpse_needs_other_samples_to_confirm_it)
{
    const auto rows_when_in = [](unsigned looks, double start, double end) {
        return rows_of(6, [=](int index, double, double) {
            Glimpse faint = planted_band(start, end, 5e4, 2e3);
            faint.is_marginal = true;
            faint.hold = 10;
            return Glimpses((looks >> static_cast<unsigned>(index)) & 1U, faint);
        });
    };
    CHECK(rows_when_in(0b1, 0, 5).empty());
    CHECK(rows_when_in(0b11, 0.8, 0.9).empty());
    CHECK(rows_when_in(0b1001, 0, 5).empty());
    const auto rows = rows_when_in(0b101, 0, 5);
    CHECK_COUNT(rows.size(), 1);
    check_times(rows[0], 0, 2.5);
}

TEST(an_artefact_is_marked_by_most_of_its_time_and_takes_in_no_wider_signal)
{
    const auto rows_with = [](int marked_looks, double later_width) {
        return rows_of(5, [=](int index, double start, double end) {
            Glimpse glimpse = planted_band(start, end, 0, later_width);
            if (index < marked_looks) {
                glimpse.bandwidth = 100;
                glimpse.artefact = Artefact::dc;
            }
            return Glimpses{ glimpse };
        });
    };
    CHECK(rows_with(3, 100).at(0).artefact == Artefact::dc);
    CHECK(rows_with(2, 100).at(0).artefact == Artefact::none);
    CHECK_COUNT(rows_with(2, 100).size(), 1);
    CHECK_COUNT(rows_with(2, 1e4).size(), 2);
}

TEST(a_track_ends_when_its_hold_is_settled_and_a_copy_goes_on_by_itself)
{
    const Sight line = [](int, double, double) {
        return Glimpses{ planted_line(0, 1, 5e4) };
    };
    Tracker tracker;
    CHECK_COUNT(tracker.update(planted_look(0, line), {}).size(), 1);
    Tracker copy = tracker;
    CHECK_COUNT(copy.finish().size(), 1);
    CHECK(tracker.update(planted_look(1, line), {}).empty());
    CHECK_COUNT(tracker.present().size(), 1);
    CHECK(tracker.undecided_from() == 999999U);
    CHECK(tracker.update(planted_look(2, line), {}).at(0).has_ended);
    CHECK(tracker.present().empty() && !tracker.undecided_from());
}

TEST(a_signal_goes_on_into_the_next_stretch)
{
    Look look;
    look.stretch = { 1000, 1e3, 1e8, 1, 1.7e9 };
    look.start = 1;
    look.end = look.settled_until = 2;
    look.glimpses = { planted_line(1.5, 2, 1e8) };
    Tracker tracker;
    tracker.update(look, {});
    look.stretch = { 2000, 4e3, 1e8 + 100, 2.5, 1.7e9 + 1.5 };
    look.start = 2.5;
    look.end = look.settled_until = 3.5;
    look.glimpses = { planted_line(2.5, 3, 1e8) };
    CHECK(tracker.update(look, {}).empty());
    const TrackEvent row = tracker.finish().at(0);
    check_times(row, 1.5, 3);
    CHECK_COUNT(row.sample_start, 1500);
    CHECK_COUNT(row.sample_count, 2500);
    CHECK(row.center_freq == 1e8 && row.utc_seconds == 1.7e9 + 0.5);
}

TEST(any_crowd_of_glimpses_gives_sound_rows_and_leaves_nothing_behind)
{
    for (unsigned seed = 0; seed < 200; ++seed) {
        std::mt19937 random(seed);
        const auto between = [&](double low, double high) {
            return std::uniform_real_distribution<double>(low, high)(random);
        };
        const Sight crowd = [&](int index, double start, double end) {
            Glimpses seen;
            for (int count = 0; index < 10 && count < 12; ++count) {
                const double first = between(start - 0.5, end);
                const double last = first + std::pow(10, between(-5, 1));
                Glimpse glimpse =
                    count % 3 == 0
                        ? planted_line(first, last, between(0, 20))
                        : planted_band(first, last, between(0, 3e3), between(1, 3e3));
                glimpse.power_db = between(-40, -20);
                glimpse.frequency_error *= count % 2;
                glimpse.hold = count % 4 == 0 ? 0 : between(0, 1);
                glimpse.is_marginal = count % 5 == 0;
                seen.push_back(glimpse);
            }
            return seen;
        };
        for (const TrackEvent& row : rows_of(10, crowd)) {
            CHECK(row.duration > 0 && row.sample_count > 0 && row.bandwidth >= 0);
            CHECK(row.low <= row.frequency && row.frequency <= row.high);
            CHECK(row.power_db > -50 && row.power_db < -10 && std::isfinite(row.snr_db));
        }
        Tracker tracker;
        for (int index = 0; index < 30; ++index) {
            tracker.update(planted_look(index, crowd), {});
        }
        CHECK(!tracker.undecided_from());
    }
}

} // namespace
} // namespace gr::sparsefft::test
