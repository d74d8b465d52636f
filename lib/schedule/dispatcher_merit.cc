// SPDX-License-Identifier: GPL-3.0-or-later
// The dispatcher's part for GPUs of Rank::on_merit: it carries out what an Arbiter says.
// The jobs are dealt to the cores as if there were no GPU, and a GPU takes from theirs.
#include "schedule/dispatcher.h"

#include "algorithm/findings.h"

#include <algorithm>

namespace gr::sparsefft {

void Dispatcher::serve_on_merit()
{
    const std::shared_ptr<Deployment>& deployment = d_first_waiting->deployment;
    if (d_arbiter != deployment->arbiter()) {
        d_arbiter = deployment->arbiter();
    }
    const bool invites = d_arbiter->take_invitation();
    for (std::size_t member = 0; member < d_devices->on_merit(); ++member) {
        if (invites && (*d_devices)[member].is_sound()) {
            d_driver.invite(deployment, member);
        }
        describe_to_arbiter(member);
    }

    const Step step = d_first_waiting->task->step;
    Arbiter::Backlog backlog = dealt_backlog();
    for (std::size_t member = 0; step == Step::whole && member < d_devices->on_merit();
         ++member) {
        serve_gpu(member, backlog);
    }
    if (backlog.chunks > 0 && (step == Step::whole || step == Step::frames)) {
        start_trial();
    }
    if (backlog.chunks > 0 && step == Step::whole) {
        d_cores_to_start = d_arbiter->cores_to_start(backlog);
        d_core_room = d_arbiter->core_batch_chunks(backlog);
    }
}

void Dispatcher::describe_to_arbiter(std::size_t member)
{
    const Seat& seat = d_seats[member];
    const Deployment& deployment = *d_first_waiting->deployment;
    // The end of a trial, of a batch that was moved or of another plan's is not foreseen.
    const auto is_unforeseen = [&](const Lane& lane) {
        return lane.is_out() && (lane.jobs.empty() || lane.arbiter != d_arbiter);
    };
    const bool is_open =
        deployment.workspace(member) && (*d_devices)[member].is_sound() &&
        std::none_of(seat.lanes.begin(), seat.lanes.end(), is_unforeseen);
    d_arbiter->describe(member, is_open ? deployment.workspace(member)->batch_chunks : 0);
    for (const Lane& lane : seat.lanes) {
        if (is_open && lane.is_out()) {
            d_arbiter->add_held(member, lane.jobs.size());
        }
    }
}

Arbiter::Backlog Dispatcher::dealt_backlog() const
{
    Arbiter::Backlog backlog;
    backlog.is_alone = d_first_waiting->is_alone;
    backlog.core_batch_chunks = d_first_waiting->deployment->batch_chunks();
    for (std::size_t member = 0; member < d_seats.size(); ++member) {
        backlog.chunks += d_dealer.due(member);
        backlog.cores += d_chosen[member] ? 1 : 0;
        backlog.busy_cores += d_chosen[member] ? d_seats[member].lanes_out : 0;
    }
    return backlog;
}

void Dispatcher::serve_gpu(std::size_t member, Arbiter::Backlog& backlog)
{
    const std::size_t kept = d_arbiter->owes_cores_a_chunk(backlog) ? 1 : 0;
    Seat& seat = d_seats[member];
    for (Lane& lane : seat.lanes) {
        if (backlog.chunks <= kept || !d_arbiter->is_usable(member) ||
            free_streams(member) == 0 ||
            (seat.lanes_out > 0 &&
             backlog.chunks < d_first_waiting->deployment->trigger_tasks())) {
            return;
        }
        if (lane.is_out()) {
            continue;
        }
        const auto is_admitted = [&](std::size_t chunks) {
            return d_arbiter->admits(member, chunks, backlog);
        };
        std::size_t count = std::min(backlog.chunks - kept, largest_batch(member));
        while (count > 0 && !is_admitted(count)) {
            count /= 2;
        }
        if (count == 0) {
            return;
        }
        const std::size_t spread = divided_up(backlog.chunks, free_streams(member));
        if (d_devices->config().scheduler.strategy == Strategy::interleave &&
            spread < count && is_admitted(spread)) {
            count = spread;
        }
        d_dealer.collect(member, count);
        d_arbiter->add_held(member, count);
        backlog.chunks -= count;
        start(lane, count);
    }
}

// The oldest waiting job stays with the cores, and lends its samples to one GPU.
void Dispatcher::start_trial()
{
    Job& job = *d_first_waiting;
    for (std::size_t member = 0; !job.is_lent() && member < d_devices->on_merit();
         ++member) {
        const std::size_t count =
            d_arbiter->take_trial(member, job.is_alone || job.task->step != Step::whole);
        if (count == 0) {
            continue;
        }
        Seat& seat = d_seats[member];
        Lane& lane = seat.lanes.front();
        lane.begin(job.deployment->workspace(member));
        lane.is_trial = true;
        while (seat.trial_tasks.size() < lane.workspace->batch_chunks) {
            seat.trial_tasks.push_back(std::make_shared<Task>());
        }
        for (std::size_t index = 0; index < count; ++index) {
            Task& task = *lane.tasks.emplace_back(seat.trial_tasks[index]);
            static_cast<Order&>(task) = static_cast<const Order&>(*job.task);
            task.step = Step::whole;
            task.split.reset();
            reserve_for(job.deployment->plan, task.report.result);
            lane.expected_seconds += job.deployment->plan.expected_seconds;
            d_dealer.give(member);
        }
        seat.is_in_trial = true;
        job.is_in_trial = &seat.is_in_trial;
        launch(lane, 0);
    }
}

void Dispatcher::tell_arbiter(Lane& lane)
{
    Seat& seat = d_seats[lane.member];
    const double now = d_driver.now();
    const double seconds =
        now - std::max(lane.started_at, std::exchange(seat.last_end, now));
    if (lane.is_trial) {
        // If the loan of the samples has ended, the GPU may have run without them.
        const Task& last = *lane.tasks.back();
        const bool has_answer = !lane.error && last.with_samples([] {});
        lane.arbiter->record_trial(lane.member, lane.tasks.size(), seconds, has_answer);
        if (has_answer) {
            (*d_devices)[lane.member].times->record_task(
                last.report.result.computation_time);
        }
        for (const auto& task : lane.tasks) {
            static_cast<Order&>(*task) = {};
        }
        seat.is_in_trial = false;
        return;
    }
    // The time of a batch that was given up says nothing, unless it was kept waiting.
    if (lane.error || lane.tasks.front()->step != Step::whole ||
        (lane.jobs.empty() && !seat.is_blocked)) {
        return;
    }
    if (lane.member < d_devices->on_merit()) {
        lane.arbiter->record_gpu(lane.member, lane.tasks.size(), seconds, now);
        return;
    }
    bool was_gpu_busy = false;
    for (std::size_t member = 0; member < d_devices->on_merit(); ++member) {
        const Seat& gpu = d_seats[member];
        was_gpu_busy |= (*d_devices)[member].is_sound() &&
                        (gpu.lanes_out > 0 || gpu.last_end > lane.started_at);
    }
    lane.arbiter->record_core(lane.tasks.size(), seconds, now, was_gpu_busy);
}

} // namespace gr::sparsefft
