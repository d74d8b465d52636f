// SPDX-License-Identifier: GPL-3.0-or-later
#include "planted_cells.h"
#include "signals/crowds.h"
#include "signals/occupancy.h"
#include "support/scene.h"
#include "support/testing.h"

namespace gr::sparsefft::test {
namespace {

constexpr std::size_t length = 1U << 17U;
constexpr double channel = 1.0 / 256;
constexpr int zoom = 16;
// Channel 168 is at 40 channels from 0 Hz.
constexpr Span band{ 164, 173 };

CloseUp close_up_of(Scene& scene)
{
    Spectrogram spectrogram(Framing(250e3, false, {}));
    const Cells cells = cells_of(spectrogram, scene.noise(-30).complex64());
    CloseUp close =
        Magnifier().close_up(spectrogram, cells, { cells.frames(), band }, zoom);
    close.cells.sums = FrameSums(close.cells.rows, close.cells.width);
    return close;
}

TEST(a_close_up_keeps_the_power_the_frequency_and_the_floor)
{
    constexpr double cycles = 40.37 * channel;
    const CloseUp close = close_up_of(Scene(length).line(cycles, -20));
    const Cells& fine = close.cells;
    const auto peak = static_cast<int>(fine.channel_at(cycles));
    const Occupancy found =
        measure(fine, { fine.frames(), { peak - 1, peak + 3 } }, fine.channels(), {});
    CHECK_NEAR(found.resolution, channel / zoom, 1e-12);
    CHECK_NEAR(found.frequency, cycles, found.resolution / 50);
    CHECK_NEAR(found.power, 0.01, 2e-4);
    const Profile::Place noise = fine.along_time({ { 5, 6 }, { 0, 60 } }, {})[5];
    CHECK_NEAR(noise.power / noise.noise, 1, 0.5);
}

TEST(a_band_of_any_width_is_mixed_down_to_the_tone_itself)
{
    constexpr double cycles = 40.37 * channel;
    Spectrogram spectrogram(Framing(250e3, false, {}));
    const Cells cells =
        cells_of(spectrogram, Scene(length / 8).line(cycles, -20).noise(-90).complex64());
    for (const Span channels :
         { Span{ 168, 170 }, Span{ 167, 170 }, band, Span{ 150, 180 } }) {
        const CloseUp close =
            Magnifier().close_up(spectrogram, cells, { { 3, 60 }, channels }, zoom);
        const int size = close.frame_size / zoom;
        const int first_channel = (channels.first - 2) / 2 * 2;
        const auto turn =
            std::polar(1.0, 2 * M_PI * (cells.channel_at(cycles) - first_channel) / size);
        CHECK_COUNT(close.samples.size(), 56 * size / 2);
        for (std::size_t index = 1; index < close.samples.size(); ++index) {
            const std::complex<double> sample = close.samples[index];
            const std::complex<double> last = close.samples[index - 1];
            CHECK_NEAR(std::abs(sample), 0.1, 0.003);
            CHECK_NEAR(std::abs(sample - turn * last), 0, 0.003);
        }
    }
}

TEST(an_edge_is_placed_within_a_small_part_of_a_frame)
{
    for (const int first : { 5000, 5040, 5090 }) {
        constexpr int count = 3000;
        Spectrogram spectrogram(Framing(250e3, false, {}));
        const Cells cells = cells_of(spectrogram,
                                     Scene(length / 8)
                                         .burst(40 * channel, -20, first, count)
                                         .noise(-30)
                                         .complex64());
        const Box box{ { first / 128 - 1, (first + count) / 128 + 1 }, band };
        Magnifier magnifier;
        CHECK_NEAR(magnifier.start_of(spectrogram, cells, box), first, 10);
        CHECK_NEAR(magnifier.end_of(spectrogram, cells, box), first + count, 10);
    }
}

TEST(two_senders_within_two_channels_are_a_crowd)
{
    const CloseUp close = close_up_of(Scene(length)
                                          .band(39.2 * channel, 39.7 * channel, -20)
                                          .band(40.6 * channel, 41.1 * channel, -32));
    CHECK(is_crowded(close, {}));
    const std::vector<Subject> crowd = crowd_in(close.cells, {});
    CHECK_COUNT(crowd.size(), 2);
    CHECK_NEAR(
        close.cells.cycles_at(crowd[0].box.channels.middle()) / channel, 39.45, 0.1);
    CHECK_NEAR(
        close.cells.cycles_at(crowd[1].box.channels.middle()) / channel, 40.85, 0.1);
}

TEST(a_carrier_with_its_sidebands_is_no_crowd)
{
    Scene scene(length);
    scene.line(40 * channel, -20).modulate([](double share) {
        return 1 + 0.8 * std::cos(2 * M_PI * share * length * channel);
    });
    CHECK(!is_crowded(close_up_of(scene), {}));
}

} // namespace
} // namespace gr::sparsefft::test
