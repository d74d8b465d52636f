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

Detection timed(Detection detection, std::int64_t start, std::int64_t end)
{
    detection.start = start;
    detection.end = end;
    detection.time_error = 500;
    return detection;
}

// How many signals appear in these chunks, which start `hop` samples apart.
std::size_t signals_in(const std::vector<std::vector<Detection>>& chunks,
                       std::uint64_t hop = 100000)
{
    ChunkTracker tracker;
    std::size_t count = 0;
    for (std::size_t index = 0; index < chunks.size(); ++index) {
        ChunkSpectrum chunk = chunk_with(index, chunks[index]);
        chunk.start = index * hop;
        for (const TrackEvent& event : tracker.update(chunk, {})) {
            count += event.has_ended ? 0 : 1;
        }
    }
    return count;
}

TEST(a_dense_plan_resolves_a_timed_band_by_the_frames_that_timed_it)
{
    ChunkSpectrum chunk = chunk_with(
        0, { detected(1e5, 1e4, -20), timed(detected(2e5, 1e4, -20), 0, 30000) });
    chunk.frame_size = chunk.fft_size;
    const auto glimpses = glimpses_of(chunk, { 0, 1e6 });
    CHECK_NEAR(glimpses[0].resolution, 10, 1e-9);
    CHECK_NEAR(glimpses[1].resolution, 1000, 1e-9);
}

TEST(a_click_on_both_sides_of_a_line_is_no_signal_and_a_packet_further_off_is)
{
    const auto beside = [](double offset) {
        return timed(detected(1e5 + offset, 3e4, -36), 85000, 87000);
    };
    const Detection line = detected(1e5, 0, -20);
    CHECK_COUNT(signals_in({ { line, beside(-15400), beside(15400) } }), 1);
    CHECK_COUNT(signals_in({ { line, beside(18000) } }), 2);
}

TEST(a_tone_that_starts_in_a_chunks_last_samples_is_one_signal)
{
    const Detection onset = detected(1e5, 1.3e4, -64);
    const Detection tone = detected(1e5, 0, -20);
    CHECK_COUNT(signals_in({ { onset }, { tone }, { tone } }, 50000), 1);
    // One that has lasted is a band, with a tone in it.
    CHECK_COUNT(signals_in({ { onset }, { onset }, { tone } }, 50000), 2);
}

TEST(a_click_at_a_chunks_other_end_does_not_take_the_signals_track)
{
    const Detection tone = detected(1e5, 3e3, -20);
    const Detection click = timed(detected(1e5, 1e5, -35), 0, 20000);
    CHECK_COUNT(signals_in({ { timed(tone, 75000, 100000) },
                             { click, timed(tone, 50000, 100000) },
                             { detected(1e5, 0, -20) } },
                           25000),
                1);
}

TEST(a_packet_beside_a_far_stronger_line_is_a_signal)
{
    CHECK_COUNT(signals_in({ { detected(1e5, 0, -15), detected(1.35e5, 3e4, -36) } }), 2);
}

TEST(a_band_that_rises_by_20_db_is_another_signal_unless_the_noise_rises_too)
{
    const Detection weak = detected(1e5, 3e4, -40);
    Detection strong = detected(1e5, 3e4, -20);
    CHECK_COUNT(signals_in({ { weak }, { weak }, { strong }, { weak }, { weak } }), 2);
    strong.snr_db = weak.snr_db;
    CHECK_COUNT(signals_in({ { weak }, { weak }, { strong }, { strong } }), 1);
}

TEST(two_hops_seen_as_one_band_give_no_drift_that_leads_to_a_third)
{
    CHECK_COUNT(signals_in({ { detected(1e5, 1.2e5, -20) },
                             { detected(1.3e5, 3e4, -20) },
                             {},
                             {},
                             { detected(2.2e5, 3e4, -20) } }),
                2);
}

TEST(a_signals_tail_does_not_confirm_its_click)
{
    const Detection line = detected(1e5, 0, -20);
    CHECK_COUNT(signals_in({ { line },
                             { line, detected(1e5, 1.2e4, -31) },
                             { timed(detected(1e5, 1.2e4, -25), 0, 20000) } }),
                1);
}

} // namespace
} // namespace gr::sparsefft::test
