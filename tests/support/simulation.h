// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "schedule/dispatcher.h"

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

// The scheduling policy on made-up devices, in virtual time.
namespace gr::sparsefft::test {

// The time of all the pieces of a split chunk, over that of the whole.
inline constexpr double split_overhead = 1.3;

enum class Fault { error, hang, stall };

struct Model {
    double chunk_seconds = 1e-3;
    // Further time: for each batch, for the first alone, and for joining a plan on merit.
    double batch_seconds = 0;
    double first_batch_seconds = 0;
    double start_seconds = 0.01;
    // For up to this long in each batch, its host threads take as much as a core.
    double host_seconds = 0;
    std::size_t core_batch_chunks = 1;
    Backend backend = Backend::cuda;
    // In place of the back end's.
    std::optional<DeviceTraits> traits;
    int compute_units = 1;
    std::size_t free_bytes = 1;
    bool has_room = true;
    // By the number of the batch. A stall lasts `stall_seconds`, and then gives an
    // answer.
    std::map<std::size_t, Fault> faults;
    double stall_seconds = 60;
};

class Simulation;

// Of the reference scene.
const Plan& reference_plan();

// It works through its batches in the order given, and answers a task with its pattern.
class SimulatedDevice : public Device
{
public:
    SimulatedDevice(Simulation& simulation, int id, Model its_model);

    std::shared_ptr<Workspace> prepare(const Plan& plan,
                                       const MultiGPUConfig& config) override;
    void submit(Batch& batch) override;
    bool is_idle() const override;

    Model model;
    // Another engine has it until then.
    double taken_until = 0;
    // Of every batch so far.
    std::vector<std::size_t> batch_sizes;
    std::vector<bool> kept_turns;
    std::size_t most_held = 0;
    std::size_t plans = 0;

private:
    std::size_t free_bytes() const override { return model.free_bytes; }
    bool is_core() const { return model.backend == Backend::cpu; }
    double seconds_for(const Batch& batch) const;
    void start_next();

    Simulation& d_simulation;
    std::deque<Batch*> d_held;
    std::size_t d_started = 0;
    double d_host_until = 0;
};

// A stream of chunks, at first of reference_plan(). It throws std::logic_error as soon as
// a chunk is lost, repeated or reordered, or has a late answer.
class Simulation : private Driver
{
public:
    Simulation(const MultiGPUConfig& config,
               const std::vector<Model>& selected,
               const std::vector<Model>& spare_cores = {});

    double now() const override { return d_now; }
    void at(double time, std::function<void()> event);
    // Runs the next event, and takes the reports that are then ready.
    void step();

    bool has_room() const;
    void add_chunks(std::size_t count);
    // Keeps the stream full until that many more chunks are reported, and leaves it full.
    // Returns the chunks a second.
    double saturate(std::size_t chunks);
    void drain();
    // Adds them as there is room, and drains.
    void run(std::size_t chunks);
    // As sparse_fft_batch() and sparse_fft() do. Nothing may be in flight.
    void run_batch(std::size_t rows);
    void run_alone();
    // Later chunks have another plan.
    void replan(const Plan& plan = reference_plan());

    std::size_t added() const { return d_added; }
    std::size_t reported() const { return d_reported; }
    // Among the reported, those for which no device was left.
    std::size_t failed() const { return d_failed; }
    std::vector<DeviceLoad> loads() const { return d_dispatcher->loads(); }

    std::vector<std::shared_ptr<SimulatedDevice>> devices;
    const std::shared_ptr<PerformanceHistory> history =
        std::make_shared<PerformanceHistory>();

private:
    void start(BatchSlot& slot) override { slot.device.submit(slot); }
    void finished(BatchSlot& slot) override { d_dispatcher->finish(slot); }
    void prepare(const std::shared_ptr<Deployment>& deployment, Step step) override;
    void invite(const std::shared_ptr<Deployment>& deployment,
                std::size_t member) override;
    Job& add_job();
    void tick();
    void take_reports();

    double d_now = 0;
    double d_last_progress = 0;
    std::multimap<double, std::function<void()>> d_events;
    std::shared_ptr<const DeviceSet> d_devices;
    std::shared_ptr<Deployment> d_deployment;
    std::optional<Dispatcher> d_dispatcher;
    std::deque<Job> d_jobs;
    std::size_t d_added = 0;
    std::size_t d_reported = 0;
    std::size_t d_failed = 0;
};

// The throughput of 8 devices whose speeds differ fourfold, over the sum of their speeds:
// from the start, and from the moment that one of them halves its speed.
struct Efficiency {
    double before;
    double after;
};
Efficiency simulate_unequal_devices(const MultiGPUConfig& config,
                                    Backend backend,
                                    std::size_t slowing_device);

} // namespace gr::sparsefft::test
