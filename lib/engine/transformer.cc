// SPDX-License-Identifier: GPL-3.0-or-later
#include "engine/transformer.h"

#include "algorithm/findings.h"
#include "algorithm/planner.h"
#include "algorithm/sampling.h"
#include "core/message.h"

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
        job.report.finite,
        name...,
        " holds NaN or infinity, or values too large to square: samples must be finite");
}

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

const Plan& Transformer::prepare(std::size_t size, SampleType type)
{
    validate_length(size);
    if (!d_scheduler) {
        d_scheduler.emplace(
            d_context->devices(), d_context->config(), d_context->history());
    }
    if (!d_deployment || d_deployment->plan.fft_size != size ||
        d_deployment->plan.sample_type != type) {
        // The old buffers go first, since both may be large.
        d_job.deployment.reset();
        d_deployment.reset();
        d_gathered = {};
        d_deployment = d_context->deploy(make_plan(d_context->config(), size, type));
    }
    return d_deployment->plan;
}

void Transformer::begin(const void* samples, bool gathered)
{
    d_job.deployment = d_deployment;
    d_job.samples = samples;
    d_job.gathered = gathered;
    d_job.pattern = d_context->pattern(d_next_chunk++);
}

void Transformer::run(SparseFFTResult& result)
{
    std::swap(d_job.report.result, result);
    d_scheduler->run(d_job);
    std::swap(d_job.report.result, result);
    require_solved(d_job, "the input");
}

void Transformer::transform(SampleView samples, SparseFFTResult& result)
{
    const std::lock_guard lock(d_mutex);
    reserve_for(prepare(samples.size, samples.type), result);
    begin(samples.data, false);
    run(result);
}

void Transformer::transform(SampleReader& reader, SparseFFTResult& result)
{
    const std::lock_guard lock(d_mutex);
    const Plan& plan = prepare(reader.size(), reader.type());
    if (d_gathered.size() == 0) {
        d_gathered = Buffer<std::byte>(plan.gathered_bytes());
    }
    begin(d_gathered.data(), true);
    for (std::size_t index = 0; index < extent_count(plan); ++index) {
        const Extent next = extent(plan, d_job.pattern, index);
        reader.read(next.first,
                    next.count,
                    &d_gathered[next.gathered_at * sample_bytes(plan.sample_type)]);
    }
    run(result);
}

std::vector<SparseFFTResult> Transformer::transform_rows(SampleView rows,
                                                         std::size_t row_size)
{
    const std::lock_guard lock(d_mutex);
    validate_length(rows.size == 0 ? 0 : row_size);
    require(rows.size % row_size == 0,
            "the input's length (",
            rows.size,
            ") must be a multiple of row_size (",
            row_size,
            ")");
    prepare(row_size, rows.type);

    std::vector<SparseFFTResult> results(rows.size / row_size);
    std::vector<Job> jobs(d_deployment->chunks_in_flight);
    // Declared after the jobs, so that an exception waits for the devices to let go.
    Scheduler scheduler(d_context->devices(), d_context->config(), d_context->history());
    // Every row counts as a chunk, however far a failed batch got.
    const std::uint64_t first_chunk =
        std::exchange(d_next_chunk, d_next_chunk + results.size());
    std::size_t submitted = 0;
    for (std::size_t row = 0; row < results.size(); ++row) {
        for (; submitted < results.size() && scheduler.in_flight() < jobs.size();
             ++submitted) {
            Job& job = jobs[submitted % jobs.size()];
            job.deployment = d_deployment;
            job.samples = static_cast<const std::byte*>(rows.data) +
                          submitted * row_size * sample_bytes(rows.type);
            job.pattern = d_context->pattern(first_chunk + submitted);
            scheduler.submit(job);
        }
        scheduler.flush();
        Job& job = scheduler.front();
        require_solved(job, "row ", row);
        results[row] = job.report.result;
        scheduler.pop();
    }
    return results;
}

} // namespace gr::sparsefft
