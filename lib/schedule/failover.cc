// SPDX-License-Identifier: GPL-3.0-or-later
#include "schedule/failover.h"

#include "core/message.h"

#include <string>
#include <utility>

namespace gr::sparsefft {
namespace {

std::string text_of(const std::exception_ptr& error)
{
    try {
        std::rethrow_exception(error);
    } catch (const std::exception& thrown) {
        return thrown.what();
    }
}

} // namespace

Failover::Failover(const DeviceSet& devices,
                   JobQueue& jobs,
                   Dealer& dealer,
                   Batcher& batcher)
    : d_devices(devices),
      d_jobs(jobs),
      d_dealer(dealer),
      d_batcher(batcher),
      d_records(devices.size())
{
}

// The last fallback is waited for, however late it is.
bool Failover::can_do_without(std::size_t member) const
{
    return !d_devices[member].traits().is_fallback || d_devices.has_substitute(member);
}

void Failover::follow_conditions()
{
    for (std::size_t member = 0; member < d_devices.size(); ++member) {
        const Condition condition = d_devices[member].device->health()->condition();
        if (condition == std::exchange(d_records[member].known_condition, condition)) {
            continue;
        }
        if (condition != Condition::sound && can_do_without(member)) {
            withdraw_from(member);
        }
        d_dealer.reset();
    }
}

void Failover::pass_time(double seconds)
{
    for (std::size_t member = 0; member < d_devices.size(); ++member) {
        for (BatchSlot& slot : d_batcher.slots(member)) {
            if (slot.is_busy() &&
                slot.deadline.is_passed_after(seconds, slot.has_started)) {
                handle_lateness(slot);
            }
        }
    }
}

void Failover::handle_lateness(BatchSlot& slot)
{
    if (!slot.deadline.was_seen_running()) {
        // The device is busy with another batch, whose own deadline will judge it.
        if (d_devices.has_substitute(slot.member) && !slot.jobs.empty()) {
            d_dealer.block(slot.member);
            withdraw(slot);
        }
    } else if (can_do_without(slot.member)) {
        d_records[slot.member].faults += d_devices[slot.member].is_sound() ? 1 : 0;
        d_devices.set_aside(slot.member,
                            Condition::hung,
                            message("a task is more than device_timeout_ms (",
                                    d_devices.config().device_timeout_ms,
                                    ") late"));
        slot.deadline = {};
        withdraw(slot);
    }
}

void Failover::check_answer(BatchSlot& slot)
{
    if (d_devices[slot.member].may_return()) {
        slot.device.health()->restore();
    }
    if (slot.error) {
        handle_error(slot);
    }
}

void Failover::handle_error(BatchSlot& slot)
{
    d_records[slot.member].faults += slot.jobs.empty() && !slot.is_trial ? 0 : 1;
    const bool is_last = !can_do_without(slot.member) && !d_devices.may_any_return();
    if (slot.is_last_resort || is_last) {
        withdraw(slot, slot.error);
        return;
    }
    d_devices.set_aside(slot.member, Condition::failed, text_of(slot.error));
    withdraw(slot);
}

void Failover::withdraw_all()
{
    for (std::size_t member = 0; member < d_devices.size(); ++member) {
        withdraw_from(member);
    }
}

void Failover::withdraw_from(std::size_t member)
{
    for (BatchSlot& slot : d_batcher.slots(member)) {
        withdraw(slot);
    }
}

// Takes a batch's jobs back. Its slot stays busy until the device gives it up.
void Failover::withdraw(BatchSlot& slot, const std::exception_ptr& final_error)
{
    if (slot.jobs.empty()) {
        return;
    }
    slot.is_withdrawn = true;
    for (Job* job : slot.jobs) {
        job->move_on();
        if (final_error) {
            d_jobs.end(*job, final_error);
        } else if (job->task->step != Step::whole) {
            d_jobs.end(*job,
                       std::make_exception_ptr(
                           std::runtime_error(slot.device.name() + " gave no answer")));
        } else {
            d_jobs.put_back(*job);
        }
    }
    slot.jobs.clear();
    d_dealer.reset();
}

} // namespace gr::sparsefft
