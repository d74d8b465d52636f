// SPDX-License-Identifier: GPL-3.0-or-later
#include "support/scene.h"
#include "support/testing.h"

#include <gnuradio/sparsefft/engine/chunk_stream.h>

#include <atomic>
#include <cstdlib>
#include <new>

namespace {

std::atomic<std::size_t> allocations{ 0 };

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void* operator new(std::size_t bytes)
{
    ++allocations;
    return std::malloc(bytes);
}
void* operator new(std::size_t bytes, std::align_val_t alignment)
{
    ++allocations;
    const auto step = static_cast<std::size_t>(alignment);
    return std::aligned_alloc(step, (bytes / step + 1) * step);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace gr::sparsefft::test {
namespace {

constexpr std::size_t size = 1U << 16U;

// The first chunks are quiet, so that nothing can have grown to fit the busy ones.
const auto quiet = Scene(size).noise(0).complex64();
const auto busy = Scene(size).lines(20, 0, 30).band(0.1, 0.11, 0).noise(0).complex64();

TEST(a_transform_allocates_nothing_after_the_first)
{
    for (const Algorithm algorithm : algorithms) {
        MultiGPUSparseFFT engine(config_for(algorithm));
        SparseFFTResult result;
        engine.sparse_fft(quiet, result);
        const std::size_t before = allocations;
        engine.sparse_fft(busy, result);
        const std::size_t after = allocations;
        CHECK_COUNT(after, before);
        CHECK(!result.frequencies.empty() && !result.bands.empty());
    }
}

TEST(a_running_stream_allocates_nothing)
{
    MultiGPUConfig config = config_for(Algorithm::automatic);
    config.chunk_overlap = size / 2;
    config.max_devices = 1;
    ChunkStream stream(MultiGPUSparseFFT(config), size, SampleType::complex64);
    const auto run = [&](SampleView samples) {
        for (int chunk = 0; chunk < 50; ++chunk) {
            stream.feed(samples);
            while (stream.front(std::chrono::seconds(10)) != nullptr) {
                stream.pop();
            }
        }
    };
    run(quiet);
    const std::size_t before = allocations;
    run(busy);
    const std::size_t after = allocations;
    CHECK_COUNT(after, before);
    CHECK_COUNT(stream.position(), 100 * size);
}

} // namespace
} // namespace gr::sparsefft::test
