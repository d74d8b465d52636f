// SPDX-License-Identifier: GPL-3.0-or-later
#include "support/simulation.h"

#include "algorithm/planner.h"
#include "core/message.h"

#include <cmath>

namespace gr::sparsefft::test {
namespace {

constexpr std::size_t late_answer = ~std::size_t{ 0 };
// Far beyond every stall and deadline in the tests.
constexpr double longest_silence_seconds = 1000;

GPUDeviceInfo identity_of(int index, const Model& model)
{
    GPUDeviceInfo info;
    info.device_id = index + (model.backend == Backend::cpu ? first_cpu_device_id : 0);
    info.backend = model.backend;
    info.compute_units = model.compute_units;
    info.compute_capability = { 9, 0 };
    return info;
}

DeviceTraits traits_of(const Model& model)
{
    return model.traits.value_or(model.backend == Backend::cpu ? core_traits()
                                                               : gpu_traits());
}

void insist(bool holds, const char* otherwise)
{
    if (!holds) {
        throw std::logic_error(otherwise);
    }
}

} // namespace

const Plan& reference_plan()
{
    static const Plan plan = [] {
        MultiGPUConfig config;
        config.base_config.sparsity = 50;
        config.base_config.min_snr_db = -10;
        return make_plan(config, std::size_t{ 1 } << 22U, SampleType::complex64);
    }();
    return plan;
}

SimulatedDevice::SimulatedDevice(Simulation& simulation, int id, Model its_model)
    : Device(identity_of(id, its_model), traits_of(its_model)),
      model(std::move(its_model)),
      d_simulation(simulation)
{
}

std::shared_ptr<Workspace> SimulatedDevice::prepare(const Plan& /*plan*/,
                                                    const MultiGPUConfig& config)
{
    ++plans;
    if (!model.has_room) {
        throw NoRoom(name() + " is full");
    }
    auto workspace = std::make_shared<Workspace>();
    if (is_core()) {
        workspace->batch_chunks = model.core_batch_chunks;
    } else {
        workspace->streams = static_cast<std::size_t>(config.scheduler.max_streams);
        workspace->batch_chunks = static_cast<std::size_t>(config.fft.batch_size);
    }
    return workspace;
}

void SimulatedDevice::submit(Batch& batch)
{
    batch_sizes.push_back(batch.tasks.size());
    kept_turns.push_back(batch.keeps_turn);
    d_held.push_back(&batch);
    most_held = std::max(most_held, d_held.size());
    if (d_held.size() == 1) {
        start_next();
    }
}

bool SimulatedDevice::is_idle() const
{
    return d_held.empty() && taken_until <= d_simulation.now();
}

double SimulatedDevice::seconds_for(const Batch& batch) const
{
    double seconds =
        model.batch_seconds + (d_started == 0 ? model.first_batch_seconds : 0);
    for (const auto& task : batch.tasks) {
        seconds +=
            model.chunk_seconds * (task->step == Step::whole
                                       ? 1
                                       : split_overhead / static_cast<double>(task->end));
    }
    double cores = 0;
    double threads = 0;
    for (const auto& device : d_simulation.devices) {
        cores += device->is_core() ? 1 : 0;
        const bool needs_core =
            device->is_core() || device->d_host_until > d_simulation.now();
        threads += needs_core && !device->d_held.empty() ? 1 : 0;
    }
    return is_core() ? seconds * std::max(1.0, threads / cores) : seconds;
}

void SimulatedDevice::start_next()
{
    if (taken_until > d_simulation.now()) {
        d_simulation.at(taken_until, [this] { start_next(); });
        return;
    }
    Batch& batch = *d_held.front();
    const double seconds = seconds_for(batch);
    const auto planned = model.faults.find(d_started++);
    const auto fault =
        planned == model.faults.end() ? std::nullopt : std::optional(planned->second);
    batch.has_started = true;
    d_host_until = d_simulation.now() + model.host_seconds;
    batch.seconds = seconds + (fault == Fault::stall ? model.stall_seconds : 0);
    if (fault == Fault::hang) {
        return;
    }
    d_simulation.at(d_simulation.now() + batch.seconds, [this, &batch, fault] {
        for (const auto& task : batch.tasks) {
            const bool is_wanted = !batch.is_withdrawn && fault != Fault::error;
            task->report.result.samples_read = is_wanted ? task->pattern : late_answer;
            task->report.result.computation_time = model.chunk_seconds;
        }
        if (fault == Fault::error) {
            batch.error = std::make_exception_ptr(std::runtime_error("a planned error"));
        }
        d_held.pop_front();
        if (!d_held.empty()) {
            start_next();
        }
        batch.finished();
    });
}

Simulation::Simulation(const MultiGPUConfig& config,
                       const std::vector<Model>& selected,
                       const std::vector<Model>& spare_cores)
{
    const auto make = [this](const std::vector<Model>& models) {
        Devices made;
        for (const Model& model : models) {
            const auto id = static_cast<int>(devices.size());
            made.push_back(devices.emplace_back(
                std::make_shared<SimulatedDevice>(*this, id, model)));
        }
        return made;
    };
    const Devices first = make(selected);
    d_devices = std::make_shared<DeviceSet>(config, first, make(spare_cores), history);
    d_dispatcher.emplace(d_devices, static_cast<Driver&>(*this));
    replan();
    tick();
}

void Simulation::replan(const Plan& plan)
{
    d_deployment = std::make_shared<Deployment>(plan, d_devices);
}

void Simulation::at(double time, std::function<void()> event)
{
    d_events.emplace(time, std::move(event));
}

void Simulation::prepare(const std::shared_ptr<Deployment>& deployment, Step step)
{
    constexpr double seconds = 0.01;
    at(d_now + seconds, [=] {
        deployment->prepare(step);
        d_dispatcher->prepared();
    });
}

void Simulation::invite(const std::shared_ptr<Deployment>& deployment, std::size_t member)
{
    at(d_now + devices[member]->model.start_seconds, [=] { deployment->join(member); });
}

void Simulation::tick()
{
    const double seconds =
        1e-3 * static_cast<double>(d_devices->config().device_timeout_ms) / 8;
    at(d_now + seconds, [this, seconds] {
        d_dispatcher->pass_time(seconds);
        tick();
    });
}

void Simulation::step()
{
    const auto event = d_events.extract(d_events.begin());
    d_now = event.key();
    event.mapped()();
    take_reports();
    insist(d_now - d_last_progress < longest_silence_seconds, "a chunk is lost");
}

void Simulation::take_reports()
{
    for (; d_dispatcher->jobs().is_oldest_done(); ++d_reported) {
        const Job& job = *d_dispatcher->jobs().oldest();
        insist(job.start == d_reported, "a chunk is repeated or out of order");
        insist(job.error || job.task->report.result.samples_read == job.start + 1,
               "a chunk has no answer, another's, or a late one");
        d_failed += job.error ? 1 : 0;
        d_dispatcher->pop();
        d_jobs.pop_front();
        d_last_progress = d_now;
    }
}

bool Simulation::has_room() const
{
    return d_jobs.size() < d_deployment->chunks_in_flight();
}

Job& Simulation::add_job()
{
    Job& job = d_jobs.emplace_back();
    job.deployment = d_deployment;
    job.start = d_added;
    job.task->pattern = ++d_added;
    d_dispatcher->add(job);
    return job;
}

void Simulation::add_chunks(std::size_t count)
{
    for (; count > 0 && has_room(); --count) {
        add_job();
    }
    d_dispatcher->dispatch();
    take_reports();
}

double Simulation::saturate(std::size_t chunks)
{
    const double start = d_now;
    const std::size_t first = d_reported;
    while (d_reported < first + chunks) {
        add_chunks(chunks);
        step();
    }
    return static_cast<double>(d_reported - first) / (d_now - start);
}

void Simulation::drain()
{
    while (d_reported < d_added) {
        step();
    }
}

void Simulation::run(std::size_t chunks)
{
    const std::size_t last = d_added + chunks;
    for (add_chunks(chunks); d_added < last; add_chunks(last - d_added)) {
        step();
    }
    drain();
}

void Simulation::run_batch(std::size_t rows)
{
    const std::size_t most = d_deployment->borrowed_in_flight(rows);
    for (const std::size_t last = d_added + rows; d_reported < last;) {
        while (d_added < std::min(last, d_reported + most)) {
            add_job();
            if (d_dispatcher->jobs().waiting() >= d_deployment->batch_chunks()) {
                d_dispatcher->dispatch();
            }
        }
        d_dispatcher->dispatch();
        for (const std::size_t half = (d_reported + d_added) / 2; d_reported <= half;) {
            step();
        }
    }
}

// A split has only its first step here, in a piece for each core.
void Simulation::run_alone()
{
    const double start = d_now;
    const auto loan = std::make_shared<Loan>();
    const bool splits = d_deployment->splits_signal();
    const std::size_t pieces = splits ? devices.size() - d_devices->on_merit() : 1;
    for (std::size_t piece = 0; piece < pieces; ++piece) {
        Job& job = add_job();
        job.is_alone = !splits;
        job.task->step = splits ? Step::frames : Step::whole;
        job.task->end = pieces;
        job.task->loan = loan;
    }
    d_dispatcher->dispatch();
    drain();
    loan->recall();
    if (splits && d_deployment->arbiter()) {
        d_deployment->arbiter()->record_split(d_now - start, d_now);
    }
}

Efficiency simulate_unequal_devices(const MultiGPUConfig& config,
                                    Backend backend,
                                    std::size_t slowing_device)
{
    // About five seconds each.
    constexpr std::size_t chunks = 20000;
    std::vector<Model> models(8);
    for (std::size_t index = 0; index < models.size(); ++index) {
        models[index].backend = backend;
        models[index].chunk_seconds = 1e-3 * std::pow(4, static_cast<double>(index) / 7);
    }
    Simulation simulation(config, models);
    const auto efficiency = [&] {
        double ideal = 0;
        for (const auto& device : simulation.devices) {
            ideal += 1 / device->model.chunk_seconds;
        }
        return simulation.saturate(chunks) / ideal;
    };
    const double before = efficiency();
    simulation.devices[slowing_device]->model.chunk_seconds *= 2;
    return { before, efficiency() };
}

} // namespace gr::sparsefft::test
