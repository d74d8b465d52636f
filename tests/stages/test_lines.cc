// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/stages/lag_search.h"
#include "algorithm/stages/relaxation.h"
#include "cpu/cfar.h"
#include "cpu/line_fitter.h"
#include "stages/planted_channels.h"
#include "support/testing.h"

#include <algorithm>
#include <complex>
#include <vector>

namespace gr::sparsefft::test {
namespace {

// By position.
List<Line> fit(PlantedChannels& chunk)
{
    const ChunkMemory<float>& memory = chunk.finish().memory;
    std::atomic<std::size_t> count{ 0 };
    cpu::LineFitter<float>(chunk.plan, chunk.thresholds, memory.fit_scratch)
        .fit(memory.frames,
             memory.spectrum,
             cpu::find_groups(
                 chunk.plan, chunk.thresholds, memory.spectrum, memory.groups),
             chunk.thresholds.budget.fits_per_channel(0, PlantedChannels::channels),
             memory.lines,
             count);
    std::sort(memory.lines, memory.lines + count, [](const Line& one, const Line& other) {
        return one.position < other.position;
    });
    return { memory.lines, count };
}

void check_line(const PlantedChannels& chunk, const Line& line, Chirp chirp, double power)
{
    CHECK_NEAR((line.position - chirp.position) * chunk.plan.bins_per_channel(),
               0,
               5 * line.position_error_bins);
    CHECK_NEAR(line.drift_bins,
               chirp.drift_bins,
               chirp.drift_bins == 0 ? 0 : 5 * line.drift_error_bins);
    CHECK_NEAR(to_db(line.amplitude.power() / power), 0, 0.5);
    CHECK(line.position_error_bins < 0.05);
    CHECK(chunk.memory.spectrum.power_at(nearest_channel(chirp.position)) <
          chunk.thresholds.active);
}

TEST(a_chirps_lobe_is_its_windowed_transform)
{
    constexpr int size = 256;
    for (const auto& [rate, error] : { std::pair{ 0.02, 1e-4 }, { 2.0, 1e-2 } }) {
        const FrameWindow window = four_term_window();
        const ChirpedWindow chirped(window, { 0, rate }, 1);
        const window::Lobe lobe = four_term_window().lobe(0.3);
        for (int step = -window::reach; step <= window::reach; ++step) {
            std::complex<double> exact;
            for (int index = 0; index < size; ++index) {
                const double time = static_cast<double>(index) / size - 0.5;
                exact += four_term_window().weight(index, size) *
                         std::polar(1.0, pi * time * (2 * (0.3 - step) + rate * time));
            }
            const Phasor<double> gain = chirped.gain(lobe, step);
            CHECK_NEAR(std::abs(std::complex(gain.re, gain.im) - exact), 0, error);
        }
        CHECK_NEAR((chirped.home_gain()(0.09) - chirped.gain(lobe, 0)).power(), 0, 1e-9);
    }
}

TEST(lines_whose_lobes_overlap_are_fitted_and_subtracted)
{
    for (const Algorithm algorithm :
         { Algorithm::sublinear, Algorithm::pruned, Algorithm::dense }) {
        PlantedChannels chunk(algorithm);
        const double second = 60.3 + 3.5 / chunk.plan.bins_per_channel();
        const List<Line> lines =
            fit(chunk.line({ 60.3, 0 }, 1e4).line({ second, 0 }, 5e3));
        CHECK_COUNT(lines.size, 2);
        check_line(chunk, lines[0], { 60.3, 0 }, 1e4);
        check_line(chunk, lines[1], { second, 0 }, 5e3);
    }
}

TEST(a_drift_is_found_from_under_a_bin_to_many_channels)
{
    for (const Algorithm algorithm : { Algorithm::sublinear, Algorithm::pruned }) {
        for (const double drift_bins : { 0.5, -4.0, 60.0, -1500.0 }) {
            PlantedChannels chunk(algorithm);
            const List<Line> lines = fit(chunk.line({ 120.4, drift_bins }, 200));
            CHECK_COUNT(lines.size, 1);
            check_line(chunk, lines[0], { 120.4, drift_bins }, 200);
        }
    }
}

TEST(a_drift_past_the_plans_bound_is_no_line)
{
    for (const double bound : { 0.0, 30.0 }) {
        PlantedChannels chunk;
        chunk.plan.max_drift_bins = bound;
        CHECK_COUNT(fit(chunk.line({ 120.4, 60 }, 200)).size, 0);
    }
    PlantedChannels dense(Algorithm::dense);
    CHECK_COUNT(fit(dense.line({ 120.4, 2 }, 1e5)).size, 0);
}

TEST(sidebands_close_to_a_carrier_are_its_modulation)
{
    for (const Algorithm algorithm : { Algorithm::sublinear, Algorithm::dense }) {
        PlantedChannels chunk(algorithm);
        const double apart = 3.5 / chunk.plan.bins_per_channel();
        const List<Line> lines = fit(chunk.line({ 80, 0 }, 1e5)
                                         .line({ 80 - apart, 0 }, 500)
                                         .line({ 80 + apart, 0 }, 500));
        CHECK_COUNT(lines.size, 1);
        CHECK_NEAR(lines[0].modulation, 0.01, 0.004);
        CHECK(chunk.memory.spectrum.power_at(81) < chunk.thresholds.active &&
              chunk.memory.spectrum.power_at(83) < chunk.thresholds.active);
    }
}

TEST(a_band_under_a_line_is_not_its_modulation)
{
    PlantedChannels chunk;
    const List<Line> lines =
        fit(chunk.line({ 80, 0 }, 1e3).box({ 74, 86 }, chunk.all_frames(), 20));
    CHECK(lines.size == 1 && lines[0].modulation == 0);
    CHECK_NEAR(chunk.memory.spectrum.power_at(80), 21, 8);
}

TEST(lag_products_find_a_chirp_among_uneven_frames)
{
    const PlantedChannels chunk;
    const Frames<float>& frames = chunk.memory.frames;
    std::vector<float> storage(6 * frames.count);
    const auto series = [&](std::size_t index) {
        return Series<float>::in(&storage[2 * frames.count * index], frames.count);
    };
    for (std::size_t frame = 0; frame < frames.count; ++frame) {
        const double time = frames.offsets[frame];
        series(0).set(frame, phasor<float>(time * (130 - 400 * time / 2)));
    }
    const LagEstimate found = search_lag_products(
        Solo{}, series(0), frames.offsets, 1, 200, 600, series(1), series(2));
    CHECK_NEAR(found.bins, 130, 3);
    CHECK_NEAR(found.drift_bins, -400, 20);
    CHECK(found.correlation > 0.6);
}

TEST(relaxation_refits_what_is_flagged_until_nothing_is_or_the_budget_is_spent)
{
    struct Lines {
        bool is_over_budget() const { return refits >= budget; }
        bool needs_refit(std::size_t index) const { return index == flagged; }
        // Each disturbs the one before.
        void refit(std::size_t index)
        {
            ++refits;
            flagged = index - 1;
        }
        int budget;
        int refits = 0;
        std::size_t flagged = 4;
    };
    for (const auto& [budget, refits] : { std::pair{ 100, 5 }, { 2, 2 } }) {
        Lines lines{ budget };
        relax(lines, 30, [](auto visit) { for_each(Solo{}, 5, visit); });
        CHECK_COUNT(lines.refits, refits);
    }
}

} // namespace
} // namespace gr::sparsefft::test
