// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/chunk_glimpses.h"
#include "signals/chunk_tracker.h"
#include "support/testing.h"

namespace gr::sparsefft::test {
namespace {

// Of 0.1 s, with bins of 10 Hz and channels of 1 kHz.
ChunkSpectrum chunk_with(std::uint64_t index, const std::vector<Detection>& detections)
{
    ChunkSpectrum chunk;
    chunk.fft_size = 100000;
    chunk.start = index * chunk.fft_size;
    chunk.frame_size = 1000;
    chunk.sample_rate = 1e6;
    chunk.noise_db = -40;
    chunk.detections = detections;
    return chunk;
}

Detection detected(double frequency, double bandwidth, double power_db)
{
    Detection detection;
    detection.frequency = frequency;
    detection.bandwidth = bandwidth;
    detection.end = 100000;
    detection.power_db = power_db;
    detection.snr_db = power_db + 40;
    return detection;
}

TEST(a_detection_becomes_a_glimpse_in_the_stretchs_seconds)
{
    Detection packet = detected(2e5, 1e4, -30);
    packet.start = 20000;
    packet.end = 50000;
    packet.time_error = 100;
    const auto glimpses = glimpses_of(chunk_with(3, { detected(1e5, 0, -20), packet }),
                                      { 100000, 1e6, 0, 5, 0 });
    CHECK_COUNT(glimpses.size(), 2);
    CHECK_NEAR(glimpses[0].resolution, 10, 1e-9);
    CHECK_NEAR(glimpses[0].noise_density_db, -100, 1e-9);
    CHECK(glimpses[0].hold >= 0.1);
    CHECK_NEAR(glimpses[1].start, 5.22, 1e-9);
    CHECK_NEAR(glimpses[1].end, 5.25, 1e-9);
    CHECK_NEAR(glimpses[1].time_error, 1e-4, 1e-12);
    CHECK(glimpses[1].hold == 0 && std::isinf(glimpses[1].drift_error));
}

TEST(lines_and_bands_stand_in_for_missing_detections)
{
    ChunkSpectrum chunk = chunk_with(0, {});
    chunk.lines.push_back({ 1e5, 0.1, -20, 20 });
    chunk.bands.push_back({ 2e5, 2.1e5, -30 });
    CHECK(glimpses_of(chunk, { 0, 1e6 }).empty());
    chunk.detections.reset();
    const auto glimpses = glimpses_of(chunk, { 0, 1e6 });
    CHECK_COUNT(glimpses.size(), 2);
    CHECK(glimpses[0].frequency == 1e5 && glimpses[0].bandwidth == 0);
    CHECK(glimpses[1].frequency == 2.05e5 && glimpses[1].bandwidth == 1e4);
    CHECK_NEAR(glimpses[1].end, 0.1, 1e-12);
}

TEST(what_a_stronger_detection_may_explain_appears_in_its_third_chunk)
{
    const Detection strong = detected(1e5, 4e4, 0);
    const std::vector<Detection> all{ strong,
                                      detected(1.1e5, 0, -10),
                                      detected(1.3e5, 1e4, -25),
                                      detected(3e5, 1e4, -25) };
    ChunkTracker tracker;
    CHECK_COUNT(tracker.update(chunk_with(0, all), {}).size(), 2);
    CHECK(tracker.update(chunk_with(1, all), {}).empty());
    const auto late = tracker.update(chunk_with(2, all), {});
    CHECK_COUNT(late.size(), 2);
    CHECK(late[0].frequency == 1.1e5 && late[1].frequency == 1.3e5);
    CHECK(late[0].sample_start == 0 && late[0].bandwidth == 10 && late[1].drift == 0);
}

} // namespace
} // namespace gr::sparsefft::test
