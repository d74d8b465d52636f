// SPDX-License-Identifier: GPL-3.0-or-later
#include "schedule/arbiter.h"

#include "algorithm/portable.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace gr::sparsefft {
namespace {

// A context and cuFFT's plans take about this long or more to make, so less work could
// not gain from them.
constexpr double invitation_seconds = 0.1;
// The side without work is measured after this many times what that takes: 2% at most.
constexpr double trial_spacing = 50;
// A GPU must win by this factor, which covers the noise in the times.
constexpr double margin = 1.1;
// A lone signal on a GPU ends with waking its caller. On a core it runs on that thread.
constexpr double waking_seconds = 20e-6;
// Both kinds of mean are of about this many batches.
constexpr double remembered_batches = 8;
// A core that was preempted must not make a GPU look fast.
constexpr double greatest_rise = 4;
// A busy GPU leaves one core to its host threads for each this many that it is worth.
constexpr double speedup_per_feeder = 8;
// The first loads the kernels, and the second is the first that counts.
constexpr std::size_t free_trials = 2;
// Keeps a clock that has not moved from making a device infinitely fast.
constexpr double shortest_seconds = 1e-9;

double real(std::size_t count) { return static_cast<double>(count); }

double lone_seconds(double gpu_seconds) { return margin * gpu_seconds + waking_seconds; }

} // namespace

double Arbiter::Gpu::fullness(std::size_t chunks) const
{
    return batch_chunks > 1 ? real(chunks - 1) / real(batch_chunks - 1) : 0;
}

double Arbiter::Gpu::seconds_for(std::size_t chunks) const
{
    return single_seconds + fullness(chunks) * (full_seconds - single_seconds);
}

double Arbiter::Gpu::chunks_within(double seconds) const
{
    const double left = seconds - held_seconds;
    if (!is_usable() || left < single_seconds) {
        return 0;
    }
    return left >= full_seconds ? real(batch_chunks) * left / full_seconds
                                : 1 + real(batch_chunks - 1) * (left - single_seconds) /
                                          (full_seconds - single_seconds);
}

// A full batch takes no less than one chunk, and no more than its chunks one by one.
void Arbiter::Gpu::fit_to_size(std::size_t chunks)
{
    const double batch = real(batch_chunks);
    single_seconds = std::max(single_seconds, shortest_seconds);
    full_seconds = std::max(full_seconds, shortest_seconds);
    if (fullness(chunks) < 0.5) {
        full_seconds = std::clamp(full_seconds, single_seconds, batch * single_seconds);
    } else {
        single_seconds = std::clamp(single_seconds, full_seconds / batch, full_seconds);
    }
}

Arbiter::Arbiter(std::shared_ptr<const DeviceSet> device_set)
    : d_devices(std::move(device_set)), d_gpus(d_devices->on_merit())
{
}

void Arbiter::pass_time(double seconds, double now)
{
    d_busy_seconds += std::min(seconds, now - std::exchange(d_last_end, now));
}

bool Arbiter::is_stale(const CoreTime& time) const
{
    return d_busy_seconds - time.measured_at >= trial_spacing * time.seconds();
}

void Arbiter::record(CoreTime& time,
                     double seconds,
                     bool was_stale,
                     bool was_gpu_busy) const
{
    seconds = std::max(seconds, shortest_seconds);
    time.count = std::min(time.count + 1, remembered_batches);
    time.measured_at = d_busy_seconds;
    const auto moved = [&](double mean) {
        return mean == 0
                   ? seconds
                   : mean + (std::min(seconds, greatest_rise * mean) - mean) / time.count;
    };
    time.recent = was_stale ? seconds : moved(time.recent);
    if (time.undisturbed == 0 || !(was_stale || was_gpu_busy)) {
        time.undisturbed = moved(time.undisturbed);
    }
}

void Arbiter::record_core(std::size_t chunks,
                          double seconds,
                          double now,
                          bool was_gpu_busy)
{
    const bool was_stale = is_stale(d_core_chunk);
    pass_time(seconds, now);
    record(d_core_chunk, seconds / real(chunks), was_stale, was_gpu_busy);
    publish();
}

void Arbiter::record_split(double seconds, double now)
{
    const bool was_stale = is_stale(d_split_chunk);
    pass_time(seconds, now);
    record(d_split_chunk, seconds, was_stale, false);
    publish();
}

// One step of normalised least mean squares.
void Arbiter::record_gpu(std::size_t member,
                         std::size_t chunks,
                         double seconds,
                         double now)
{
    pass_time(seconds, now);
    Gpu& gpu = d_gpus[member];
    const double full = gpu.fullness(chunks);
    const double step = (seconds - gpu.seconds_for(chunks)) /
                        (squared(1 - full) + squared(full)) / remembered_batches;
    gpu.single_seconds += step * (1 - full);
    gpu.full_seconds += step * full;
    gpu.fit_to_size(chunks);
    gpu.measured_at = d_busy_seconds;
    publish();
}

void Arbiter::record_trial(std::size_t member,
                           std::size_t chunks,
                           double seconds,
                           bool has_answer)
{
    Gpu& gpu = d_gpus[member];
    gpu.measured_at = d_busy_seconds;
    gpu.last_trial_seconds = seconds;
    if (gpu.trials == 1 || !has_answer) {
        return;
    }
    if (gpu.single_seconds == 0) {
        gpu.full_seconds = std::numeric_limits<double>::infinity();
    }
    (chunks == 1 ? gpu.single_seconds : gpu.full_seconds) = seconds;
    gpu.fit_to_size(chunks);
    publish();
}

bool Arbiter::take_invitation()
{
    return d_busy_seconds >= invitation_seconds && !std::exchange(d_has_invited, true);
}

void Arbiter::describe(std::size_t member, std::size_t batch_chunks)
{
    Gpu& gpu = d_gpus[member];
    gpu.is_open = batch_chunks > 0;
    gpu.batch_chunks = gpu.is_open ? batch_chunks : gpu.batch_chunks;
    gpu.held_chunks = 0;
    gpu.held_seconds = 0;
}

void Arbiter::add_held(std::size_t member, std::size_t chunks)
{
    Gpu& gpu = d_gpus[member];
    gpu.held_chunks += chunks;
    gpu.held_seconds += gpu.seconds_for(chunks);
}

bool Arbiter::admits(std::size_t member, std::size_t chunks, const Backlog& backlog) const
{
    const Gpu& gpu = d_gpus[member];
    const double seconds = gpu.seconds_for(chunks);
    const double core_seconds = d_core_chunk.seconds();
    if (!gpu.is_usable() ||
        (backlog.is_alone ? lone_seconds(seconds) : margin * seconds) >=
            real(chunks) * core_seconds) {
        return false;
    }
    const double end = gpu.held_seconds + seconds;
    // Idle or not, the cores count as if they could start now.
    double by_others =
        margin * end < core_seconds ? 0 : real(backlog.cores) * end / core_seconds;
    for (const Gpu& other : d_gpus) {
        // Of equal GPUs, each would otherwise leave the work to the other.
        by_others += &other == &gpu ? 0 : other.chunks_within(end / margin);
    }
    return by_others < real(backlog.chunks);
}

std::size_t Arbiter::take_trial(std::size_t member, bool is_alone)
{
    Gpu& gpu = d_gpus[member];
    if (!gpu.is_open || gpu.held_chunks > 0) {
        return 0;
    }
    // No batch can win if one chunk takes longer than a core does for them all.
    const bool is_full =
        !is_alone && gpu.single_seconds > 0 && !gpu.was_trial_full &&
        gpu.single_seconds < real(gpu.batch_chunks) * d_core_chunk.seconds();
    const std::size_t chunks = is_full ? gpu.batch_chunks : 1;
    const double cost = std::max(gpu.seconds_for(chunks), gpu.last_trial_seconds);
    const bool is_free = gpu.trials < free_trials || (is_full && !gpu.has_tried_full);
    if (!is_free &&
        d_busy_seconds - gpu.measured_at < trial_spacing * cost * real(d_gpus.size())) {
        return 0;
    }
    ++gpu.trials;
    gpu.was_trial_full = is_full;
    gpu.has_tried_full |= is_full;
    return chunks;
}

bool Arbiter::owes_cores_a_chunk(const Backlog& backlog) const
{
    return backlog.busy_cores == 0 && is_stale(d_core_chunk);
}

// A core that has stood back for a GPU is left with more than its share, and would end
// last if it took that in one batch.
std::size_t Arbiter::core_batch_chunks(const Backlog& backlog) const
{
    return d_has_fast_gpu ? std::min(backlog.core_batch_chunks,
                                     divided_up(backlog.chunks, backlog.cores))
                          : backlog.core_batch_chunks;
}

std::size_t Arbiter::cores_to_start(const Backlog& backlog) const
{
    const double batch = real(core_batch_chunks(backlog));
    double feeders = 0;
    double left = real(backlog.chunks);
    for (const Gpu& gpu : d_gpus) {
        // An idle one has just declined, and would not end the cores' wait.
        if (gpu.is_usable() && gpu.held_chunks > 0) {
            const double worth =
                real(gpu.held_chunks) * d_core_chunk.seconds() / gpu.held_seconds;
            feeders += std::max(1.0, std::floor(worth / speedup_per_feeder));
            left -=
                std::floor(gpu.chunks_within(batch * d_core_chunk.seconds() / margin));
        }
    }
    if (feeders == 0) {
        return backlog.cores;
    }
    const double idle = real(backlog.cores - backlog.busy_cores) - feeders;
    return static_cast<std::size_t>(std::max(owes_cores_a_chunk(backlog) ? 1.0 : 0.0,
                                             std::min(idle, std::ceil(left / batch))));
}

double Arbiter::speedup(std::size_t member) const
{
    const Gpu& gpu = d_gpus[member];
    if (gpu.single_seconds == 0 || !(*d_devices)[member].is_sound()) {
        return 0;
    }
    const double ratio =
        real(gpu.batch_chunks) * d_core_chunk.seconds() / gpu.full_seconds;
    return ratio > margin ? ratio : 0;
}

void Arbiter::publish()
{
    bool has_fast_gpu = false;
    bool beats_split = false;
    for (std::size_t member = 0; member < d_gpus.size(); ++member) {
        const double seconds = d_gpus[member].single_seconds;
        has_fast_gpu |= speedup(member) > 0;
        beats_split |= seconds > 0 && (*d_devices)[member].is_sound() &&
                       lone_seconds(seconds) < d_split_chunk.seconds();
    }
    d_has_fast_gpu = has_fast_gpu;
    d_prefers_gpu_to_split = beats_split && !is_stale(d_split_chunk);
}

void Arbiter::add_gpu_shares(std::vector<double>& shares) const
{
    const auto cores = static_cast<double>(std::count_if(
        shares.begin(), shares.end(), [](double share) { return share > 0; }));
    double total = 0;
    for (std::size_t member = 0; member < shares.size(); ++member) {
        shares[member] =
            member < d_gpus.size() ? speedup(member) : cores * shares[member];
        total += shares[member];
    }
    for (double& share : shares) {
        share = share > 0 ? share / total : 0;
    }
}

} // namespace gr::sparsefft
