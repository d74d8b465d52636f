// SPDX-License-Identifier: GPL-3.0-or-later
#include "schedule/gpu_offload.h"

#include "algorithm/findings.h"

#include <algorithm>
#include <utility>

namespace gr::sparsefft {

GpuOffload::GpuOffload(const DeviceSet& devices,
                       const JobQueue& jobs,
                       TaskTally& tally,
                       const Dealer& dealer,
                       Batcher& batcher,
                       Driver& driver)
    : d_devices(devices),
      d_jobs(jobs),
      d_tally(tally),
      d_dealer(dealer),
      d_batcher(batcher),
      d_driver(driver),
      d_trials(devices.on_merit()),
      d_last_ends(devices.size())
{
}

BatchQuota GpuOffload::start_gpus()
{
    const std::size_t gpus = d_devices.on_merit();
    if (gpus == 0) {
        return {};
    }
    const std::shared_ptr<Deployment>& deployment = d_jobs.first_waiting()->deployment;
    const Step step = d_jobs.first_waiting()->task->step;
    if (d_arbiter != deployment->arbiter()) {
        d_arbiter = deployment->arbiter();
    }
    const bool invites = d_arbiter->take_invitation();
    for (std::size_t gpu = 0; gpu < gpus; ++gpu) {
        if (invites && d_devices[gpu].is_sound()) {
            d_driver.invite(deployment, gpu);
        }
        describe_to_arbiter(gpu);
    }

    Arbiter::Backlog backlog = dealt_backlog();
    for (std::size_t gpu = 0; step == Step::whole && gpu < gpus; ++gpu) {
        start_batches(gpu, backlog);
    }
    if (backlog.chunks == 0 || (step != Step::whole && step != Step::frames)) {
        return {};
    }
    Job& oldest = *d_jobs.first_waiting();
    for (std::size_t gpu = 0; !oldest.is_lent() && gpu < gpus; ++gpu) {
        start_trial(gpu, oldest);
    }
    return step == Step::whole ? BatchQuota{ d_arbiter->cores_to_start(backlog),
                                             d_arbiter->core_batch_chunks(backlog) }
                               : BatchQuota{};
}

void GpuOffload::describe_to_arbiter(std::size_t gpu)
{
    const auto& slots = d_batcher.slots(gpu);
    const auto& workspace = d_jobs.first_waiting()->deployment->workspace(gpu);
    // The end of a trial, of a batch that was moved or of another plan's is not foreseen.
    const auto is_unforeseen = [&](const BatchSlot& slot) {
        return slot.is_busy() && (slot.jobs.empty() || slot.arbiter != d_arbiter);
    };
    const bool is_open = workspace && d_devices[gpu].is_sound() &&
                         std::none_of(slots.begin(), slots.end(), is_unforeseen);
    d_arbiter->describe(gpu, is_open ? workspace->batch_chunks : 0);
    for (const BatchSlot& slot : slots) {
        if (is_open && slot.is_busy()) {
            d_arbiter->add_held(gpu, slot.jobs.size());
        }
    }
}

Arbiter::Backlog GpuOffload::dealt_backlog() const
{
    Arbiter::Backlog backlog;
    backlog.is_alone = d_jobs.first_waiting()->is_alone;
    backlog.core_batch_chunks = d_jobs.first_waiting()->deployment->batch_chunks();
    for (std::size_t member = 0; member < d_devices.size(); ++member) {
        backlog.chunks += d_tally.due(member);
        if (d_dealer.is_chosen(member)) {
            ++backlog.cores;
            backlog.busy_cores += d_batcher.has_batches(member) ? 1 : 0;
        }
    }
    return backlog;
}

void GpuOffload::start_batches(std::size_t gpu, Arbiter::Backlog& backlog)
{
    const std::size_t kept = d_arbiter->owes_cores_a_chunk(backlog) ? 1 : 0;
    const auto is_admitted = [&](std::size_t chunks) {
        return d_arbiter->admits(gpu, chunks, backlog);
    };
    for (BatchSlot& slot : d_batcher.slots(gpu)) {
        if (backlog.chunks <= kept || !d_arbiter->is_usable(gpu) ||
            d_batcher.free_streams(gpu) == 0 ||
            !d_batcher.is_worth_starting(gpu, backlog.chunks)) {
            return;
        }
        if (slot.is_busy()) {
            continue;
        }
        std::size_t count = std::min(backlog.chunks - kept, d_batcher.largest_batch(gpu));
        while (count > 0 && !is_admitted(count)) {
            count /= 2;
        }
        if (count == 0) {
            return;
        }
        const std::size_t spread =
            divided_up(backlog.chunks, d_batcher.free_streams(gpu));
        if (d_devices.config().scheduler.strategy == Strategy::interleave &&
            spread < count && is_admitted(spread)) {
            count = spread;
        }
        d_tally.collect(gpu, count);
        d_arbiter->add_held(gpu, count);
        backlog.chunks -= count;
        d_batcher.start(slot, count);
    }
}

// If one is due. The job stays with the cores, and lends its samples to the GPU.
void GpuOffload::start_trial(std::size_t gpu, Job& job)
{
    const std::size_t count =
        d_arbiter->take_trial(gpu, job.is_alone || job.task->step != Step::whole);
    if (count == 0) {
        return;
    }
    Trial& trial = d_trials[gpu];
    BatchSlot& slot = d_batcher.slots(gpu).front();
    slot.begin(*job.deployment);
    slot.is_trial = true;
    while (trial.tasks.size() < slot.workspace->batch_chunks) {
        trial.tasks.push_back(std::make_shared<Task>());
    }
    for (std::size_t index = 0; index < count; ++index) {
        Task& task = *slot.tasks.emplace_back(trial.tasks[index]);
        static_cast<Order&>(task) = static_cast<const Order&>(*job.task);
        task.step = Step::whole;
        task.split.reset();
        reserve_for(job.deployment->plan, task.report.result);
        slot.expected_seconds += job.deployment->plan.expected_seconds;
        d_tally.give(gpu);
    }
    trial.is_running = true;
    job.is_in_trial = &trial.is_running;
    d_batcher.launch(slot, 0);
}

void GpuOffload::record(BatchSlot& slot)
{
    if (!slot.arbiter) {
        return;
    }
    const double now = d_driver.now();
    const double seconds =
        now - std::max(slot.started_at, std::exchange(d_last_ends[slot.member], now));
    if (slot.is_trial) {
        record_trial(slot, seconds);
        return;
    }
    // The time of a batch that was given up says nothing, unless it was kept waiting.
    if (slot.error || slot.tasks.front()->step != Step::whole ||
        (slot.jobs.empty() && !d_dealer.is_blocked(slot.member))) {
        return;
    }
    if (d_devices[slot.member].rank == Rank::on_merit) {
        slot.arbiter->record_gpu(slot.member, slot.tasks.size(), seconds, now);
    } else {
        slot.arbiter->record_core(
            slot.tasks.size(), seconds, now, was_any_gpu_busy(slot.started_at));
    }
}

void GpuOffload::record_trial(BatchSlot& slot, double seconds)
{
    // If the loan of the samples has ended, the GPU may have run without them.
    const Task& last = *slot.tasks.back();
    const bool has_answer = !slot.error && last.with_samples([] {});
    slot.arbiter->record_trial(slot.member, slot.tasks.size(), seconds, has_answer);
    if (has_answer) {
        d_devices[slot.member].times->record_task(last.report.result.computation_time);
    }
    for (const auto& task : slot.tasks) {
        static_cast<Order&>(*task) = {};
    }
    d_trials[slot.member].is_running = false;
}

bool GpuOffload::was_any_gpu_busy(double since) const
{
    for (std::size_t gpu = 0; gpu < d_devices.on_merit(); ++gpu) {
        if (d_devices[gpu].is_sound() &&
            (d_batcher.has_batches(gpu) || d_last_ends[gpu] > since)) {
            return true;
        }
    }
    return false;
}

void GpuOffload::add_gpu_shares(std::vector<double>& shares) const
{
    if (d_arbiter) {
        d_arbiter->add_gpu_shares(shares);
    }
}

} // namespace gr::sparsefft
