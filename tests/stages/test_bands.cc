// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/band_finder.h"
#include "stages/planted_channels.h"
#include "support/testing.h"

#include <algorithm>
#include <vector>

namespace gr::sparsefft::test {
namespace {

// By their starts, and then their frequencies.
std::vector<Detection> bands_of(PlantedChannels& chunk, List<Line> lines = {})
{
    const ChunkMemory<float>& memory = chunk.memory;
    std::vector<Detection> found;
    for (const BandRow& row : cpu::find_bands(chunk.plan,
                                              chunk.thresholds,
                                              chunk.floor,
                                              memory.frames,
                                              memory.spectrum,
                                              lines,
                                              memory.bursts,
                                              memory.cell_scores,
                                              memory.band_scratch,
                                              memory.bands)) {
        found.push_back(row.detection);
        found.back().frequency = std::remainder(row.detection.frequency, 1);
    }
    std::sort(
        found.begin(), found.end(), [](const Detection& one, const Detection& other) {
            return std::pair(one.start, one.frequency) <
                   std::pair(other.start, other.frequency);
        });
    return found;
}

// Of a pruned plan, whose frames are 128 samples apart.
void check_box(const Detection& found, ChannelRange range, FrameRange on, double power)
{
    const auto width = static_cast<double>(range.width());
    CHECK_NEAR(std::remainder(found.frequency * 256 -
                                  static_cast<double>(range.first + range.last) / 2,
                              256),
               0,
               0.6);
    CHECK_NEAR(found.bandwidth * 256, width, 0.5 + 0.15 * width);
    CHECK_NEAR(found.start, 128 * on.first + 64, 130);
    CHECK_NEAR(found.end, 128 * on.last + 192, 130);
    CHECK_NEAR(
        found.power_db, to_db(power * width / four_term_window().noise_bandwidth), 1);
}

TEST(two_packets_on_one_frequency_have_their_own_times_widths_and_levels)
{
    PlantedChannels chunk(Algorithm::pruned);
    const auto found = bands_of(chunk.box({ 100, 107 }, { 10, 40 }, 30)
                                    .box({ 96, 111 }, { 70, 110 }, 1000)
                                    .finish());
    CHECK_COUNT(found.size(), 2);
    check_box(found[0], { 100, 107 }, { 10, 40 }, 30);
    check_box(found[1], { 96, 111 }, { 70, 110 }, 1000);
}

TEST(neighbours_are_one_signal_only_if_they_start_and_stop_together)
{
    for (const Channel start : { 20, 50 }) {
        PlantedChannels chunk(Algorithm::pruned);
        const auto found = bands_of(chunk.box({ 40, 79 }, { 20, 90 }, 20)
                                        .box({ 87, 96 }, { start, 90 }, 20)
                                        .finish());
        CHECK_COUNT(found.size(), start == 20 ? 1 : 2);
        CHECK_NEAR(found[0].bandwidth * 256, start == 20 ? 57 : 40, 2);
    }
}

TEST(a_weak_band_across_zero_lasts_the_chunk)
{
    PlantedChannels chunk(Algorithm::pruned);
    const auto found = bands_of(chunk.box({ -10, 9 }, chunk.all_frames(), 1).finish());
    CHECK_COUNT(found.size(), 1);
    check_box(found[0], { -10, 9 }, chunk.all_frames(), 1);
}

TEST(a_plateau_of_the_floor_is_a_band_and_a_narrow_one_in_it_is_its_own)
{
    PlantedChannels chunk(Algorithm::pruned);
    chunk.box({ 64, 143 }, chunk.all_frames(), 10)
        .box({ 100, 103 }, chunk.all_frames(), 200)
        .finish();
    std::fill_n(chunk.floor.begin() + 32, 40, 11);
    std::fill_n(chunk.memory.spectrum.floor + 64, 80, 11);
    std::fill_n(chunk.memory.spectrum.background + 64, 80, 11);
    const auto found = bands_of(chunk);
    CHECK_COUNT(found.size(), 2);
    CHECK_NEAR(found[0].frequency * 256, 101.5, 0.5);
    check_box(found[1], { 64, 143 }, chunk.all_frames(), 10);
}

TEST(a_line_in_a_packet_does_not_make_it_last)
{
    PlantedChannels chunk(Algorithm::pruned);
    chunk.box({ 100, 111 }, { 30, 60 }, 30).finish().line({ 104.2, 0 }, 400);
    Line line{ { 104.2, 0 }, { 20, 0 } };
    const auto found = bands_of(chunk, { &line, 1 });
    CHECK_COUNT(found.size(), 1);
    check_box(found[0], { 100, 111 }, { 30, 60 }, 30);
}

TEST(a_carrier_that_is_no_line_is_placed_far_within_a_channel)
{
    PlantedChannels chunk;
    const auto found = bands_of(chunk.line({ 77.3, 8 }, 30).finish());
    CHECK_COUNT(found.size(), 1);
    CHECK_NEAR(found[0].frequency * 256, 77.3, 0.01);
    CHECK(found[0].bandwidth * 256 < 0.2);
}

TEST(a_dense_plan_gives_a_sweep_its_whole_width)
{
    PlantedChannels chunk(Algorithm::dense);
    // Beyond ChirpedWindow, so by the transform itself.
    for (Channel bin = 60; bin < 140; ++bin) {
        Phasor<float>& cell = chunk.memory.frames.row(0)[bin];
        cell = cell + sum(Solo{}, 256, [&](std::size_t index) {
                          const double time = static_cast<double>(index) / 256;
                          return phasor<double>(time * (100 - static_cast<double>(bin) +
                                                        20 * (time - 1))) *
                                 (300 * four_term_window().weight(time, 1) / 256);
                      }).as<float>();
    }
    const auto found = bands_of(chunk.finish());
    CHECK_COUNT(found.size(), 1);
    CHECK_NEAR(found[0].frequency * 256, 100, 0.5);
    CHECK_NEAR(found[0].bandwidth * 256, 40, 2);
}

} // namespace
} // namespace gr::sparsefft::test
