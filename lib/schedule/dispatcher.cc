// SPDX-License-Identifier: GPL-3.0-or-later
#include "schedule/dispatcher.h"

#include "core/message.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

namespace gr::sparsefft {
namespace {

// A batch is late once it is `device_timeout_ms` past this many times its expected time.
constexpr double expected_time_factor = 10;

bool are_alike(const Job& one, const Job& other)
{
    return one.deployment == other.deployment && one.task->step == other.task->step;
}

double expected_seconds(const Job& job)
{
    const Plan& plan = job.deployment->plan;
    const Task& task = *job.task;
    return task.step == Step::frames
               ? plan.expected_seconds * static_cast<double>(task.end - task.first) /
                     static_cast<double>(plan.runs())
               : plan.expected_seconds;
}

std::string text_of(const std::exception_ptr& error)
{
    try {
        std::rethrow_exception(error);
    } catch (const std::exception& thrown) {
        return thrown.what();
    }
}

} // namespace

Dispatcher::Dispatcher(std::shared_ptr<const DeviceSet> device_set, Driver& driver)
    : d_devices(std::move(device_set)),
      d_driver(driver),
      d_seats(d_devices->size()),
      d_dealer(d_devices->size()),
      d_chosen(d_devices->size()),
      d_shares(d_devices->size()),
      d_paces(d_devices->size())
{
    const MultiGPUConfig& config = d_devices->config();
    for (std::size_t member = 0; member < d_seats.size(); ++member) {
        Device& device = *(*d_devices)[member].device;
        const std::int64_t streams =
            device.traits().has_streams ? config.scheduler.max_streams : 1;
        for (std::int64_t stream = 0; stream < streams; ++stream) {
            Lane& lane = d_seats[member].lanes.emplace_back(driver, device, member);
            lane.stream = static_cast<std::size_t>(stream);
            lane.tasks.reserve(static_cast<std::size_t>(config.fft.batch_size));
            lane.jobs.reserve(lane.tasks.capacity());
        }
        d_chosen[member] = (*d_devices)[member].rank == Rank::sharing ? 1 : 0;
    }
}

void Dispatcher::add(Job& job)
{
    job.state = Job::State::waiting;
    job.error = nullptr;
    job.moves = 0;
    job.is_in_trial = nullptr;
    d_jobs.push(job);
    ++d_unfinished;
    ++d_waiting;
    d_first_waiting = d_first_waiting != nullptr ? d_first_waiting : &job;
    d_first_undealt = d_first_undealt != nullptr ? d_first_undealt : &job;
}

bool Dispatcher::is_oldest_done() const
{
    return d_jobs.size() > 0 && d_jobs.oldest()->state == Job::State::done;
}

void Dispatcher::clear()
{
    for (Seat& seat : d_seats) {
        for (Lane& lane : seat.lanes) {
            withdraw(lane);
        }
    }
    d_jobs = {};
    d_unfinished = d_waiting = 0;
    deal_again();
}

void Dispatcher::dispatch()
{
    follow_conditions();
    // A further round begins on the jobs of the next plan.
    while (choose_members()) {
        deal();
        read_paces();
        d_cores_to_start = d_core_room = std::numeric_limits<std::size_t>::max();
        if (d_devices->on_merit() > 0) {
            serve_on_merit();
        }
        const bool balances = d_devices->config().enable_load_balancing;
        if (balances) {
            avoid_taken_devices();
        }
        for (std::size_t member = 0; member < d_seats.size(); ++member) {
            serve(member);
        }
        if (balances) {
            balance();
        }
        if (d_first_waiting != d_first_undealt) {
            return;
        }
    }
}

void Dispatcher::prepared()
{
    d_is_preparing = false;
    dispatch();
}

// Another engine may have set a device aside, too.
void Dispatcher::follow_conditions()
{
    for (std::size_t member = 0; member < d_seats.size(); ++member) {
        Seat& seat = d_seats[member];
        const Device& device = *(*d_devices)[member].device;
        const Condition condition = device.health()->condition();
        if (condition == std::exchange(seat.known_condition, condition)) {
            continue;
        }
        if (condition != Condition::sound &&
            (!device.traits().is_fallback || d_devices->has_substitute(member))) {
            for (Lane& lane : seat.lanes) {
                withdraw(lane);
            }
        }
        deal_again();
    }
}

void Dispatcher::deal_again()
{
    d_dealer.gather();
    d_first_undealt = d_first_waiting = JobList::waiting_from(d_jobs.oldest());
}

// Returns whether there is a job that they can take. They stay the same while any is
// dealt.
bool Dispatcher::choose_members()
{
    while (!d_is_preparing && d_first_waiting != nullptr &&
           d_first_waiting == d_first_undealt) {
        Job& job = *d_first_waiting;
        switch (job.deployment->choose(job.task->step, d_chosen)) {
        case Deployment::Outcome::ready:
            pass_over_blocked();
            return true;
        case Deployment::Outcome::unprepared:
            d_is_preparing = true;
            d_driver.prepare(job.deployment, job.task->step);
            break;
        case Deployment::Outcome::nobody:
            --d_waiting;
            end(job, job.deployment->failure());
            d_first_undealt = d_first_waiting = JobList::waiting_from(job.next);
            break;
        }
    }
    return d_first_waiting != d_first_undealt;
}

void Dispatcher::deal()
{
    if (d_first_undealt != nullptr) {
        d_devices->share_out(d_chosen, d_shares);
    }
    for (; d_first_undealt != nullptr && are_alike(*d_first_undealt, *d_first_waiting);
         d_first_undealt = JobList::waiting_from(d_first_undealt->next)) {
        if (d_first_undealt->is_alone) {
            d_dealer.give(best_member());
        } else {
            d_dealer.deal(d_shares);
        }
    }
}

void Dispatcher::read_paces()
{
    d_fastest_pace = std::numeric_limits<double>::infinity();
    for (std::size_t member = 0; member < d_seats.size(); ++member) {
        d_paces[member] = d_chosen[member] ? (*d_devices)[member].times->pace() : 0;
        d_fastest_pace = d_paces[member] > 0 ? std::min(d_fastest_pace, d_paces[member])
                                             : d_fastest_pace;
    }
}

void Dispatcher::pass_over_blocked()
{
    bool has_other = false;
    for (std::size_t member = 0; member < d_seats.size(); ++member) {
        has_other |= d_chosen[member] && !d_seats[member].is_blocked;
    }
    for (std::size_t member = 0; has_other && member < d_seats.size(); ++member) {
        d_chosen[member] = d_chosen[member] && !d_seats[member].is_blocked ? 1 : 0;
    }
}

// The first of equals, so that a loop of transforms keeps one core's buffers in the
// cache.
std::size_t Dispatcher::best_member() const
{
    const auto merit = [&](std::size_t member) {
        const bool is_idle = d_chosen[member] && (*d_devices)[member].device->is_idle();
        return std::tuple(is_idle && d_devices->config().enable_load_balancing,
                          d_shares[member],
                          is_idle);
    };
    std::size_t best = 0;
    for (std::size_t member = 1; member < d_seats.size(); ++member) {
        best = merit(member) > merit(best) ? member : best;
    }
    return best;
}

// Work does not queue behind another engine's while a device of about that speed is idle.
void Dispatcher::avoid_taken_devices()
{
    constexpr double slowest_ratio = 4;
    const auto is_idle = [&](std::size_t member) {
        return (*d_devices)[member].device->is_idle();
    };
    for (std::size_t taken = 0; taken < d_seats.size(); ++taken) {
        const bool would_wait =
            d_dealer.due(taken) > 0 && d_seats[taken].lanes_out == 0 && !is_idle(taken);
        for (std::size_t other = 0; would_wait && other < d_seats.size(); ++other) {
            if (d_chosen[other] && d_dealer.due(other) == 0 && is_idle(other) &&
                (d_paces[taken] == 0 ||
                 d_paces[other] <= slowest_ratio * d_paces[taken])) {
                d_dealer.hand_over(taken, other);
            }
        }
    }
}

// Starts what is due to a member, on its free streams. An idle one waits for nothing.
void Dispatcher::serve(std::size_t member)
{
    if (d_dealer.due(member) == 0) {
        return;
    }
    Seat& seat = d_seats[member];
    if (seat.lanes_out > 0 &&
        d_dealer.due(member) < d_first_waiting->deployment->trigger_tasks()) {
        return;
    }
    const bool spreads = d_devices->config().scheduler.strategy == Strategy::interleave &&
                         d_first_waiting->task->step == Step::whole;
    std::size_t count = std::min(d_dealer.due(member), room_of(member));
    for (Lane& lane : seat.lanes) {
        if (count > 0 && !lane.is_out()) {
            const std::size_t tasks =
                std::min(divided_up(count, spreads ? free_streams(member) : 1),
                         largest_batch(member));
            count -= tasks;
            start(lane, tasks);
        }
    }
}

void Dispatcher::balance()
{
    for (std::size_t member = 0; member < d_seats.size(); ++member) {
        if (d_first_waiting == d_first_undealt || !d_chosen[member]) {
            continue;
        }
        const std::size_t room = room_of(member);
        const std::size_t wanted =
            d_seats[member].lanes_out == 0
                ? room
                : std::max(room, d_first_waiting->deployment->trigger_tasks());
        if (room > 0 && d_dealer.due(member) < wanted) {
            d_dealer.take_over(member, wanted - d_dealer.due(member), d_paces);
            serve(member);
        }
    }
}

std::size_t Dispatcher::free_streams(std::size_t member) const
{
    const auto& lanes = d_seats[member].lanes;
    const auto streams = static_cast<std::ptrdiff_t>(
        d_first_waiting->deployment->workspace(member)->streams);
    return static_cast<std::size_t>(
        std::count_if(lanes.begin(), lanes.begin() + streams, [](const Lane& lane) {
            return !lane.is_out();
        }));
}

std::size_t Dispatcher::largest_batch(std::size_t member) const
{
    const Workspace& workspace = *d_first_waiting->deployment->workspace(member);
    if (d_first_waiting->task->step == Step::whole) {
        return workspace.batch_chunks;
    }
    return workspace.joins_pieces ? d_waiting : 1;
}

// How many more tasks a member can start. Reports go out in order, so a slow device that
// filled all its streams would hold up the rest. It takes about as much time's worth as
// the fastest would.
std::size_t Dispatcher::room_of(std::size_t member) const
{
    // Devices that differ by less than this count as equal.
    constexpr double slack = 1.25;
    const std::size_t batch = largest_batch(member);
    const std::size_t room = free_streams(member) * batch;
    if (d_devices->on_merit() > 0) {
        return d_cores_to_start > 0 ? std::min(room, d_core_room) : 0;
    }
    const Workspace& workspace = *d_first_waiting->deployment->workspace(member);
    if (workspace.streams == 1 || d_paces[member] <= slack * d_fastest_pace) {
        return room;
    }
    const auto most = static_cast<std::size_t>(
        std::ceil(static_cast<double>(workspace.streams * batch) * slack *
                  d_fastest_pace / d_paces[member]));
    return std::min(room, most - std::min(most, d_dealer.running(member)));
}

void Dispatcher::start(Lane& lane, std::size_t count)
{
    lane.begin(d_first_waiting->deployment->workspace(lane.member));
    int moves = 0;
    for (; lane.jobs.size() < count;
         d_first_waiting = JobList::waiting_from(d_first_waiting->next)) {
        Job& job = *d_first_waiting;
        job.state = Job::State::running;
        lane.jobs.push_back(&job);
        lane.tasks.push_back(job.task);
        lane.expected_seconds += expected_seconds(job);
        moves = std::max(moves, job.moves);
    }
    d_waiting -= count;
    d_cores_to_start -= lane.member >= d_devices->on_merit() ? 1 : 0;
    launch(lane, moves);
}

void Dispatcher::launch(Lane& lane, int moves)
{
    const DeviceSet::Member& member = (*d_devices)[lane.member];
    const MultiGPUConfig& config = d_devices->config();
    Seat& seat = d_seats[lane.member];
    const std::size_t count = lane.tasks.size();
    d_dealer.start(lane.member, count);
    if (d_arbiter) {
        lane.arbiter = d_arbiter;
        lane.started_at = d_driver.now();
    }

    // Its streams share a GPU. A chunk that is slow by nature gets twice as long after
    // each move, or it would bring down every device in turn.
    const double expected = lane.expected_seconds * std::max(1.0, member.times->pace()) *
                            static_cast<double>(lane.workspace->streams);
    lane.allowed_seconds =
        std::ldexp(1e-3 * static_cast<double>(config.device_timeout_ms) +
                       expected_time_factor * expected,
                   moves);
    lane.is_last_resort = member.traits().is_fallback && !member.is_sound();
    lane.has_deadline = !lane.is_last_resort;

    lane.keeps_turn =
        config.scheduler.strategy == Strategy::sequential && seat.is_in_turn &&
        seat.turn_tasks < static_cast<std::size_t>(config.scheduler.max_tasks);
    seat.turn_tasks = (lane.keeps_turn ? seat.turn_tasks : 0) + count;
    seat.is_in_turn = true;
    ++seat.lanes_out;
    d_driver.start(lane);
}

void Dispatcher::finish(Lane& lane)
{
    Seat& seat = d_seats[lane.member];
    seat.load.busy_seconds += lane.seconds;
    if ((*d_devices)[lane.member].may_return()) {
        lane.device.health()->restore();
    }
    if (lane.arbiter) {
        tell_arbiter(lane);
    }
    if (lane.error) {
        handle_error(lane);
    } else {
        complete(lane);
    }
    d_dealer.end(lane.member, lane.tasks.size());
    lane.end();
    --seat.lanes_out;
    if (std::exchange(seat.is_blocked, false)) {
        deal_again();
    }
    dispatch();
    seat.is_in_turn = seat.lanes_out > 0;
}

void Dispatcher::complete(Lane& lane)
{
    if (lane.jobs.empty()) {
        return;
    }
    DeviceTimes& times = *(*d_devices)[lane.member].times;
    const Step step = lane.tasks.front()->step;
    if (step == Step::whole || step == Step::frames) {
        times.record_pace(lane.seconds / lane.expected_seconds);
    }
    for (Job* job : lane.jobs) {
        times.record_task(job->task->report.result.computation_time);
        end(*job);
    }
    d_seats[lane.member].load.chunks += step == Step::whole ? lane.jobs.size() : 0;
}

void Dispatcher::handle_error(Lane& lane)
{
    d_seats[lane.member].load.faults += lane.jobs.empty() && !lane.is_trial ? 0 : 1;
    const bool is_last_core = lane.device.traits().is_fallback &&
                              !d_devices->has_substitute(lane.member) &&
                              !d_devices->may_any_return();
    if (lane.is_last_resort || is_last_core) {
        withdraw(lane, lane.error);
        return;
    }
    d_devices->set_aside(lane.member, Condition::failed, text_of(lane.error));
    withdraw(lane);
}

void Dispatcher::pass_time(double seconds)
{
    for (Seat& seat : d_seats) {
        for (Lane& lane : seat.lanes) {
            if (lane.has_deadline && lane.is_late_after(seconds)) {
                handle_lateness(lane);
            }
        }
    }
    dispatch();
}

void Dispatcher::handle_lateness(Lane& lane)
{
    Seat& seat = d_seats[lane.member];
    const bool has_substitute = d_devices->has_substitute(lane.member);
    if (!lane.was_seen_running()) {
        // The device is busy with another batch, whose own deadline will judge it.
        if (has_substitute && !lane.jobs.empty()) {
            seat.is_blocked = true;
            withdraw(lane);
        }
    } else if (has_substitute || !lane.device.traits().is_fallback) {
        seat.load.faults += lane.device.health()->is_sound() ? 1 : 0;
        d_devices->set_aside(lane.member,
                             Condition::hung,
                             message("a task is more than device_timeout_ms (",
                                     d_devices->config().device_timeout_ms,
                                     ") late"));
        lane.has_deadline = false;
        withdraw(lane);
    }
}

// Takes a lane's jobs back. The lane stays out until its device gives it up.
void Dispatcher::withdraw(Lane& lane, const std::exception_ptr& final_error)
{
    if (lane.jobs.empty()) {
        return;
    }
    lane.is_withdrawn = true;
    for (Job* job : lane.jobs) {
        job->move_on();
        if (final_error) {
            end(*job, final_error);
        } else if (job->task->step != Step::whole) {
            end(*job,
                std::make_exception_ptr(
                    std::runtime_error(lane.device.name() + " gave no answer")));
        } else {
            job->state = Job::State::waiting;
            ++d_waiting;
        }
    }
    lane.jobs.clear();
    deal_again();
}

void Dispatcher::end(Job& job, const std::exception_ptr& error)
{
    job.state = Job::State::done;
    job.error = error;
    --d_unfinished;
}

template <class Predicate>
bool Dispatcher::has_lane(Predicate predicate) const
{
    return std::any_of(d_seats.begin(), d_seats.end(), [&](const Seat& seat) {
        return std::any_of(seat.lanes.begin(), seat.lanes.end(), predicate);
    });
}

bool Dispatcher::has_lanes_out() const
{
    return has_lane([](const Lane& lane) { return lane.is_out(); });
}

bool Dispatcher::expects_batches() const
{
    return has_lane([](const Lane& lane) {
        return lane.is_out() && lane.device.health()->condition() != Condition::hung;
    });
}

std::vector<DeviceLoad> Dispatcher::loads() const
{
    Choice sound = d_chosen;
    for (std::size_t member = 0; member < sound.size(); ++member) {
        sound[member] = sound[member] && (*d_devices)[member].is_sound() ? 1 : 0;
    }
    std::vector<double> shares;
    d_devices->share_out(sound, shares);
    if (d_arbiter) {
        d_arbiter->add_gpu_shares(shares);
    }

    std::vector<DeviceLoad> loads;
    for (std::size_t member = 0; member < d_seats.size(); ++member) {
        const DeviceSet::Member& its = (*d_devices)[member];
        DeviceLoad load = d_seats[member].load;
        load.device_id = its.device->identity().device_id;
        load.share = shares[member];
        load.is_available = its.is_sound();
        if (its.rank != Rank::spare || load.share > 0 || load.chunks > 0) {
            loads.push_back(load);
        }
    }
    return loads;
}

} // namespace gr::sparsefft
