// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/detector.h"
#include "support/testing.h"

#include <algorithm>

namespace gr::sparsefft::test {
namespace {

constexpr double rate = 250e3;
// Longer than a window, and than a preview.
constexpr std::size_t length = 300'000;
constexpr std::size_t frame = 256;

void feed_tone(Detector& detector, double cycles, double amplitude)
{
    std::vector<std::complex<float>> samples(length);
    for (std::size_t index = 0; index < length; ++index) {
        samples[index] =
            std::polar(amplitude, 2 * M_PI * cycles * static_cast<double>(index));
    }
    detector.feed(samples);
}

double power_db_near(const MeasuredSpectrum& spectrum, double hz, bool of_maximum = false)
{
    double power = 0;
    for (std::size_t index = 0; index < spectrum.frequency.size(); ++index) {
        if (std::abs(spectrum.frequency[index] - hz) < 5 * spectrum.channel_hz) {
            const double level_db =
                (of_maximum ? spectrum.max_db : spectrum.mean_db)[index];
            power += std::pow(10, level_db / 10) * spectrum.channel_hz;
        }
    }
    return 10 * std::log10(power);
}

TEST(every_frame_counts_once_and_an_offset_stays_in)
{
    Detector detector({}, { false, true });
    detector.begin({ 0, rate, 1e6, 0, 0 });
    feed_tone(detector, 0, 0.1);
    const MeasuredSpectrum first = detector.recent_spectrum();
    CHECK_COUNT(first.frames, (length - frame) / (frame / 2) + 1);
    CHECK_NEAR(power_db_near(first, 1e6), -20, 0.01);
    CHECK_COUNT(detector.recent_spectrum().frames, 0);

    feed_tone(detector, 0.2, 0.1);
    CHECK_NEAR(power_db_near(detector.recent_spectrum(), 1.05e6), -20, 0.01);
    const MeasuredSpectrum total = detector.total_spectrum();
    CHECK_NEAR(power_db_near(total, 1.05e6), -23.01, 0.01);
    CHECK_NEAR(power_db_near(total, 1.05e6, true), -20, 0.5);
}

TEST(tunings_are_put_side_by_side)
{
    Detector detector({}, {});
    detector.begin({ 0, rate, 1e6, 0, 0 });
    feed_tone(detector, -0.4, 0.1);
    detector.begin({ length, rate, 0.8e6, length / rate, 0 });
    feed_tone(detector, 0.4, 0.1);

    CHECK_COUNT(detector.recent_spectrum().frequency.size(), frame);
    const MeasuredSpectrum total = detector.total_spectrum();
    CHECK(std::is_sorted(total.frequency.begin(), total.frequency.end()));
    CHECK_NEAR(total.frequency.front(), 0.8e6 - rate / 2, total.channel_hz);
    CHECK_NEAR(total.frequency.back(), 1e6 + rate / 2, total.channel_hz);
    CHECK_NEAR(power_db_near(total, 0.9e6), -20, 0.01);
}

} // namespace
} // namespace gr::sparsefft::test
