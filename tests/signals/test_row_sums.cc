// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/floor_shape.h"
#include "signals/frame_store.h"
#include "signals/quantile.h"
#include "signals/row_sums.h"
#include "signals/spectrogram.h"
#include "support/testing.h"

#include <numeric>
#include <random>

namespace gr::sparsefft::test {
namespace {

using Row = std::vector<float>;

// Small whole numbers, whose sums are exact in any order.
Row whole_numbers(std::size_t count, std::mt19937& random)
{
    Row values(count);
    std::generate(values.begin(), values.end(), [&] { return random() % 50; });
    return values;
}

TEST(sums_over_any_box_of_rows_are_the_plain_ones)
{
    std::mt19937 random(1);
    const auto below = [&](int end) { return static_cast<int>(random() % end); };
    for (int trial = 0; trial < 300; ++trial) {
        const int width = 1 + below(trial % 2 == 0 ? 40 : 300);
        const int frames = 1 + below(40);
        const int first = below(width);
        const int count = 1 + below(width - first);
        std::vector<Row> cells;
        std::vector<const float*> rows;
        for (int frame = 0; frame < frames; ++frame) {
            Row& row = cells.emplace_back(width, HUGE_VALF);
            std::copy_n(whole_numbers(count, random).begin(), count, &row[first]);
            rows.push_back(row.data());
        }
        const Row of_channels = whole_numbers(count, random);
        const Row of_frames = whole_numbers(frames, random);

        Row envelope(frames);
        Row spectrum(count, 1);
        Row totals(width);
        weighted_sums(rows.data(),
                      frames,
                      width,
                      first,
                      of_channels.data(),
                      count,
                      envelope.data());
        add_weighted_rows(
            rows.data(), of_frames.data(), frames, width, first, count, spectrum.data());
        add_rows(rows.data(), frames, width, totals.data());
        for (int frame = 0; frame < frames; ++frame) {
            for (int index = 0; index < count; ++index) {
                const float cell = cells[frame][first + index];
                envelope[frame] -= of_channels[index] * cell;
                spectrum[index] -= of_frames[frame] * cell;
                totals[first + index] -= cell;
            }
        }
        CHECK(envelope == Row(frames));
        CHECK(spectrum == Row(count, 1));
        CHECK(Row(&totals[first], &totals[first] + count) == Row(count));
    }
}

TEST(groups_of_every_size_hold_their_own_channels)
{
    std::mt19937 random(2);
    constexpr int groups = 37;
    for (int size = 4; size <= largest_group_size; size *= 2) {
        const Row row = whole_numbers(static_cast<std::size_t>(size) * groups, random);
        Row sums(groups);
        add_groups(row.data(), size, groups, sums.data());
        const float* first = row.data();
        for (const float sum : sums) {
            CHECK(sum == std::accumulate(first, first + size, 0.0F));
            first += size;
        }
    }
}

TEST(a_frame_of_any_size_is_stored_whole_with_its_sums_and_its_peak)
{
    std::mt19937 random(5);
    for (int channels = 128; channels <= 4096; channels *= 2) {
        const int size = FrameSums(1, channels).group_size();
        // The powers, and then the values.
        const auto count = static_cast<std::size_t>(channels) * 3;
        Buffer<float> frame(count);
        Buffer<float> kept(count);
        std::copy_n(whole_numbers(count, random).begin(), count, frame.data());
        Row samples = whole_numbers(channels, random);
        samples[random() % channels] = -77;
        Row groups(channels / size);
        Row sums(channels, 3);
        Row peaks(channels, 20);
        CHECK(store({ channels,
                      reinterpret_cast<std::complex<float>*>(&frame[channels]),
                      frame.data(),
                      samples.data(),
                      reinterpret_cast<std::complex<float>*>(&kept[channels]),
                      kept.data(),
                      size,
                      groups.data(),
                      sums.data(),
                      sums.data(),
                      peaks.data() }) == 77);
        CHECK(std::equal(frame.data(), frame.data() + count, kept.data()));
        CHECK(groups == FrameSums(1, channels).groups_of(frame.data()));
        for (int channel = 0; channel < channels; ++channel) {
            CHECK(sums[channel] == frame[channel] + 3);
            CHECK(peaks[channel] == std::max(frame[channel], 20.0F));
        }
    }
}

TEST(the_one_large_value_is_found_wherever_it_lies)
{
    constexpr int count = 150;
    for (int place = 0; place < count; ++place) {
        Row values(count, 1);
        CHECK_COUNT(first_above(values.data(), count, 1), count);
        values[place] = 2;
        CHECK_COUNT(first_above(values.data(), count, 1), place);
        values[place] = -3;
        CHECK(largest_magnitude(values.data(), count) == 3);
    }
}

TEST(a_quantile_is_the_value_of_its_rank)
{
    Row values{ -HUGE_VALF, -2e30F, -1, -1, -1e-40F, 0, 1e-40F, 0.5F, 3, 3, HUGE_VALF };
    const Row sorted = values;
    std::shuffle(values.begin(), values.end(), std::mt19937(3));
    for (std::size_t rank = 0; rank < sorted.size(); ++rank) {
        CHECK(quantile(values, static_cast<double>(rank) / 10) == sorted[rank]);
    }
}

TEST(the_floor_under_a_slope_is_that_slope)
{
    Row slope(256);
    std::iota(slope.begin(), slope.end(), 1000.0F);
    const Row floor = floor_under(slope, false, 1e3);
    // The median is mirrored at the ends.
    CHECK(std::equal(slope.begin() + 6, slope.end() - 6, floor.begin() + 6));
}

TEST(running_sums_are_those_of_the_rows_less_the_offset)
{
    std::mt19937 random(4);
    Spectrogram spectrogram(Framing(250e3, false, {}));
    const int window = spectrogram.framing().window_frames;
    // The second ends within a block, the third starts within one, and the rings wrap.
    for (const auto& [added, frames] : { std::pair{ window, window },
                                         std::pair{ window + 41, 73 },
                                         std::pair{ 5, 70 },
                                         std::pair{ window / 2 + 2, window } }) {
        for (int frame = 0; frame < added; ++frame) {
            spectrogram.add_frame(whole_numbers(512, random).data(), nullptr);
        }
        const Cells cells = spectrogram.latest(frames);
        CHECK(cells.offset_power > 0);
        const FrameSums fresh(cells.rows, cells.width);
        const auto agree = [](const float* one, const float* other, int count) {
            return std::equal(one, one + count, other, [](float sum, float expected) {
                return std::abs(sum - expected) <= 1e-5F * expected;
            });
        };
        CHECK_COUNT(cells.sums.tile_count(), frames / FrameSums::tile_frames);
        for (int frame = 0; frame < frames; ++frame) {
            CHECK(agree(
                cells.sums.groups(frame), fresh.groups(frame), fresh.group_count()));
        }
        for (int tile = 0; tile < fresh.tile_count(); ++tile) {
            CHECK(agree(cells.sums.tile(tile), fresh.tile(tile), cells.width));
        }
        for (int block = 0; block < fresh.block_count(); ++block) {
            CHECK(agree(cells.sums.block(block), fresh.block(block), cells.width));
        }
    }
}

TEST(the_totals_hold_each_frame_once_whenever_they_are_asked_for)
{
    std::mt19937 random(6);
    Spectrogram spectrogram(Framing(250e3, false, {}));
    constexpr int channel = 40;
    double sum = 0;
    for (std::uint64_t frames = 1; frames < 300; ++frames) {
        spectrogram.add_frame(whole_numbers(512, random).data(), nullptr);
        sum += spectrogram.latest(1).rows[0][channel];
        if (frames % 50 == 0) {
            spectrogram.restart();
        } else if (random() % 9 == 0) {
            CHECK_COUNT(spectrogram.totals().frames(), frames);
            CHECK_NEAR(spectrogram.totals().sum(channel) / sum, 1, 1e-5);
        }
    }
}

TEST(no_frame_from_one_that_is_not_finite_on_counts_as_sound)
{
    Spectrogram spectrogram(Framing(250e3, false, {}));
    // Even where the window is 0.
    for (const std::size_t place : { 0, 1, 300, 511 }) {
        spectrogram.restart();
        for (const float value : { 1.0F, 1.0F, HUGE_VALF, 1.0F }) {
            Row samples(512, 0.5F);
            samples[place] = value;
            spectrogram.add_frame(samples.data(), nullptr);
        }
        CHECK_COUNT(spectrogram.sound_frames(), 2);
    }
}

} // namespace
} // namespace gr::sparsefft::test
