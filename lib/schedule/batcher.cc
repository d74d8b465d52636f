// SPDX-License-Identifier: GPL-3.0-or-later
#include "schedule/batcher.h"

#include <algorithm>
#include <cmath>

namespace gr::sparsefft {
namespace {

double expected_seconds(const Job& job)
{
    const Plan& plan = job.deployment->plan;
    const Task& task = *job.task;
    return task.step == Step::frames
               ? plan.expected_seconds * static_cast<double>(task.end - task.first) /
                     static_cast<double>(plan.runs())
               : plan.expected_seconds;
}

} // namespace

Batcher::Batcher(const DeviceSet& devices,
                 JobQueue& jobs,
                 TaskTally& tally,
                 Dealer& dealer,
                 Driver& driver)
    : d_devices(devices),
      d_jobs(jobs),
      d_tally(tally),
      d_dealer(dealer),
      d_driver(driver),
      d_streams(devices.size())
{
    const MultiGPUConfig& config = devices.config();
    for (std::size_t member = 0; member < devices.size(); ++member) {
        Device& device = *devices[member].device;
        const std::int64_t streams =
            device.traits().has_streams ? config.scheduler.max_streams : 1;
        for (std::int64_t stream = 0; stream < streams; ++stream) {
            BatchSlot& slot = slots(member).emplace_back(driver, device, member);
            slot.stream = static_cast<std::size_t>(stream);
            slot.tasks.reserve(static_cast<std::size_t>(config.fft.batch_size));
            slot.jobs.reserve(slot.tasks.capacity());
        }
    }
}

void Batcher::start_dealt(BatchQuota quota)
{
    const bool balances = d_devices.config().enable_load_balancing;
    if (balances) {
        d_dealer.avoid_taken_devices();
    }
    for (std::size_t member = 0; member < d_devices.size(); ++member) {
        start_due(member, quota);
    }
    for (std::size_t member = 0; balances && member < d_devices.size(); ++member) {
        if (d_jobs.has_dealt() && d_dealer.is_chosen(member)) {
            take_over(member, quota);
        }
    }
}

void Batcher::start_due(std::size_t member, BatchQuota& quota)
{
    if (d_tally.due(member) == 0 || !is_worth_starting(member, d_tally.due(member))) {
        return;
    }
    const bool spreads = d_devices.config().scheduler.strategy == Strategy::interleave &&
                         step() == Step::whole;
    std::size_t count = std::min(d_tally.due(member), room_of(member, quota));
    for (BatchSlot& slot : slots(member)) {
        if (count > 0 && !slot.is_busy()) {
            const std::size_t tasks =
                std::min(divided_up(count, spreads ? free_streams(member) : 1),
                         largest_batch(member));
            count -= tasks;
            quota.batches -= std::min<std::size_t>(quota.batches, 1);
            start(slot, tasks);
        }
    }
}

void Batcher::take_over(std::size_t member, BatchQuota& quota)
{
    const std::size_t room = room_of(member, quota);
    const std::size_t wanted =
        has_batches(member) ? std::max(room, deployment().trigger_tasks()) : room;
    if (room > 0 && d_tally.due(member) < wanted) {
        d_dealer.top_up(member, wanted);
        start_due(member, quota);
    }
}

std::size_t Batcher::free_streams(std::size_t member) const
{
    const auto first = slots(member).begin();
    const auto streams =
        static_cast<std::ptrdiff_t>(deployment().workspace(member)->streams);
    return static_cast<std::size_t>(std::count_if(
        first, first + streams, [](const BatchSlot& slot) { return !slot.is_busy(); }));
}

std::size_t Batcher::largest_batch(std::size_t member) const
{
    const Workspace& workspace = *deployment().workspace(member);
    if (step() == Step::whole) {
        return workspace.batch_chunks;
    }
    return workspace.joins_pieces ? d_jobs.waiting() : 1;
}

bool Batcher::is_worth_starting(std::size_t member, std::size_t tasks) const
{
    return !has_batches(member) || tasks >= deployment().trigger_tasks();
}

// How many more tasks a member can start. Reports go out in order, so a slow device that
// filled all its streams would hold up the rest. It takes about as much time's worth as
// the fastest would.
std::size_t Batcher::room_of(std::size_t member, const BatchQuota& quota) const
{
    // Devices that differ by less than this count as equal.
    constexpr double slack = 1.25;
    const std::size_t batch = largest_batch(member);
    const std::size_t room =
        std::min(free_streams(member), quota.batches) * std::min(batch, quota.tasks_each);
    const std::size_t streams = deployment().workspace(member)->streams;
    if (streams == 1 || d_dealer.pace(member) <= slack * d_dealer.fastest_pace()) {
        return room;
    }
    const auto most = static_cast<std::size_t>(
        std::ceil(static_cast<double>(streams * batch) * slack * d_dealer.fastest_pace() /
                  d_dealer.pace(member)));
    return std::min(room, most - std::min(most, d_tally.running(member)));
}

void Batcher::start(BatchSlot& slot, std::size_t count)
{
    slot.begin(deployment());
    int moves = 0;
    while (slot.jobs.size() < count) {
        Job& job = d_jobs.start_next();
        slot.jobs.push_back(&job);
        slot.tasks.push_back(job.task);
        slot.expected_seconds += expected_seconds(job);
        moves = std::max(moves, job.moves);
    }
    launch(slot, moves);
}

void Batcher::launch(BatchSlot& slot, int moves)
{
    const DeviceSet::Member& member = d_devices[slot.member];
    const MultiGPUConfig& config = d_devices.config();
    const std::size_t count = slot.tasks.size();
    d_tally.start(slot.member, count);
    if (slot.arbiter) {
        slot.started_at = d_driver.now();
    }

    slot.is_last_resort = member.traits().is_fallback && !member.is_sound();
    if (!slot.is_last_resort) {
        // The streams share their device.
        const double expected = slot.expected_seconds *
                                std::max(1.0, member.times->pace()) *
                                static_cast<double>(slot.workspace->streams);
        slot.deadline = Deadline(config.device_timeout_ms, expected, moves);
    }

    DeviceStreams& streams = d_streams[slot.member];
    slot.keeps_turn =
        config.scheduler.strategy == Strategy::sequential && streams.is_in_turn &&
        streams.turn_tasks < static_cast<std::size_t>(config.scheduler.max_tasks);
    streams.turn_tasks = (slot.keeps_turn ? streams.turn_tasks : 0) + count;
    streams.is_in_turn = true;
    d_driver.start(slot);
}

void Batcher::release(BatchSlot& slot)
{
    d_tally.end(slot.member, slot.tasks.size());
    slot.end();
}

void Batcher::end_turn_if_idle(std::size_t member)
{
    d_streams[member].is_in_turn = has_batches(member);
}

} // namespace gr::sparsefft
