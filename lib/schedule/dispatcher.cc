// SPDX-License-Identifier: GPL-3.0-or-later
#include "schedule/dispatcher.h"

#include <utility>

namespace gr::sparsefft {

Dispatcher::Dispatcher(std::shared_ptr<const DeviceSet> devices, Driver& driver)
    : d_devices(std::move(devices)),
      d_tally(d_devices->size()),
      d_dealer(*d_devices, d_jobs, d_tally, driver),
      d_batcher(*d_devices, d_jobs, d_tally, d_dealer, driver),
      d_offload(*d_devices, d_jobs, d_tally, d_dealer, d_batcher, driver),
      d_failover(*d_devices, d_jobs, d_dealer, d_batcher),
      d_work_done(d_devices->size())
{
}

void Dispatcher::clear()
{
    d_failover.withdraw_all();
    d_jobs.clear();
    d_dealer.reset();
}

void Dispatcher::dispatch()
{
    d_failover.follow_conditions();
    // A further round begins on the jobs of the next plan.
    while (d_dealer.deal()) {
        d_batcher.start_dealt(d_offload.start_gpus());
        if (d_jobs.has_dealt()) {
            return;
        }
    }
}

void Dispatcher::finish(BatchSlot& slot)
{
    d_work_done[slot.member].busy_seconds += slot.seconds;
    d_offload.record(slot);
    d_failover.check_answer(slot);
    if (!slot.jobs.empty()) {
        complete(slot);
    }
    d_batcher.release(slot);
    d_dealer.unblock(slot.member);
    dispatch();
    d_batcher.end_turn_if_idle(slot.member);
}

void Dispatcher::complete(BatchSlot& slot)
{
    DeviceTimes& times = *(*d_devices)[slot.member].times;
    const Step step = slot.tasks.front()->step;
    if (step == Step::whole || step == Step::frames) {
        times.record_pace(slot.seconds / slot.expected_seconds);
    }
    for (Job* job : slot.jobs) {
        times.record_task(job->task->report.result.computation_time);
        d_jobs.end(*job);
    }
    d_work_done[slot.member].chunks += step == Step::whole ? slot.jobs.size() : 0;
}

void Dispatcher::prepared()
{
    d_dealer.prepared();
    dispatch();
}

void Dispatcher::pass_time(double seconds)
{
    d_failover.pass_time(seconds);
    dispatch();
}

bool Dispatcher::has_batches() const
{
    for (std::size_t member = 0; member < d_devices->size(); ++member) {
        if (d_batcher.has_batches(member)) {
            return true;
        }
    }
    return false;
}

bool Dispatcher::expects_batches() const
{
    for (std::size_t member = 0; member < d_devices->size(); ++member) {
        if (d_batcher.has_batches(member) &&
            (*d_devices)[member].device->health()->condition() != Condition::hung) {
            return true;
        }
    }
    return false;
}

std::vector<DeviceLoad> Dispatcher::loads() const
{
    std::vector<double> shares = d_dealer.current_shares();
    d_offload.add_gpu_shares(shares);

    std::vector<DeviceLoad> loads;
    for (std::size_t member = 0; member < d_devices->size(); ++member) {
        const DeviceSet::Member& its = (*d_devices)[member];
        DeviceLoad load = d_work_done[member];
        load.device_id = its.device->identity().device_id;
        load.share = shares[member];
        load.faults = d_failover.faults(member);
        load.is_available = its.is_sound();
        if (its.rank != Rank::spare || load.share > 0 || load.chunks > 0) {
            loads.push_back(load);
        }
    }
    return loads;
}

} // namespace gr::sparsefft
