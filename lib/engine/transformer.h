// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "engine/context.h"
#include "engine/splitter.h"
#include "engine/storage_pool.h"
#include "schedule/scheduler.h"

#include <gnuradio/sparsefft/engine/samples.h>

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace gr::sparsefft {

// Runs whole signals through the devices and waits for them. Callers take turns.
class Transformer
{
public:
    explicit Transformer(std::shared_ptr<Context> context, std::uint64_t next_chunk = 0);

    // Not while a transform can run.
    std::uint64_t next_chunk() const { return d_next_chunk; }

    // `Samples` is SampleView or GpuSamples.
    template <class Samples>
    void transform(const Samples& samples, SparseFFTResult& result);
    template <class Samples>
    std::vector<SparseFFTResult> transform_rows(const Samples& rows,
                                                std::size_t row_size,
                                                const std::function<void()>& on_progress);
    void transform_read(SampleReader& reader, SparseFFTResult& result);

private:
    // Takes the samples back from the devices when it goes, also after an exception.
    class Lending;

    // Those who can reach the samples, which are ready once this returns.
    std::shared_ptr<const DeviceSet> devices_for(SampleView samples);
    std::shared_ptr<const DeviceSet> devices_for(const GpuSamples& samples);
    const Plan& prepare(std::shared_ptr<const DeviceSet> device_set,
                        std::size_t size,
                        SampleType type);
    void begin(Job& job, const void* samples, bool gathered, std::uint64_t chunk);
    void run(SparseFFTResult& result);

    std::shared_ptr<Context> d_context;

    std::mutex d_mutex;
    std::uint64_t d_next_chunk;
    std::shared_ptr<const DeviceSet> d_devices;
    bool d_are_samples_on_gpu = false;
    std::shared_ptr<Deployment> d_deployment;
    // What a reader gives.
    std::shared_ptr<StoragePool> d_storage_pool;
    Storage d_gathered;
    std::shared_ptr<Loan> d_loan = std::make_shared<Loan>();
    Job d_job;
    std::optional<Splitter> d_splitter;
    std::optional<Scheduler> d_scheduler;
};

// Throws unless the engine takes signals of this length.
void validate_length(std::size_t size);

} // namespace gr::sparsefft
