// SPDX-License-Identifier: GPL-3.0-or-later
#include "dense_peer.h"

#include "cuda/team.h"

#include <chrono>
#include <cstring>

namespace gr::sparsefft::cuda {
namespace {

constexpr unsigned tiles = 1024;

struct Peak {
    float power;
    unsigned bin;
};

struct Arrays {
    const Phasor<float>* bins;
    Peak* peaks;
    Peak* top;
    unsigned tile_bins;
    unsigned top_count;
};

__device__ bool is_stronger(Peak one, Peak other)
{
    return one.power > other.power || (one.power == other.power && one.bin < other.bin);
}

__global__ void find_peaks(const Arrays arrays)
{
    const auto stronger = [](Peak one, Peak other) {
        return is_stronger(one, other) ? one : other;
    };
    const Phasor<float>* row =
        arrays.bins + std::size_t{ blockIdx.y } * tiles * arrays.tile_bins;
    Peak peak{ -1, 0 };
    for (unsigned step = threadIdx.x; step < arrays.tile_bins; step += blockDim.x) {
        const unsigned bin = blockIdx.x * arrays.tile_bins + step;
        peak = stronger(peak, { row[bin].power(), bin });
    }
    peak = Block::reduce(peak, stronger);
    if (threadIdx.x == 0) {
        arrays.peaks[blockIdx.y * tiles + blockIdx.x] = peak;
    }
}

// A block for each peak counts the stronger ones.
__global__ void rank_peaks(const Arrays arrays)
{
    const Peak* peaks = arrays.peaks + std::size_t{ blockIdx.y } * tiles;
    const Peak own = peaks[blockIdx.x];
    const unsigned rank = sum(Block{}, tiles, [&](std::size_t other) {
        return is_stronger(peaks[other], own) ? 1U : 0U;
    });
    if (threadIdx.x == 0 && rank < arrays.top_count) {
        arrays.top[blockIdx.y * arrays.top_count + rank] = own;
    }
}

} // namespace

DensePeer::DensePeer(const std::vector<std::complex<float>>& rows,
                     std::size_t size,
                     unsigned top_count)
    : d_size(size),
      d_rows(static_cast<unsigned>(rows.size() / size)),
      d_top_count(top_count),
      d_fft(size, d_rows, SampleType::complex64)
{
    const auto take = [this](MemoryKind kind, std::size_t bytes) {
        return d_pool->take(kind, greater<std::size_t>(bytes, 1), 0);
    };
    const std::size_t bytes = rows.size() * sizeof(rows[0]);
    d_host_samples = take(MemoryKind::pinned, bytes);
    d_samples = take(MemoryKind::device, bytes);
    d_bins = take(MemoryKind::device, bytes);
    d_work = take(MemoryKind::device, d_fft.work_bytes());
    d_peaks = take(MemoryKind::device, sizeof(Peak) * d_rows * tiles);
    d_top = take(MemoryKind::device, sizeof(Peak) * d_rows * top_count);
    d_host_top = take(MemoryKind::pinned, sizeof(Peak) * d_rows * top_count);
    std::memcpy(d_host_samples.get(), rows.data(), bytes);
    d_fft.attach(d_stream, d_work.get());
}

DensePeer::Times DensePeer::run()
{
    const Arrays arrays{ reinterpret_cast<Phasor<float>*>(d_bins.get()),
                         reinterpret_cast<Peak*>(d_peaks.get()),
                         reinterpret_cast<Peak*>(d_top.get()),
                         static_cast<unsigned>(d_size / tiles),
                         d_top_count };
    const auto start = std::chrono::steady_clock::now();
    upload(d_samples.get(),
           d_host_samples.get(),
           d_rows * d_size * sizeof(Phasor<float>),
           d_stream);
    record(d_uploaded, d_stream);
    d_fft.run(d_samples.get(), d_bins.get());
    launch(find_peaks, dim3(tiles, d_rows), most_team_threads, arrays, d_stream);
    launch(rank_peaks, dim3(tiles, d_rows), 4 * warp_threads, arrays, d_stream);
    record(d_computed, d_stream);
    download(
        d_host_top.get(), d_top.get(), sizeof(Peak) * d_rows * d_top_count, d_stream);
    wait_for(d_stream);
    return {
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
        seconds_between(d_uploaded, d_computed)
    };
}

std::vector<unsigned> DensePeer::top_bins() const
{
    const Peak* top = reinterpret_cast<Peak*>(d_host_top.get()) +
                      std::size_t{ d_rows - 1 } * d_top_count;
    std::vector<unsigned> bins(d_top_count);
    for (unsigned rank = 0; rank < d_top_count; ++rank) {
        bins[rank] = top[rank].bin;
    }
    return bins;
}

} // namespace gr::sparsefft::cuda
