// SPDX-License-Identifier: GPL-3.0-or-later
#include "schedule/deployment.h"

#include "algorithm/cost.h"
#include "core/message.h"

#include <algorithm>
#include <new>
#include <utility>

namespace gr::sparsefft {
namespace {

// Beyond those that run. They let a device outlast a time slice of the thread that feeds
// it, and let fast devices go on while a slow one holds the oldest chunk.
constexpr std::size_t waiting_batches = 3;
// Chunks beyond one for each stream must fit in the devices' `queue_bytes`, or in this.
constexpr std::size_t least_queue_bytes = std::size_t{ 8 } << 20U;
// CPU cores beyond the first join only while all their buffers fit in this.
constexpr std::size_t working_bytes = std::size_t{ 2 } << 30U;
// A shorter chunk gains less from a second core than it loses in waking it.
constexpr double shortest_split_seconds = 150e-6;
// A shorter batch of chunks would notice the cost of the jobs that only a GPU needs.
constexpr double long_batch_seconds = 0.05;

std::size_t most_host_workspaces(const Plan& plan, Step step)
{
    // The cores share a split chunk's frames, and a dense plan's are its least part.
    const bool shares_frames = step != Step::whole && plan.algorithm != Algorithm::dense;
    const std::size_t bytes = shares_frames
                                  ? workspace_bytes(plan) / plan.frame_count
                                  : workspace_bytes(plan) + plan.gathered_bytes();
    return std::max<std::size_t>(1, working_bytes / bytes);
}

void warn_of(const std::string& refusal)
{
    warn(refusal, ": this plan goes without that device");
}

} // namespace

Deployment::Deployment(const Plan& planned, std::shared_ptr<const DeviceSet> device_set)
    : plan(planned),
      d_devices(std::move(device_set)),
      d_preparations(d_devices->size()),
      d_arbiter(d_devices->on_merit() > 0 ? std::make_shared<Arbiter>(d_devices)
                                          : nullptr)
{
    Choice chosen;
    Outcome outcome = Outcome::unprepared;
    for (; outcome == Outcome::unprepared; outcome = choose(Step::whole, chosen)) {
        prepare(Step::whole);
    }
    if (outcome == Outcome::nobody) {
        std::rethrow_exception(failure());
    }
    size_queues(chosen);
}

Deployment::Outcome Deployment::choose(Step step, Choice& chosen) const
{
    const DeviceSet& device_set = *d_devices;
    chosen.assign(device_set.size(), 0);
    Outcome outcome = Outcome::nobody;
    const auto take = [&](std::size_t host_room, auto is_fit) {
        const bool is_needed = outcome == Outcome::nobody;
        for (std::size_t member = 0; is_needed && member < device_set.size(); ++member) {
            const std::size_t on_host =
                device_set[member].traits().has_own_memory ? 0 : 1;
            if (on_host <= host_room && is_fit(device_set[member]) &&
                !d_preparations[member].has_no_room) {
                chosen[member] = 1;
                host_room -= on_host;
                outcome = outcome != Outcome::unprepared && workspace(member)
                              ? Outcome::ready
                              : Outcome::unprepared;
            }
        }
    };
    for (const Rank rank : { Rank::sharing, Rank::without_share, Rank::spare }) {
        take(most_host_workspaces(plan, step), [=](const DeviceSet::Member& member) {
            return member.rank == rank && member.is_sound();
        });
    }
    take(1, [](const DeviceSet::Member& member) {
        return member.traits().is_fallback && member.may_return();
    });
    take(1, [](const DeviceSet::Member& member) { return member.traits().is_fallback; });
    return outcome;
}

void Deployment::prepare(Step step)
{
    std::vector<std::string> refusals;
    Choice chosen;
    Outcome outcome = Outcome::unprepared;
    while ((outcome = choose(step, chosen)) == Outcome::unprepared) {
        for (std::size_t member = 0; member < chosen.size(); ++member) {
            if (!chosen[member] || workspace(member)) {
                continue;
            }
            if (const auto refusal = prepare_on(member)) {
                d_preparations[member].has_no_room = true;
                refusals.push_back(refusal->cause);
                d_first_refusal = d_first_refusal ? d_first_refusal : refusal->error;
            }
        }
    }
    for (const std::string& refusal : refusals) {
        if (outcome == Outcome::ready) {
            warn_of(refusal);
        }
    }
}

void Deployment::join(std::size_t member)
{
    if (!(*d_devices)[member].is_sound()) {
        return;
    }
    if (const auto refusal = prepare_on(member)) {
        warn_of(refusal->cause);
    }
}

std::optional<Deployment::Refusal> Deployment::prepare_on(std::size_t member)
{
    Device& device = *(*d_devices)[member].device;
    try {
        d_preparations[member].workspace = device.prepare(plan, d_devices->config());
        d_preparations[member].is_ready = true;
    } catch (const NoRoom& error) {
        return Refusal{
            error.what(),
            std::make_exception_ptr(NoRoom(message(
                error.what(),
                ": choose a smaller fft_size, a higher min_snr_db or backend=cpu")))
        };
    } catch (const std::bad_alloc&) {
        return Refusal{ "the host is out of memory for " + device.name(),
                        std::current_exception() };
    } catch (const std::runtime_error& error) {
        if (device.traits().recovers) {
            return Refusal{ error.what(), std::current_exception() };
        }
        d_devices->set_aside(member, Condition::failed, error.what());
    }
    return std::nullopt;
}

std::exception_ptr Deployment::failure() const
{
    if (d_first_refusal) {
        return d_first_refusal;
    }
    std::string text = "no device is left";
    for (std::size_t member = 0; member < d_devices->size(); ++member) {
        text += "; " + (*d_devices)[member].device->health()->problem();
    }
    return std::make_exception_ptr(std::runtime_error(text));
}

void Deployment::size_queues(const Choice& chosen)
{
    const MultiGPUConfig& config = d_devices->config();
    const auto max_tasks = static_cast<std::size_t>(config.scheduler.max_tasks);
    std::size_t streams = 0;
    std::size_t queue_bytes = 0;
    std::size_t wanted = 0;
    const auto add = [&](std::size_t member, std::size_t its_streams, std::size_t batch) {
        streams += its_streams;
        queue_bytes += (*d_devices)[member].traits().queue_bytes;
        wanted += (its_streams + waiting_batches) * batch + (its_streams - 1) * max_tasks;
    };
    const auto so_far = [&] {
        const std::size_t fitting =
            streams + std::max(queue_bytes, least_queue_bytes) / plan.gathered_bytes();
        // The caller of a batch sleeps through half of them.
        return InFlight{ 2 * wanted, std::min(wanted, fitting) };
    };
    for (std::size_t member = 0; member < chosen.size(); ++member) {
        if (chosen[member]) {
            const Workspace& ready = *workspace(member);
            add(member, ready.streams, ready.batch_chunks);
            d_batch_chunks = std::max(d_batch_chunks, ready.batch_chunks);
        }
    }
    d_without_merit = so_far();
    for (std::size_t member = 0; member < d_devices->on_merit(); ++member) {
        add(member,
            static_cast<std::size_t>(config.scheduler.max_streams),
            static_cast<std::size_t>(config.fft.batch_size));
    }
    d_with_merit = so_far();
    // Where few chunks fit, waiting for more would leave the streams unused.
    d_trigger_tasks =
        std::min(max_tasks, d_with_merit.chunks / std::max<std::size_t>(1, streams));
}

std::size_t Deployment::borrowed_in_flight(std::size_t chunks) const
{
    const bool is_long =
        static_cast<double>(chunks) * plan.expected_seconds >= long_batch_seconds;
    return std::min(
        chunks, (is_long || has_fast_gpu() ? d_with_merit : d_without_merit).borrowed);
}

// A longer queue than the cores need would only cool their caches.
std::size_t Deployment::chunks_in_flight() const
{
    return (has_fast_gpu() ? d_with_merit : d_without_merit).chunks;
}

bool Deployment::splits_signal() const
{
    const DeviceSet& device_set = *d_devices;
    if (plan.fft_size < static_cast<std::size_t>(device_set.config().min_signal_size)) {
        return false;
    }
    std::size_t sharing = 0;
    std::size_t idle_on_host = 0;
    for (std::size_t member = 0; member < device_set.size(); ++member) {
        const Device& device = *device_set[member].device;
        if (device_set[member].rank == Rank::sharing && device_set[member].is_sound()) {
            ++sharing;
            idle_on_host += !device.traits().has_own_memory && device.is_idle() ? 1 : 0;
        }
    }
    // A GPU has to be sent the others' channels, which are more than the samples saved.
    return sharing > 1 &&
           (device_set.config().distribution == Distribution::manual ||
            (idle_on_host == sharing && plan.algorithm != Algorithm::dense &&
             plan.expected_seconds >= shortest_split_seconds &&
             !(d_arbiter && d_arbiter->prefers_gpu_to_split())));
}

} // namespace gr::sparsefft
