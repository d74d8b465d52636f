// SPDX-License-Identifier: GPL-3.0-or-later
#include "planted_cells.h"
#include "signals/cell_floor.h"
#include "signals/floor_shape.h"
#include "signals/seeds.h"
#include "support/scene.h"
#include "support/testing.h"

namespace gr::sparsefft::test {
namespace {

constexpr Span all_frames{ 0, PlantedCells::frames };
constexpr Span all_channels{ 0, PlantedCells::width };

// The worst over all cells, but those within `margin` frames of `step`.
double floor_error_db(PlantedCells& planted, int step = 0, int margin = 0)
{
    Cells& cells = planted.cells();
    fit_floor(cells, false);
    double worst = 0;
    for (int frame = 0; frame < all_frames.end; ++frame) {
        for (int channel = 0; channel < cells.width; channel += 3) {
            const double ratio =
                cells.level[frame] * cells.shape[channel] / planted.gain(frame, channel);
            if (std::abs(frame - step) >= margin) {
                worst = std::max(worst, std::abs(10 * std::log10(ratio)));
            }
        }
    }
    return worst;
}

TEST(the_floor_of_white_noise_is_its_mean)
{
    for (const double gain : { 1e-12, 1.0, 1e9 }) {
        PlantedCells planted;
        planted.gain = [gain](int, int) { return gain; };
        CHECK_NEAR(floor_error_db(planted), 0, 0.5);
    }
}

TEST(signals_do_not_raise_the_floor)
{
    PlantedCells planted;
    planted.add({ all_frames, { 10, 12 } }, 1e4);
    planted.add({ all_frames, { 30, 80 } }, 10);
    // Wider than any opening, and mostly on.
    planted.add({ { 40, 460 }, { 100, 220 } }, 30);
    CHECK_NEAR(floor_error_db(planted), 0, 0.8);
}

TEST(the_floors_level_follows_a_step_of_gain)
{
    PlantedCells planted;
    planted.add({ all_frames, { 30, 50 } }, 10);
    planted.gain = [](int frame, int) { return frame < 201 ? 1 : 30; };
    CHECK_NEAR(floor_error_db(planted, 201, 16), 0, 0.8);
    // There each frame has only its own channels to go by.
    CHECK_NEAR(floor_error_db(planted), 0, 2);
}

TEST(the_floors_shape_follows_a_passband)
{
    PlantedCells planted;
    planted.gain = [](int, int channel) {
        return 0.01 + std::exp(-std::pow((channel - 128) / 90.0, 6));
    };
    CHECK_NEAR(floor_error_db(planted), 0, 1);
}

TEST(frames_of_zeros_do_not_lower_the_floor)
{
    PlantedCells planted;
    planted.gain = [](int frame, int) { return frame < 300 ? 0 : 1; };
    CHECK_NEAR(floor_error_db(planted, 0, 304), 0, 0.8);
}

TEST(a_voice_filter_is_floor_only_in_audio)
{
    constexpr double channel_hz = 187.5;
    std::vector<float> spectrum(128, 1);
    std::fill(&spectrum[1], &spectrum[16], 100);
    CHECK_NEAR(floor_under(spectrum, true, channel_hz)[8], 100, 1);
    CHECK_NEAR(floor_under(spectrum, false, channel_hz)[8], 1, 0.01);
}

TEST(noise_passes_the_threshold_at_most_once_in_1e11_sums)
{
    // The tail of the mean of so many exponential variables.
    const auto chance = [](int looks, double threshold) {
        const double sum = looks * threshold;
        double tail = 0;
        for (int order = 0; order < looks; ++order) {
            tail += std::exp(order * std::log(sum) - sum - std::lgamma(order + 1));
        }
        return tail;
    };
    for (const int looks : { 2, 8, 30, 200, 5000 }) {
        // It holds with a floor that is 0.5 dB too low, and is not 1.2 dB too high.
        CHECK(chance(looks, cfar_threshold(looks) / 1.12) < 1e-11);
        CHECK(chance(looks, cfar_threshold(looks) / 1.32) > 1e-11);
    }
}

TEST(a_boxs_looks_give_the_variance_of_its_noise)
{
    Spectrogram spectrogram(Framing(250e3, false, {}));
    const Cells cells = cells_of(spectrogram, Scene(1U << 18U).noise(0).complex64());
    for (const auto& [frames, channels] :
         { std::pair{ 1, 1 }, { 1, 8 }, { 16, 2 }, { 8, 16 } }) {
        double squares = 0;
        int count = 0;
        for (int frame = 0; frame + frames < cells.frames().end; frame += frames) {
            const Profile spectrum =
                cells.mean_spectrum({ { frame, frame + frames }, all_channels }, {});
            for (int first = 0; first < cells.width; first += channels, ++count) {
                const double excess = spectrum.mean_excess({ first, first + channels });
                squares += std::pow(excess * cells.width, 2);
            }
        }
        CHECK_NEAR(squares / count * looks_in(frames, channels), 1, 0.1);
    }
}

TEST(noise_gives_no_seed)
{
    for (const int seed : { 1, 2, 3, 4 }) {
        Spectrogram spectrogram(Framing(250e3, false, {}));
        const Cells cells =
            cells_of(spectrogram, Scene(1U << 18U, seed).noise(-30).complex64());
        SeedFinder finder(cells);
        CHECK(finder.strong_seeds().empty());
        CHECK(finder.seeds().empty());
        CHECK(finder.brief_seeds({}).empty());
    }
}

bool all_meet(const Boxes& seeds, const Box& box)
{
    return !seeds.empty() &&
           std::all_of(seeds.begin(), seeds.end(), [&](const Box& seed) {
               return seed.meets(box);
           });
}

TEST(a_faint_signal_is_a_seed_only_among_large_boxes)
{
    for (const auto& [box, power] : { std::pair{ Box{ all_frames, { 70, 72 } }, 0.8 },
                                      { Box{ { 100, 170 }, { 40, 110 } }, 0.5 } }) {
        PlantedCells planted;
        planted.add(box, power);
        SeedFinder finder(planted.cells());
        CHECK(finder.strong_seeds().empty());
        CHECK(all_meet(finder.seeds(), box));
    }
}

TEST(a_burst_of_two_frames_is_a_brief_seed)
{
    PlantedCells planted;
    const Box box = planted.add({ { 203, 205 }, { 64, 80 } }, 5).box;
    SeedFinder finder(planted.cells());
    CHECK(finder.seeds().empty());
    CHECK(all_meet(finder.brief_seeds({}), box));
    CHECK(finder.brief_seeds({ box }).empty());
}

TEST(the_densest_seed_comes_first_until_it_is_removed)
{
    PlantedCells planted;
    const Box weak = planted.add({ { 50, 400 }, { 20, 60 } }, 10).box;
    const Box strong = planted.add({ { 300, 340 }, { 150, 154 } }, 100).box;
    SeedFinder finder(planted.cells());
    CHECK(finder.strong_seeds().at(0).meets(strong));
    finder.remove(strong);
    CHECK(all_meet(finder.strong_seeds(), weak));
    finder.remove(weak);
    CHECK(finder.seeds().empty());
}

TEST(a_remainder_covers_each_free_cell_once)
{
    const Box box{ { 2, 20 }, { 3, 17 } };
    const Boxes taken{ { { 0, 5 }, { 0, 6 } },
                       { { 4, 12 }, { 5, 9 } },
                       { { 15, 16 }, { -4, 40 } },
                       { { 30, 40 }, { 3, 17 } } };
    const Boxes pieces = remainder(box, taken);
    for (int frame = 0; frame < 24; ++frame) {
        for (int channel = 0; channel < 24; ++channel) {
            const auto holds = [&](const Box& some) {
                return some.meets({ { frame, frame + 1 }, { channel, channel + 1 } });
            };
            CHECK_COUNT(std::count_if(pieces.begin(), pieces.end(), holds),
                        holds(box) && std::none_of(taken.begin(), taken.end(), holds));
        }
    }
}

} // namespace
} // namespace gr::sparsefft::test
