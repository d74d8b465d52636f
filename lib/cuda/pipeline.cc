// SPDX-License-Identifier: GPL-3.0-or-later
#include "cuda/pipeline.h"

#include "algorithm/findings.h"
#include "algorithm/sampling.h"
#include "algorithm/stages/floor_median.h"
#include "cuda/stages.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace gr::sparsefft::cuda {
namespace {

// As cudaMalloc aligns, which suits cuFFT and coalesced loads.
std::size_t padded(std::size_t bytes)
{
    return divided_up(bytes, alignof(Upload)) * alignof(Upload);
}

std::size_t upload_bytes(const Settings& settings)
{
    return padded(sizeof(Upload) + settings.plan.gathered_bytes());
}

std::size_t download_bytes(const Settings& settings)
{
    static_assert(sizeof(Download) % alignof(Line) == 0);
    return padded(sizeof(Download) + settings.reported_lines() * sizeof(Line));
}

} // namespace

template <class Real>
std::size_t Pipeline<Real>::chunk_bytes(const Settings& settings)
{
    std::size_t bytes =
        upload_bytes(settings) + download_bytes(settings) + sizeof(Chunk<Real>);
    Chunk<Real>().lay_out(settings, [&](auto*& array, std::size_t count) {
        bytes += padded(count * sizeof(*array));
    });
    return bytes;
}

template <class Real>
std::size_t Pipeline<Real>::fixed_bytes(const Settings& settings, const Fft& fft)
{
    return settings.plan.frame_size * sizeof(Real) +
           std::max<std::size_t>(1, fft.work_bytes());
}

// It transforms one chunk, so that no result depends on the size of its batch.
template <class Real>
std::unique_ptr<Fft> Pipeline<Real>::make_fft(const Plan& plan)
{
    const SampleType type =
        plan.real_input() ? sample_type_of<Real>() : sample_type_of<std::complex<Real>>();
    return std::make_unique<Fft>(plan.frame_size, plan.frame_count, type);
}

template <class Real>
std::byte*
Pipeline<Real>::take(const Allocate& allocate, bool is_pinned, std::size_t bytes)
{
    return d_allocations.emplace_back(allocate(is_pinned, bytes)).get();
}

template <class Real>
Pipeline<Real>::Pipeline(const Settings& settings,
                         std::unique_ptr<Fft> fft,
                         std::size_t batch_chunks,
                         bool coalesces,
                         const Allocate& allocate)
    : d_work{ settings },
      d_coalesces(coalesces),
      d_fft(std::move(fft)),
      d_chunks(batch_chunks)
{
    const auto mirrored = [&](std::size_t bytes) {
        return Mirrored{ bytes,
                         take(allocate, true, batch_chunks * bytes),
                         take(allocate, false, batch_chunks * bytes) };
    };
    d_uploads = mirrored(upload_bytes(settings));
    d_downloads = mirrored(download_bytes(settings));

    // Each array is an allocation of its own, so that a memory checker sees it overrun.
    std::vector<std::byte*> arrays;
    for (std::size_t slot = 0; slot < batch_chunks; ++slot) {
        std::size_t next = 0;
        d_chunks[slot].lay_out(settings, [&](auto*& array, std::size_t count) {
            const std::size_t bytes = padded(count * sizeof(*array));
            if (slot == 0) {
                arrays.push_back(take(allocate, false, batch_chunks * bytes));
            }
            array = reinterpret_cast<decltype(+array)>(arrays[next++] + slot * bytes);
        });
        d_chunks[slot].upload =
            reinterpret_cast<Upload*>(d_uploads.device + slot * d_uploads.slot_bytes);
        d_chunks[slot].download = reinterpret_cast<Download*>(
            d_downloads.device + slot * d_downloads.slot_bytes);
    }
    d_fft->attach(d_stream,
                  take(allocate, false, std::max<std::size_t>(1, d_fft->work_bytes())));

    const std::size_t table_bytes = batch_chunks * sizeof(Chunk<Real>);
    std::byte* table = take(allocate, false, table_bytes);
    d_work.chunks = reinterpret_cast<Chunk<Real>*>(table);
    d_work.chunk_count = 1;
    d_work.window = reinterpret_cast<Real*>(
        take(allocate, false, settings.plan.frame_size * sizeof(Real)));
    upload(table, d_chunks.data(), table_bytes, d_stream);
    fill_window(d_work, d_stream);
    wait_for(d_stream);
}

template <class Real>
void Pipeline<Real>::stage(const Task& task, std::size_t slot)
{
    const Plan& plan = d_work.plan;
    std::byte* header = d_uploads.host + slot * d_uploads.slot_bytes;
    std::memcpy(header + offsetof(Upload, pattern), &task.pattern, sizeof task.pattern);
    const std::size_t width = sample_bytes(plan.sample_type);
    for (std::size_t index = 0; index < extent_count(plan); ++index) {
        const Extent next = extent(plan, task.pattern, index);
        std::memcpy(header + sizeof(Upload) + next.gathered_at * width,
                    static_cast<const std::byte*>(task.samples) +
                        (task.gathered ? next.gathered_at : next.first) * width,
                    next.count * width);
    }
}

template <class Real>
void Pipeline<Real>::queue_stages()
{
    apply_window(d_work, d_stream);
    for (std::size_t slot = 0; slot < d_work.chunk_count; ++slot) {
        d_fft->run(d_chunks[slot].memory.residual, d_chunks[slot].memory.frames.values);
    }
    average_powers(d_work, d_stream);
    // The turn after the last pass only measures what that one has left.
    for (d_work.pass = 1; d_work.pass <= most_passes + 1; ++d_work.pass) {
        measure_floor(d_work, d_stream);
        detect(d_work, d_stream);
        if (d_work.pass == 1 && d_work.plan.seeks_bursts) {
            find_bursts(d_work, d_stream);
        }
        if (d_work.pass <= most_passes) {
            fit_lines(d_work, d_stream);
        }
    }
    find_bands(d_work, d_stream);
    finish_download(d_work, d_stream);
}

template <class Real>
void Pipeline<Real>::start(const std::vector<Task*>& tasks)
{
    // After a failure, part of the last batch may still be reading the staging memory.
    if (std::exchange(d_is_unfinished, true)) {
        wait_for(d_stream);
    }
    const std::size_t together = d_coalesces ? tasks.size() : 1;
    for (std::size_t slot = 0; slot < tasks.size(); ++slot) {
        stage(*tasks[slot], slot);
        if ((slot + 1) % together == 0) {
            const std::size_t at = (slot + 1 - together) * d_uploads.slot_bytes;
            upload(d_uploads.device + at,
                   d_uploads.host + at,
                   together * d_uploads.slot_bytes,
                   d_stream);
        }
    }
    record(d_uploaded, d_stream);
    d_work.chunk_count = static_cast<unsigned>(tasks.size());
    queue_stages();
    record(d_computed, d_stream);
    for (std::size_t slot = 0; slot < tasks.size(); slot += together) {
        const std::size_t at = slot * d_downloads.slot_bytes;
        download(d_downloads.host + at,
                 d_downloads.device + at,
                 together * d_downloads.slot_bytes,
                 d_stream);
    }
    record(d_downloaded, d_stream);
}

template <class Real>
bool Pipeline<Real>::try_finish(const std::vector<Task*>& tasks)
{
    if (!has_happened(d_downloaded)) {
        return false;
    }
    d_is_unfinished = false;
    const double seconds = seconds_between(d_uploaded, d_computed);
    for (std::size_t slot = 0; slot < tasks.size(); ++slot) {
        report_to(*tasks[slot], slot);
        tasks[slot]->report.result.computation_time =
            seconds / static_cast<double>(tasks.size());
    }
    return true;
}

template <class Real>
void Pipeline<Real>::report_to(Task& task, std::size_t slot)
{
    auto* answer =
        reinterpret_cast<Download*>(d_downloads.host + slot * d_downloads.slot_bytes);
    task.report.finite = answer->is_finite != 0;
    if (!task.report.finite) {
        report_unknown(d_work.plan, task.pattern, task.report.result);
        return;
    }
    Findings findings;
    findings.lines = { reinterpret_cast<Line*>(answer + 1),
                       std::min<std::size_t>(answer->lines_found,
                                             d_work.reported_lines()) };
    findings.lines_found = answer->lines_found;
    findings.bands = { answer->bands.data(), answer->band_count };
    findings.floor = answer->floor;
    findings.mean_noise = answer->mean_noise;
    if (answer->band_count > Download::usual_bands) {
        d_many_bands.resize(answer->band_count);
        download(d_many_bands.data(),
                 d_chunks[slot].memory.bands,
                 d_many_bands.size() * sizeof(Band),
                 d_stream);
        wait_for(d_stream);
        findings.bands.items = d_many_bands.data();
    }
    report(d_work.plan, task.pattern, findings, task.report.result);
}

template class Pipeline<float>;
template class Pipeline<double>;

} // namespace gr::sparsefft::cuda
