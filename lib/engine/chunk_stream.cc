// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/sparsefft/engine/chunk_stream.h>

#include "algorithm/planner.h"
#include "algorithm/selection.h"
#include "core/fork.h"
#include "core/message.h"
#include "core/sample_ring.h"
#include "engine/context.h"
#include "engine/gathering_job.h"
#include "schedule/scheduler.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

namespace gr::sparsefft {

namespace {

// Samples a second. Copying them once allows little more.
constexpr double fastest_source_rate = 1e9;

// Overlapping chunks are gathered in one of two ways, whichever holds less. Each can be
// open from its first sample on, which suits a plan that reads little. Or one is open at
// a time, and takes its start from a history of the last `chunk_overlap` samples.
class Stream
{
public:
    Stream(std::shared_ptr<Context> context,
           std::int64_t fft_size,
           SampleType type,
           std::function<void()> on_report)
        : d_context(std::move(context)),
          d_type(type),
          d_size(validated(d_context->config(), fft_size)),
          d_overlap(static_cast<std::size_t>(d_context->config().chunk_overlap)),
          d_history(d_overlap, sample_bytes(type)),
          d_on_report(std::move(on_report)),
          d_scheduler(d_context->device_set(), d_on_report)
    {
        retarget(d_context->config().base_config);
        adopt_latest_plan();
        while (d_jobs.size() <
               max_in_flight() + most_open_chunks(d_current.deployment->plan)) {
            add_job();
        }
    }

    // One that goes on from here, on a forked child's own devices.
    std::unique_ptr<Stream> for_child() const
    {
        if (in_flight() > 0 || !d_open.empty() || d_next_start != d_position) {
            throw std::runtime_error(
                "the process was forked while this stream held "
                "samples: finish it first, or make one in the child");
        }
        auto own = std::make_unique<Stream>(
            d_context, static_cast<std::int64_t>(d_size), d_type, d_on_report);
        own->retarget(d_targets);
        own->d_selection = d_selection;
        own->d_formatter = d_formatter;
        own->d_position = own->d_next_start = d_position;
        own->d_next_index = d_next_index;
        return own;
    }

    // Takes up to `size` samples through read(index among them, count, destination).
    template <class Read>
    std::size_t feed(SampleType type, std::size_t size, Read read)
    {
        require(type == d_type, "the samples are not of the stream's type");
        adopt_latest_plan();
        const std::uint64_t first = d_position;
        const std::uint64_t last = first + size;
        const auto copy = [&](std::uint64_t position, std::size_t count, void* to) {
            read(position - first, count, to);
        };

        while (d_position < last && in_flight() < max_in_flight()) {
            open_due_chunks();
            const std::uint64_t until =
                std::min({ last, next_opening(), d_open.front()->end() });
            for (GatheringJob* job : d_open) {
                job->gather(d_position, until, copy);
            }
            if (d_uses_history) {
                const std::uint64_t from =
                    until - std::min<std::uint64_t>(until - d_position, d_overlap);
                d_history.fill(from, until - from, copy);
            }
            d_position = until;
            if (d_position == d_open.front()->end()) {
                d_open.front()->task->selection = d_selection;
                d_open.front()->task->formatter = d_formatter;
                d_scheduler.submit(*d_open.front());
                d_open.erase(d_open.begin());
            }
        }
        d_scheduler.flush();
        return d_position - first;
    }

    void restart()
    {
        // Chunks that were given up do not count for the sampling pattern.
        d_next_index -= d_open.size();
        d_free.insert(d_free.end(), d_open.begin(), d_open.end());
        d_open.clear();
        d_next_start = d_position;
    }

    void retarget(const SparseFFTConfig& targets)
    {
        MultiGPUConfig config = d_context->config();
        config.base_config = targets;
        validate(config);
        auto deployment = d_context->deploy(make_plan(config, d_size, d_type));
        auto storage = std::make_shared<StoragePool>(
            *deployment,
            d_context->device_set(),
            deployment->most_chunks_in_flight() + most_open_chunks(deployment->plan));
        StreamPlan planned{ std::move(deployment), std::move(storage) };
        const std::lock_guard lock(d_latest_mutex);
        std::swap(d_latest, planned);
        d_targets = targets;
    }

    void select(const Selection& selection)
    {
        validate(selection);
        d_selection = takes_everything(selection)
                          ? nullptr
                          : std::make_shared<Selection>(selection);
    }

    void format_with(Formatter formatter)
    {
        require(formatter != nullptr, "the formatter is empty");
        d_formatter = std::make_shared<Formatter>(std::move(formatter));
    }

    const ChunkReport* front(std::chrono::microseconds timeout)
    {
        const Job* job = d_scheduler.front(timeout);
        if (job == nullptr) {
            return nullptr;
        }
        if (job->error) {
            std::rethrow_exception(job->error);
        }
        job->task->report.start = job->start;
        return &job->task->report;
    }

    std::shared_ptr<void> formatted()
    {
        const Job* job = d_scheduler.front({});
        require(job != nullptr && !job->error,
                "formatted() needs a report that front() has returned");
        Task& task = *job->task;
        if (!task.formatted && task.formatter) {
            task.formatted = (*task.formatter)(task.report.result);
        }
        return task.formatted;
    }

    void pop()
    {
        Job* job = d_scheduler.front({});
        require(job != nullptr, "pop() needs a report that front() has returned");
        d_scheduler.pop();
        job->deployment.reset();
        job->task->formatted.reset();
        d_free.push_back(static_cast<GatheringJob*>(job));
        d_free.back()->reserve(d_current);
    }

    std::size_t in_flight() const { return d_scheduler.in_flight(); }
    std::size_t max_in_flight() const { return d_current.deployment->chunks_in_flight(); }
    std::uint64_t position() const { return d_position; }
    StreamStats stats() const { return d_scheduler.stats(); }

    std::size_t useful_lead() const
    {
        const std::size_t most = d_current.deployment->most_chunks_in_flight();
        const double arriving = fastest_source_rate *
                                d_current.deployment->plan.expected_seconds *
                                static_cast<double>(most);
        return d_size + std::min((most - 1) * hop(), static_cast<std::size_t>(arriving));
    }

    std::uint64_t reported_until() const
    {
        if (in_flight() > 0) {
            return d_scheduler.oldest().start;
        }
        return d_open.empty() ? d_next_start : d_open.front()->start;
    }

    PlanSummary plan() const
    {
        const std::lock_guard lock(d_latest_mutex);
        return d_latest.deployment->plan;
    }

private:
    static std::size_t validated(const MultiGPUConfig& config, std::int64_t fft_size)
    {
        validate(config, fft_size);
        return static_cast<std::size_t>(fft_size);
    }

    std::size_t hop() const { return d_size - d_overlap; }
    std::size_t overlapping_chunks() const { return divided_up(d_size, hop()); }
    bool uses_history(const Plan& plan) const
    {
        return (overlapping_chunks() - 1) * plan.gathered_samples() > d_overlap;
    }
    std::size_t most_open_chunks(const Plan& plan) const
    {
        return uses_history(plan) ? 1 : overlapping_chunks();
    }
    std::uint64_t next_opening() const
    {
        return d_next_start + (d_uses_history ? d_overlap : 0);
    }

    void adopt_latest_plan()
    {
        const std::lock_guard lock(d_latest_mutex);
        if (d_current.deployment != d_latest.deployment) {
            d_current = d_latest;
            d_uses_history = uses_history(d_current.deployment->plan);
            // Or an idle job would keep the old plan's storage pinned.
            std::for_each(d_free.rbegin(), d_free.rend(), [this](GatheringJob* job) {
                job->reserve(d_current);
            });
        }
    }

    // If only some jobs get pinned storage, those are used first.
    void add_job()
    {
        d_jobs.push_back(std::make_unique<GatheringJob>());
        d_jobs.back()->reserve(d_current);
        d_free.insert(d_free.begin(), d_jobs.back().get());
    }

    // It is then the last of the free ones.
    GatheringJob* next_free_job()
    {
        const auto is_usable = [](const GatheringJob* job) { return !job->is_lent(); };
        auto usable = std::find_if(d_free.rbegin(), d_free.rend(), is_usable);
        while (usable == d_free.rend()) {
            add_job();
            usable = std::find_if(d_free.rbegin(), d_free.rend(), is_usable);
        }
        std::iter_swap(usable, d_free.rbegin());
        return d_free.back();
    }

    void open_due_chunks()
    {
        // With none open, the history is in use and does not yet cover the next chunk's
        // overlap. The chunk takes what there is, and the rest as it arrives.
        while (next_opening() <= d_position || d_open.empty()) {
            GatheringJob* job = next_free_job();
            job->begin(d_current, d_next_start, d_context->pattern(d_next_index));
            job->gather(
                d_next_start, d_position, [this](auto position, auto count, void* to) {
                    d_history.read(position, to, count);
                });
            d_free.pop_back();
            d_open.push_back(job);
            d_next_start += hop();
            ++d_next_index;
        }
    }

    std::shared_ptr<Context> d_context;
    SampleType d_type;
    std::size_t d_size;
    std::size_t d_overlap;

    mutable std::mutex d_latest_mutex;
    SparseFFTConfig d_targets;
    StreamPlan d_latest;
    StreamPlan d_current;

    std::shared_ptr<const Selection> d_selection;
    std::shared_ptr<const Formatter> d_formatter;
    bool d_uses_history = false;
    SampleRing d_history;
    std::uint64_t d_position = 0;
    // Of the first chunk that is not open yet.
    std::uint64_t d_next_start = 0;
    std::uint64_t d_next_index = 0;

    std::vector<std::unique_ptr<GatheringJob>> d_jobs;
    // The job freed last is used first, so a slow stream keeps to a few warm buffers.
    std::vector<GatheringJob*> d_free;
    std::vector<GatheringJob*> d_open;
    std::function<void()> d_on_report;
    // Last, so that it gives up the jobs before they go.
    Scheduler d_scheduler;
};

} // namespace

class ChunkStream::Impl : PerProcess<Stream>
{
public:
    using PerProcess::PerProcess;
    Stream& own() { return get(std::mem_fn(&Stream::for_child)); }
};

ChunkStream::ChunkStream(const MultiGPUSparseFFT& engine,
                         std::int64_t fft_size,
                         SampleType type,
                         std::function<void()> on_report)
    : d_impl(std::make_unique<Impl>(std::make_unique<Stream>(
          engine.d_context, fft_size, type, std::move(on_report))))
{
}

ChunkStream::~ChunkStream() = default;

std::size_t ChunkStream::feed(SampleView samples)
{
    const auto* bytes = static_cast<const std::byte*>(samples.data);
    const std::size_t width = sample_bytes(samples.type);
    return d_impl->own().feed(
        samples.type, samples.size, [=](auto index, auto count, void* to) {
            std::memcpy(to, bytes + index * width, count * width);
        });
}

std::size_t ChunkStream::feed(SampleReader& reader, std::size_t first, std::size_t count)
{
    require(first <= reader.size() && count <= reader.size() - first,
            "the samples to feed must be among the reader's ",
            reader.size());
    return d_impl->own().feed(
        reader.type(), count, [&](auto index, auto piece, void* to) {
            reader.read(first + index, piece, to);
        });
}

void ChunkStream::select(const Selection& selection) { d_impl->own().select(selection); }
void ChunkStream::format_with(Formatter formatter)
{
    d_impl->own().format_with(std::move(formatter));
}
void ChunkStream::restart() { d_impl->own().restart(); }
void ChunkStream::retarget(const SparseFFTConfig& targets)
{
    d_impl->own().retarget(targets);
}

const ChunkReport* ChunkStream::front(std::chrono::microseconds timeout)
{
    return d_impl->own().front(timeout);
}

std::shared_ptr<void> ChunkStream::formatted() { return d_impl->own().formatted(); }
void ChunkStream::pop() { d_impl->own().pop(); }
std::size_t ChunkStream::in_flight() const { return d_impl->own().in_flight(); }
std::size_t ChunkStream::max_in_flight() const { return d_impl->own().max_in_flight(); }
std::uint64_t ChunkStream::position() const { return d_impl->own().position(); }
std::uint64_t ChunkStream::reported_until() const
{
    return d_impl->own().reported_until();
}
std::size_t ChunkStream::useful_lead() const { return d_impl->own().useful_lead(); }
PlanSummary ChunkStream::plan() const { return d_impl->own().plan(); }
StreamStats ChunkStream::stats() const { return d_impl->own().stats(); }

} // namespace gr::sparsefft
