// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/stages/joining.h"
#include "algorithm/stages/key_clicks.h"
#include "algorithm/stages/occupancy.h"
#include "algorithm/stages/stretches.h"
#include "support/testing.h"

#include <algorithm>
#include <vector>

namespace gr::sparsefft::test {
namespace {

// Of a signal with four degrees of freedom, at these ratios to the noise.
std::vector<ChannelRange> stretches_of(const std::vector<double>& ratios)
{
    const Solo team;
    const ChannelRange span{ 0, static_cast<Channel>(ratios.size()) - 1 };
    Stretches search(
        team,
        span,
        Shapes{ 4, 4 },
        [&](Channel index) { return ratios[static_cast<std::size_t>(index)]; },
        [](Channel) { return 1.0; });
    std::array<ChannelRange, 4> storage{};
    const List<ChannelRange> found =
        search.find(search.cautious_snr(), storage.data(), storage.size());
    return { found.begin(), found.end() };
}

TEST(a_run_spans_a_short_dip_and_ends_at_its_top)
{
    const std::vector<double> scores{ -1, 1, -2, 3, 3, -1, 2, -4, -4, 9, -1 };
    const auto run_from = [&](Channel from) {
        return next_run(
            Solo{},
            from,
            11,
            [&](Channel index) { return scores[static_cast<std::size_t>(index)]; },
            5,
            [](Channel) { return 5; });
    };
    CHECK(run_from(0) == ChannelRange{ 3, 6 } && run_from(7) == ChannelRange{ 9, 9 });
    CHECK_COUNT(run_from(10).width(), 0);
}

TEST(a_crossing_lies_within_its_term)
{
    const auto two = [](std::size_t) { return 2.0; };
    CHECK_NEAR(first_crossing(Solo{}, 10, 7, two), 3.5, 1e-9);
    CHECK_NEAR(first_crossing(Solo{}, 10, 99, two), 10, 0);
}

TEST(silence_parts_two_stretches_but_a_fade_or_a_weak_signal_does_not)
{
    std::vector<double> ratios(100, 100);
    std::fill_n(ratios.begin() + 40, 20, 1);
    CHECK(stretches_of(ratios) == std::vector<ChannelRange>{ { 0, 39 }, { 60, 99 } });
    for (std::size_t step = 0; step < 40; ++step) {
        ratios[39 - step] = ratios[60 + step] = 2 + squared(static_cast<double>(step));
    }
    CHECK_COUNT(stretches_of(ratios).size(), 1);
    ratios.assign(1000, 100);
    std::fill_n(ratios.begin() + 100, 800, 1.8);
    CHECK_COUNT(stretches_of(ratios).size(), 1);
}

TEST(the_last_stretch_takes_in_those_without_room)
{
    std::vector<double> ratios(200, 1);
    for (std::size_t pulse = 10; pulse < 200; pulse += 20) {
        ratios[pulse] = 100;
    }
    const auto found = stretches_of(ratios);
    CHECK(found.size() == 4 && found.back() == ChannelRange{ 70, 190 });
}

TEST(a_width_is_without_the_windows)
{
    for (const double width : { 0.0, 3.0, 10.0, 40.0 }) {
        const auto excess = [=](Channel channel) {
            return sum(Solo{}, 200, [&](std::size_t tone) {
                return squared(four_term_window().gain_in(
                    channel,
                    50.3 + width * ((static_cast<double>(tone) + 0.5) / 200 - 0.5)));
            });
        };
        const Occupancy found = measure_occupancy(
            Solo{}, four_term_window(), { 20, 80 }, 100, excess, [](Channel) {
                return 1e-3;
            });
        CHECK_NEAR(found.power, 200, 0.1);
        CHECK_NEAR(found.centre, 50.3, 0.1);
        CHECK_NEAR(found.width, width, width < 20 ? 0.05 + 0.3 * width : 1);
    }
}

TEST(ranges_are_joined_and_looked_up_around_the_circle)
{
    std::vector<ChannelRange> storage{ { 1, 5 }, { 40, 49 }, { 52, 60 }, { 90, 99 } };
    List<ChannelRange> ranges{ storage.data(), storage.size() };
    join_across_gaps(ranges, 100);
    CHECK(ranges.size == 2 && ranges[0] == ChannelRange{ 40, 60 } &&
          ranges[1] == ChannelRange{ 90, 105 });
    CHECK(range_touching(ranges, { 3, 8 }, 100) == 1 &&
          range_touching(ranges, { 60, 61 }, 100) == 0);
    CHECK(range_touching(ranges, { 2, 45 }, 100) == 0 &&
          range_touching(ranges, { 10, 30 }, 100) == 2);
    CHECK(with_margin(ranges, 0, 16, 100) == ChannelRange{ 24, 74 });
}

TEST(a_click_is_at_an_edge_and_no_stronger_than_an_edge_can_make_it)
{
    Detection packet;
    packet.bandwidth = 0.01;
    packet.start = 10000;
    packet.end = 50000;
    const auto is_click = [&](std::int64_t start, double power_db) {
        Detection click;
        click.frequency = 0.1;
        click.bandwidth = 0.1;
        click.start = start;
        click.end = start + 500;
        click.power_db = power_db;
        return is_click_of(click, packet, 1000, 500);
    };
    CHECK(is_click(49800, -35) && !is_click(49800, -15) && !is_click(30000, -35));
}

} // namespace
} // namespace gr::sparsefft::test
