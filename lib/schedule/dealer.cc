// SPDX-License-Identifier: GPL-3.0-or-later
#include "schedule/dealer.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

namespace gr::sparsefft {
namespace {

bool are_alike(const Job& one, const Job& other)
{
    return one.deployment == other.deployment && one.task->step == other.task->step;
}

} // namespace

Dealer::Dealer(const DeviceSet& devices, JobQueue& jobs, TaskTally& tally, Driver& driver)
    : d_devices(devices),
      d_jobs(jobs),
      d_tally(tally),
      d_driver(driver),
      d_chosen(devices.size()),
      d_blocked(devices.size()),
      d_shares(devices.size()),
      d_paces(devices.size())
{
    for (std::size_t member = 0; member < devices.size(); ++member) {
        d_chosen[member] = devices[member].rank == Rank::sharing ? 1 : 0;
    }
}

bool Dealer::deal()
{
    if (!choose_members()) {
        return false;
    }
    if (d_jobs.first_undealt() != nullptr) {
        d_devices.share_out(d_chosen, d_shares);
    }
    for (const Job* job = d_jobs.first_undealt();
         job != nullptr && are_alike(*job, *d_jobs.first_waiting());
         job = d_jobs.first_undealt()) {
        if (job->is_alone) {
            d_tally.give(best_member());
        } else {
            d_tally.deal(d_shares);
        }
        d_jobs.mark_dealt();
    }
    read_paces();
    return true;
}

void Dealer::reset()
{
    d_tally.forget_due();
    d_jobs.mark_all_undealt();
}

// Returns whether there is a job that they can take. They stay the same while any is
// dealt.
bool Dealer::choose_members()
{
    while (!d_is_preparing && d_jobs.waiting() > 0 && !d_jobs.has_dealt()) {
        const Job& job = *d_jobs.first_waiting();
        switch (job.deployment->choose(job.task->step, d_chosen)) {
        case Deployment::Outcome::ready:
            pass_over_blocked();
            return true;
        case Deployment::Outcome::unprepared:
            d_is_preparing = true;
            d_driver.prepare(job.deployment, job.task->step);
            break;
        case Deployment::Outcome::nobody:
            d_jobs.end(d_jobs.start_next(), job.deployment->failure());
            break;
        }
    }
    return d_jobs.has_dealt();
}

void Dealer::pass_over_blocked()
{
    bool has_other = false;
    for (std::size_t member = 0; member < d_devices.size(); ++member) {
        has_other |= is_chosen(member) && !is_blocked(member);
    }
    for (std::size_t member = 0; has_other && member < d_devices.size(); ++member) {
        d_chosen[member] = is_chosen(member) && !is_blocked(member) ? 1 : 0;
    }
}

void Dealer::unblock(std::size_t member)
{
    if (std::exchange(d_blocked[member], 0) != 0) {
        reset();
    }
}

void Dealer::read_paces()
{
    d_fastest_pace = std::numeric_limits<double>::infinity();
    for (std::size_t member = 0; member < d_devices.size(); ++member) {
        d_paces[member] = is_chosen(member) ? d_devices[member].times->pace() : 0;
        if (d_paces[member] > 0) {
            d_fastest_pace = std::min(d_fastest_pace, d_paces[member]);
        }
    }
}

// The first of equals, so that a loop of transforms keeps one core's buffers in the
// cache.
std::size_t Dealer::best_member() const
{
    const auto merit = [&](std::size_t member) {
        const bool is_idle = is_chosen(member) && d_devices[member].device->is_idle();
        return std::tuple(is_idle && d_devices.config().enable_load_balancing,
                          d_shares[member],
                          is_idle);
    };
    std::size_t best = 0;
    for (std::size_t member = 1; member < d_devices.size(); ++member) {
        best = merit(member) > merit(best) ? member : best;
    }
    return best;
}

void Dealer::avoid_taken_devices()
{
    constexpr double slowest_ratio = 4;
    const auto is_idle = [&](std::size_t member) {
        return d_devices[member].device->is_idle();
    };
    for (std::size_t taken = 0; taken < d_devices.size(); ++taken) {
        const bool would_wait =
            d_tally.due(taken) > 0 && d_tally.running(taken) == 0 && !is_idle(taken);
        for (std::size_t other = 0; would_wait && other < d_devices.size(); ++other) {
            if (is_chosen(other) && d_tally.due(other) == 0 && is_idle(other) &&
                (d_paces[taken] == 0 ||
                 d_paces[other] <= slowest_ratio * d_paces[taken])) {
                d_tally.move_due(taken, other);
            }
        }
    }
}

void Dealer::top_up(std::size_t member, std::size_t wanted)
{
    d_tally.take_over(member, wanted - d_tally.due(member), d_paces);
}

std::vector<double> Dealer::current_shares() const
{
    Choice sound(d_devices.size());
    for (std::size_t member = 0; member < sound.size(); ++member) {
        sound[member] = is_chosen(member) && d_devices[member].is_sound() ? 1 : 0;
    }
    std::vector<double> shares;
    d_devices.share_out(sound, shares);
    return shares;
}

} // namespace gr::sparsefft
