// SPDX-License-Identifier: GPL-3.0-or-later
#include "support/scene.h"
#include "support/testing.h"

#include <gnuradio/sparsefft/engine/chunk_stream.h>

#include <algorithm>

namespace gr::sparsefft::test {
namespace {

using Samples = std::vector<std::complex<float>>;
using Reports = std::vector<ChunkReport>;

void drain(ChunkStream& stream, Reports& reports)
{
    while (const ChunkReport* report = stream.front(std::chrono::seconds(10))) {
        CHECK_COUNT(stream.reported_until(), report->start);
        reports.push_back(*report);
        stream.pop();
    }
}

// In pieces of random length.
Reports feed(ChunkStream& stream, const Samples& samples, std::size_t longest_piece)
{
    std::mt19937 random(7);
    Reports reports;
    for (std::size_t taken = 0; taken < samples.size();) {
        const std::size_t count =
            std::min(samples.size() - taken, 1 + random() % longest_piece);
        const std::size_t accepted = stream.feed({ &samples[taken], count });
        CHECK(stream.in_flight() <= stream.max_in_flight());
        if (accepted < count) {
            drain(stream, reports);
        }
        taken += accepted;
    }
    drain(stream, reports);
    return reports;
}

TEST(a_stream_gives_the_results_of_its_chunks_however_it_is_fed)
{
    constexpr std::size_t size = 1U << 15U;
    const Samples samples = Scene(5 * size + 123).lines(3, 0, 10).noise(0).complex64();
    for (const Algorithm algorithm : algorithms) {
        for (const std::size_t overlap :
             { std::size_t{ 0 }, std::size_t{ 1 }, size / 2, size - 3000 }) {
            for (const std::size_t longest_piece : { std::size_t{ 50 }, 3 * size }) {
                MultiGPUConfig config = config_for(algorithm);
                config.base_config.sparsity = 10;
                config.chunk_overlap = static_cast<std::int64_t>(overlap);
                MultiGPUSparseFFT engine(config);
                ChunkStream stream(engine, size, SampleType::complex64);
                const Reports reports = feed(stream, samples, longest_piece);

                const std::size_t hop = size - overlap;
                CHECK_COUNT(reports.size(), (samples.size() - overlap) / hop);
                for (std::size_t index = 0; index < reports.size(); ++index) {
                    CHECK_COUNT(reports[index].start, index * hop);
                    CHECK(are_identical(
                        reports[index].result,
                        engine.sparse_fft({ &samples[index * hop], size })));
                }
            }
        }
    }
}

TEST(each_chunk_is_formatted_by_the_formatter_that_it_was_completed_under)
{
    constexpr std::size_t size = 1024;
    const Samples samples = Scene(size).lines(3, 0, 10).noise(0).complex64();
    ChunkStream stream(
        MultiGPUSparseFFT(config_for(Algorithm::dense)), size, SampleType::complex64);
    stream.feed({ samples.data(), size });
    for (const double offset : { 100, 200 }) {
        stream.format_with([offset](const SparseFFTResult& result) {
            return std::make_shared<double>(offset + result.noise_db);
        });
        stream.feed({ samples.data(), size });
    }

    CHECK(stream.front(std::chrono::seconds(10)) != nullptr);
    CHECK(stream.formatted() == nullptr);
    stream.pop();
    for (const double offset : { 100, 200 }) {
        const ChunkReport* report = stream.front(std::chrono::seconds(10));
        CHECK(report != nullptr);
        CHECK(*std::static_pointer_cast<double>(stream.formatted()) ==
              offset + report->result.noise_db);
        stream.pop();
    }
}

TEST(a_formatters_error_goes_to_the_caller_and_blames_no_core)
{
    constexpr std::size_t size = 1024;
    const Samples samples = Scene(size).noise(0).complex64();
    ChunkStream stream(
        MultiGPUSparseFFT(config_for(Algorithm::dense)), size, SampleType::complex64);
    stream.format_with([](const SparseFFTResult& /*result*/) -> std::shared_ptr<void> {
        throw std::invalid_argument("no paper");
    });
    stream.feed({ samples.data(), size });
    CHECK(stream.front(std::chrono::seconds(10)) != nullptr);
    CHECK(is_refused("no paper", [&] { stream.formatted(); }));
    for (const DeviceLoad& load : stream.stats().devices) {
        CHECK(load.is_available && load.faults == 0);
    }
}

TEST(no_chunk_spans_a_restart)
{
    MultiGPUConfig config;
    config.chunk_overlap = 500;
    ChunkStream stream(MultiGPUSparseFFT(config), 1000, SampleType::complex64);
    CHECK_COUNT(feed(stream, Scene(1700).line(0.1, 0).complex64(), 300).size(), 2);
    stream.restart();
    const Scene after = Scene(1000).line(-0.2, 0);
    const Reports reports = feed(stream, after.complex64(), 300);
    CHECK_COUNT(reports.size(), 1);
    CHECK_COUNT(reports[0].start, 1700);
    CHECK_COUNT(score(after, reports[0].result).missed, 0);
    CHECK_COUNT(score(after, reports[0].result).invented, 0);
}

TEST(new_targets_apply_from_the_next_chunk_and_lose_none)
{
    constexpr std::size_t size = 1U << 16U;
    const Samples samples = Scene(3 * size / 2).lines(4, 0, 10).noise(0).complex64();
    ChunkStream stream(MultiGPUSparseFFT(), size, SampleType::complex64);
    CHECK_COUNT(feed(stream, samples, size).size(), 1);
    stream.retarget({ 2, Algorithm::automatic, -26, 0 });
    CHECK(is_refused("sparsity", [&] { stream.retarget({ 0 }); }));

    const Reports reports = feed(stream, samples, size);
    CHECK_COUNT(reports.size(), 2);
    CHECK(reports[0].result.min_snr_db > -26 && reports[1].result.min_snr_db <= -26);
    CHECK_COUNT(reports[1].result.frequencies.size(), 2);
}

TEST(a_stream_refuses_what_does_not_fit_it)
{
    MultiGPUConfig config;
    config.chunk_overlap = 64;
    const MultiGPUSparseFFT engine(config);
    const auto make = [&](std::int64_t size) {
        return ChunkStream(engine, size, SampleType::float32);
    };
    CHECK(is_refused("chunk_overlap (64)", [&] { make(64); }));
    CHECK(is_refused("fft_size (15)", [&] { make(15); }));
    CHECK(is_refused("fft_size", [&] { make(max_fft_size + 1); }));
    CHECK(is_refused("type", [&] { make(128).feed(Samples(10)); }));
}

} // namespace
} // namespace gr::sparsefft::test
