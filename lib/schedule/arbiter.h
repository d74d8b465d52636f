// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "schedule/device_set.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>
#include <vector>

namespace gr::sparsefft {

// Measures cores and GPUs on one plan, and decides what the GPUs of Rank::on_merit take
// from the cores. A GPU takes a batch only if it is faster at it than the core that has
// to feed it, and would end it before the others could end all that waits. Where the
// times leave a doubt, the cores get the work.
//
// Whichever side has no work is measured again now and then: a core on a real chunk, and
// a GPU in a trial, on copies of a task whose answers nobody waits for.
class Arbiter
{
public:
    // The jobs that wait, and the cores that can take them.
    struct Backlog {
        std::size_t chunks = 0;
        bool is_alone = false;
        std::size_t cores = 0;
        std::size_t busy_cores = 0;
        std::size_t core_batch_chunks = 1;
    };

    explicit Arbiter(std::shared_ptr<const DeviceSet> device_set);

    // Times run from the start of a batch, or from the end of the one before it on that
    // device. So they include any wait for another engine.
    void record_core(std::size_t chunks, double seconds, double now, bool was_gpu_busy);
    void record_gpu(std::size_t member, std::size_t chunks, double seconds, double now);
    void record_split(double seconds, double now);
    void
    record_trial(std::size_t member, std::size_t chunks, double seconds, bool has_answer);

    // True once, when the plan has run long enough to be worth making on the GPUs.
    bool take_invitation();

    // Before the questions below, each GPU is described afresh: its largest batch, or 0
    // if it can take none now, and then the batches that it holds.
    void describe(std::size_t member, std::size_t batch_chunks);
    void add_held(std::size_t member, std::size_t chunks);

    bool is_usable(std::size_t member) const { return d_gpus[member].is_usable(); }
    bool admits(std::size_t member, std::size_t chunks, const Backlog& backlog) const;
    // The size of the trial that it is to start now, or 0.
    std::size_t take_trial(std::size_t member, bool is_alone);
    // Whether a chunk is to be left to a core, so that they are measured again.
    bool owes_cores_a_chunk(const Backlog& backlog) const;
    // How many idle cores may start a batch, and the most chunks in one.
    std::size_t core_batch_chunks(const Backlog& backlog) const;
    std::size_t cores_to_start(const Backlog& backlog) const;

    // Makes room among the cores' shares for the GPUs that are worth using.
    void add_gpu_shares(std::vector<double>& shares) const;

    // Only these two are thread-safe.
    bool has_fast_gpu() const { return d_has_fast_gpu; }
    bool prefers_gpu_to_split() const { return d_prefers_gpu_to_split; }

private:
    // A time of 0 is not yet measured. Every `measured_at` is a value of d_busy_seconds.
    // Cores are slowed by a GPU's host threads, and by cold caches after a rest. Neither
    // may make the GPU look fast, so their time is the lesser of two means.
    struct CoreTime {
        double seconds() const { return std::min(recent, undisturbed); }

        double recent = 0;
        double undisturbed = 0;
        double measured_at = 0;
        double count = 0;
    };

    // A batch's time is linear in its size, from one chunk to a full batch.
    struct Gpu {
        double seconds_for(std::size_t chunks) const;
        // How many more chunks it could end within that time from now.
        double chunks_within(double seconds) const;
        double fullness(std::size_t chunks) const;
        // Adjusts the end that a batch of this size says least about.
        void fit_to_size(std::size_t chunks);
        bool is_usable() const { return is_open && single_seconds > 0; }

        std::size_t batch_chunks = 1;
        double single_seconds = 0;
        double full_seconds = 0;
        double measured_at = 0;
        std::size_t trials = 0;
        bool was_trial_full = false;
        bool has_tried_full = false;
        double last_trial_seconds = 0;

        bool is_open = false;
        std::size_t held_chunks = 0;
        double held_seconds = 0;
    };

    bool is_stale(const CoreTime& time) const;
    void record(CoreTime& time, double seconds, bool was_stale, bool was_gpu_busy) const;
    void pass_time(double seconds, double now);
    // Over one core at full batches, or 0 if it is not worth using.
    double speedup(std::size_t member) const;
    void publish();

    std::shared_ptr<const DeviceSet> d_devices;
    // They are the device set's first members.
    std::vector<Gpu> d_gpus;
    CoreTime d_core_chunk;
    CoreTime d_split_chunk;
    // The time for which some device has had a chunk of this plan.
    double d_busy_seconds = 0;
    double d_last_end = 0;
    bool d_has_invited = false;
    std::atomic<bool> d_has_fast_gpu{ false };
    std::atomic<bool> d_prefers_gpu_to_split{ false };
};

} // namespace gr::sparsefft
