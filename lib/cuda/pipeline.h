// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/device.h"
#include "cuda/chunk.h"
#include "cuda/fft.h"
#include "cuda/memory_pool.h"

#include <functional>
#include <memory>
#include <vector>

namespace gr::sparsefft::cuda {

// Takes memory from the pool: allocate(is_pinned, bytes).
using Allocate = std::function<MemoryPool::Allocation(bool, std::size_t)>;

// One stream, with its cuFFT plan and the buffers for one batch. Its GPU must be current
// for every call.
template <class Real>
class Pipeline
{
public:
    // The GPU memory that a pipeline takes for each chunk of its batch, and once.
    static std::size_t chunk_bytes(const Settings& settings);
    static std::size_t fixed_bytes(const Settings& settings, const Fft& fft);

    static std::unique_ptr<Fft> make_fft(const Plan& plan);

    Pipeline(const Settings& settings,
             std::unique_ptr<Fft> fft,
             std::size_t batch_chunks,
             bool coalesces,
             const Allocate& allocate);

    // Queues the whole of a batch's work, and waits for none of it.
    void start(const std::vector<Task*>& tasks);
    // Fills in the tasks' reports, if the batch has ended.
    bool try_finish(const std::vector<Task*>& tasks);

private:
    // The same slots, one for each chunk, on both sides.
    struct Mirrored {
        std::size_t slot_bytes;
        std::byte* host;
        std::byte* device;
    };

    std::byte* take(const Allocate& allocate, bool is_pinned, std::size_t bytes);
    void stage(const Task& task, std::size_t slot);
    void queue_stages();
    void report_to(Task& task, std::size_t slot);

    Work<Real> d_work;
    bool d_coalesces;
    bool d_is_unfinished = false;
    std::unique_ptr<Fft> d_fft;
    std::vector<MemoryPool::Allocation> d_allocations;
    Mirrored d_uploads{};
    Mirrored d_downloads{};
    // The host's copy of the table that the kernels read.
    std::vector<Chunk<Real>> d_chunks;
    std::vector<Band> d_many_bands;
    Event d_uploaded = make_event();
    Event d_computed = make_event();
    Event d_downloaded = make_event();
    // Last, so that its work ends before anything that it uses goes.
    Stream d_stream = make_stream();
};

} // namespace gr::sparsefft::cuda
