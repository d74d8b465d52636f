// SPDX-License-Identifier: GPL-3.0-or-later
#include "engine/transformer.h"

#include "algorithm/findings.h"
#include "algorithm/planner.h"
#include "algorithm/sampling.h"
#include "core/message.h"

#include <algorithm>
#include <utility>

namespace gr::sparsefft {
namespace {

template <class... Name>
void require_solved(const Job& job, const Name&... name)
{
    if (job.error) {
        std::rethrow_exception(job.error);
    }
    require(
        job.task->report.finite,
        name...,
        " holds NaN or infinity, or values too large to square: samples must be finite");
}

SampleView view_of(SampleView samples) { return samples; }
SampleView view_of(const GpuSamples& samples) { return samples.view; }

} // namespace

void validate_length(std::size_t size)
{
    require(size > 0, "the input is empty: it needs at least ", min_fft_size, " samples");
    require(size >= min_fft_size && size <= max_fft_size,
            "the input's length (",
            size,
            ") is its fft_size, and must be from ",
            min_fft_size,
            " to ",
            max_fft_size);
}

class Transformer::Lending
{
public:
    explicit Lending(Transformer& lender) : d_lender(lender) {}
    Lending(const Lending&) = delete;
    Lending& operator=(const Lending&) = delete;

    ~Lending()
    {
        Scheduler& scheduler = *d_lender.d_scheduler;
        // A kernel cannot be turned away, so it has to end.
        while (d_lender.d_are_samples_on_gpu && scheduler.in_flight() > 0) {
            scheduler.flush();
            scheduler.wait_for(scheduler.oldest());
            scheduler.pop();
        }
        if (scheduler.in_flight() > 0) {
            scheduler.clear();
        }
        d_lender.d_loan->recall();
    }

private:
    Transformer& d_lender;
};

Transformer::Transformer(std::shared_ptr<Context> context, std::uint64_t next_chunk)
    : d_context(std::move(context)), d_next_chunk(next_chunk)
{
    d_job.is_alone = true;
}

std::shared_ptr<const DeviceSet> Transformer::devices_for(SampleView /*samples*/)
{
    return d_context->device_set();
}

std::shared_ptr<const DeviceSet> Transformer::devices_for(const GpuSamples& samples)
{
    auto device_set = d_context->set_of_gpu(samples.device_id);
    (*device_set)[0].device->wait_for_samples(samples);
    return device_set;
}

const Plan& Transformer::prepare(std::shared_ptr<const DeviceSet> device_set,
                                 std::size_t size,
                                 SampleType type)
{
    if (device_set != d_devices) {
        d_are_samples_on_gpu = device_set != d_context->device_set();
        d_splitter.emplace(device_set->selected().size() - device_set->on_merit());
        d_scheduler.emplace(device_set);
        d_deployment.reset();
        d_devices = std::move(device_set);
    }
    if (!d_deployment || d_deployment->plan.fft_size != size ||
        d_deployment->plan.sample_type != type) {
        // The old buffers go first, since both may be large.
        d_splitter->forget_plan();
        d_job.deployment.reset();
        d_deployment.reset();
        d_job.task->storage = d_gathered = {};
        d_storage_pool.reset();
        d_deployment = std::make_shared<Deployment>(
            make_plan(d_context->config(), size, type), d_devices);
    }
    return d_deployment->plan;
}

void Transformer::begin(Job& job, const void* samples, bool gathered, std::uint64_t chunk)
{
    job.deployment = d_deployment;
    job.task->samples = samples;
    job.task->gathered = gathered;
    job.task->storage = gathered ? d_gathered : Storage{};
    job.task->is_on_gpu = d_are_samples_on_gpu;
    job.task->loan = d_loan;
    job.task->loan_round = d_loan->round();
    job.task->pattern = d_context->pattern(chunk);
}

void Transformer::run(SparseFFTResult& result)
{
    const Lending lending(*this);
    std::swap(d_job.task->report.result, result);
    if (!d_deployment->splits_signal() || !d_splitter->run(*d_scheduler, d_job)) {
        d_scheduler->run(&d_job, 1);
    }
    std::swap(d_job.task->report.result, result);
    require_solved(d_job, "the input");
}

template <class Samples>
void Transformer::transform(const Samples& samples, SparseFFTResult& result)
{
    const SampleView view = view_of(samples);
    validate_length(view.size);
    auto device_set = devices_for(samples);
    const std::lock_guard lock(d_mutex);
    reserve_for(prepare(std::move(device_set), view.size, view.type), result);
    begin(d_job, view.data, false, d_next_chunk++);
    run(result);
}

void Transformer::transform_read(SampleReader& reader, SparseFFTResult& result)
{
    const std::lock_guard lock(d_mutex);
    validate_length(reader.size());
    const Plan& plan = prepare(d_context->device_set(), reader.size(), reader.type());
    if (!d_gathered.bytes) {
        d_storage_pool = std::make_shared<StoragePool>(*d_deployment, d_devices, 1);
        d_gathered = d_storage_pool->take();
    }
    d_storage_pool->improve(d_gathered, *d_deployment);
    std::byte* const gathered = d_gathered.bytes.get();
    begin(d_job, gathered, true, d_next_chunk++);
    for (std::size_t index = 0; index < extent_count(plan); ++index) {
        const Extent next = extent(plan, d_job.task->pattern, index);
        reader.read(next.first,
                    next.count,
                    gathered + next.gathered_at * sample_bytes(plan.sample_type));
    }
    run(result);
}

template <class Samples>
std::vector<SparseFFTResult> Transformer::transform_rows(
    const Samples& rows, std::size_t row_size, const std::function<void()>& on_progress)
{
    const SampleView view = view_of(rows);
    validate_length(view.size == 0 ? 0 : row_size);
    require(view.size % row_size == 0,
            "the input's length (",
            view.size,
            ") must be a multiple of row_size (",
            row_size,
            ")");
    auto device_set = devices_for(rows);
    const std::lock_guard lock(d_mutex);
    prepare(std::move(device_set), row_size, view.type);

    std::vector<SparseFFTResult> results(view.size / row_size);
    std::vector<Job> jobs(d_deployment->borrowed_in_flight(results.size()));
    const auto job_of = [&](std::size_t row) -> Job& { return jobs[row % jobs.size()]; };
    Scheduler& scheduler = *d_scheduler;
    const Lending lending(*this);
    // Every row counts as a chunk, however far a failed batch got.
    const std::uint64_t first_chunk =
        std::exchange(d_next_chunk, d_next_chunk + results.size());
    const auto* samples = static_cast<const std::byte*>(view.data);
    for (std::size_t row = 0, submitted = 0; row < results.size();) {
        for (; submitted < std::min(results.size(), row + jobs.size()); ++submitted) {
            begin(job_of(submitted),
                  samples + submitted * row_size * sample_bytes(view.type),
                  false,
                  first_chunk + submitted);
            scheduler.submit(job_of(submitted));
        }
        scheduler.flush();
        // Each waking takes a core from the work, so this sleeps until half are done.
        scheduler.wait_for(job_of((row + submitted) / 2));
        scheduler.wait_for(job_of(row));
        for (const Job* job = nullptr; (job = scheduler.front({})) != nullptr; ++row) {
            require_solved(*job, "row ", row);
            results[row] = job->task->report.result;
            scheduler.pop();
        }
        on_progress();
    }
    return results;
}

template void Transformer::transform(const SampleView&, SparseFFTResult&);
template void Transformer::transform(const GpuSamples&, SparseFFTResult&);
template std::vector<SparseFFTResult>
Transformer::transform_rows(const SampleView&, std::size_t, const std::function<void()>&);
template std::vector<SparseFFTResult>
Transformer::transform_rows(const GpuSamples&, std::size_t, const std::function<void()>&);

} // namespace gr::sparsefft
