// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/passes.h"
#include "algorithm/stages/cfar.h"
#include "algorithm/stages/floor_level.h"
#include "algorithm/stages/morphology.h"
#include "cpu/burst_finder.h"
#include "cpu/cfar.h"
#include "cpu/noise_floor.h"
#include "stages/planted_channels.h"
#include "support/testing.h"

#include <algorithm>
#include <string>

namespace gr::sparsefft::test {
namespace {

FloorCurve floor_of(const PlantedChannels& chunk)
{
    return cpu::NoiseFloor<float>(PlantedChannels::channels, chunk.thresholds)
        .measure(chunk.memory.spectrum.power);
}

// The level of the last frames over that of the first, in dB.
double step_db(PlantedChannels& chunk)
{
    const ChunkMemory<float>& memory = chunk.finish().memory;
    const Solo team;
    FloorLevel(
        team, chunk.plan, memory.frames, memory.spectrum.power, memory.level_scratch)
        .set_gains();
    const auto power = [&](std::size_t first) {
        return sum(team, 12, [&](std::size_t frame) {
            return squared(memory.frames.gains[first + frame]);
        });
    };
    return to_db(power(0) / power(chunk.plan.frame_count - 12));
}

TEST(the_floor_is_the_noise_whatever_the_lines)
{
    PlantedChannels chunk;
    for (const double level :
         floor_of(chunk.line({ 40, 0 }, 1e4).line({ 90.5, 0 }, 30).finish())) {
        CHECK_NEAR(level, 1, 0.15);
    }
}

TEST(the_floor_drops_to_the_gaps_between_signals_side_by_side)
{
    PlantedChannels chunk;
    for (Channel first = 20; first < 200; first += 30) {
        chunk.box({ first, first + 17 }, chunk.all_frames(), 100);
    }
    CHECK(interpolate(floor_of(chunk.finish()), 0.35) < 3);
}

TEST(an_opening_removes_a_plateau_and_leaves_a_valley)
{
    FloorCurve curve;
    FloorCurve scratch;
    curve.fill(2);
    std::fill_n(curve.begin() + 10, 8, 9);
    curve[60] = 1;
    morphological_opening(Solo{}, curve, 4, scratch);
    CHECK(curve[13] == 2 && curve[60] == 1 && curve[61] == 2);
}

TEST(the_level_follows_a_step_and_not_a_wide_packet)
{
    PlantedChannels step;
    CHECK_NEAR(step_db(step.gain({ 24, 47 }, 10)), 20, 2);
    CHECK_NEAR(to_db(step.memory.frames.weights->to_mean_noise), to_db(50.5 / 1.98), 2);
    CHECK(step.memory.frames.weights->times.mean < -0.2);

    PlantedChannels packet;
    CHECK_NEAR(step_db(packet.box({ 30, 130 }, { 24, 47 }, 100)), 0, 1.5);
    PlantedChannels steady;
    CHECK(step_db(steady) == 0 && !steady.memory.frames.weights->are_uneven);
}

TEST(a_dropout_gets_no_more_weight_than_the_rest)
{
    PlantedChannels chunk;
    step_db(chunk.gain({ 20, 22 }, 0));
    CHECK(chunk.memory.frames.gains[21] < 1.3);
}

TEST(active_channels_form_groups_across_zero_too)
{
    PlantedChannels chunk;
    const ChunkMemory<float>& memory = chunk.line({ 0.3, 0 }, 20)
                                           .line({ 100, 0 }, 20)
                                           .line({ 110, 0 }, 20)
                                           .finish()
                                           .memory;
    const List<ChannelRange> groups =
        cpu::find_groups(chunk.plan, chunk.thresholds, memory.spectrum, memory.groups);
    CHECK_COUNT(groups.size, 2);
    CHECK(groups[0].first < 0 && groups[0].last > 0 && groups[0].width() < 7);
    CHECK(groups[1].first < 100 && groups[1].last > 110 && groups[1].width() < 17);
}

TEST(a_strong_line_raises_the_background_near_it)
{
    PlantedChannels chunk;
    const ChunkMemory<float>& memory = chunk.line({ 100, 0 }, 1e11).finish().memory;
    add_leakage(
        Solo{}, four_term_window(), memory.spectrum, 1, 1e11, memory.leaking_peaks);
    CHECK_NEAR(memory.spectrum.background[106], 101, 1);
    CHECK_NEAR(memory.spectrum.background[200], 1, 0.01);
}

TEST(one_frames_burst_is_narrow_or_wide)
{
    PlantedChannels chunk(Algorithm::pruned);
    const ChunkMemory<float>& memory = chunk.box({ 50, 50 }, { 9, 9 }, 1e3)
                                           .box({ 128, 191 }, { 70, 70 }, 50)
                                           .finish()
                                           .memory;
    cpu::BurstFinder<float>(chunk.thresholds, PlantedChannels::channels)
        .find(memory.frames, memory.spectrum, memory.bursts);
    CHECK(memory.bursts.narrow[50] > 0 && memory.bursts.wide[50] == 0);
    CHECK(memory.bursts.wide[150] > 0 && memory.bursts.narrow[150] == 0);
    CHECK(memory.bursts.wide[220] == 0 && memory.bursts.narrow[220] == 0);
}

TEST(passes_run_until_one_is_not_needed)
{
    struct Stages {
        bool open_pass(int pass)
        {
            log += std::to_string(pass);
            return pass <= needed;
        }
        void find_groups() { log += 'g'; }
        void fit() { log += 'f'; }
        void report() { log += 'r'; }
        int needed;
        std::string log{};
    };
    const auto log_of = [](int needed, int first, int last) {
        Stages stages{ needed };
        run_passes(stages, first, last);
        return stages.log;
    };
    CHECK(log_of(0, 1, most_passes) == "1r" && log_of(2, 1, most_passes) == "1gf2gf3r");
    CHECK(log_of(9, 1, 1) == "1gf2r" && log_of(9, 2, 3) == "gf3gf4r");
}

} // namespace
} // namespace gr::sparsefft::test
