// SPDX-License-Identifier: GPL-3.0-or-later
#include "core/message.h"
#include "support/simulation.h"
#include "support/testing.h"
#include "support/warnings.h"

#include <algorithm>
#include <random>

namespace gr::sparsefft::test {
namespace {

Model model_of(Backend backend, std::map<std::size_t, Fault> faults = {})
{
    Model model;
    model.backend = backend;
    model.faults = std::move(faults);
    return model;
}

const Model gpu = model_of(Backend::cuda);
const Model core = model_of(Backend::cpu);

TEST(a_faulty_gpu_loses_its_tasks_with_one_warning_and_stays_aside)
{
    for (const Fault fault : { Fault::error, Fault::hang, Fault::stall }) {
        const Warnings said;
        Simulation simulation(
            {},
            { model_of(Backend::cuda, { { 3, fault }, { 4, fault } }), gpu },
            { core });
        simulation.run(100000);
        const std::vector<DeviceLoad> loads = simulation.loads();
        CHECK(simulation.failed() == 0 && loads.size() == 2);
        CHECK(!loads[0].is_available && loads[0].faults == 1 && loads[0].share == 0);
        CHECK(loads[0].chunks <= 24 && loads[1].share == 1);
        CHECK(said.count() == 1 && holds(said.warnings(), "GPU 0 is set aside: "));
    }
}

TEST(a_task_moves_once_it_is_the_timeout_past_ten_times_its_expected_time)
{
    for (const std::int64_t timeout_ms : { 200, 5000 }) {
        const Warnings said;
        MultiGPUConfig config;
        config.device_timeout_ms = timeout_ms;
        Simulation simulation(config,
                              { model_of(Backend::cuda, { { 0, Fault::hang } }), gpu });
        simulation.run(1);
        CHECK_NEAR(1e3 * simulation.now() / static_cast<double>(timeout_ms), 1.25, 0.25);
    }
}

TEST(the_cores_take_over_after_the_last_gpu_and_without_them_chunks_fail)
{
    const std::vector gpus{ model_of(Backend::cuda, { { 2, Fault::error } }),
                            model_of(Backend::cuda, { { 9, Fault::hang } }) };
    const Warnings said;
    Simulation with_cores({}, gpus, { core, core });
    with_cores.run(1000);
    CHECK(with_cores.failed() == 0 && with_cores.loads().at(3).chunks > 400);
    CHECK(said.count() == 2 &&
          holds(said.warnings(), "GPU 1 is set aside, and the CPU takes over"));

    Simulation without({}, gpus);
    without.run(1000);
    CHECK(without.failed() > 800);
}

TEST(a_device_without_a_share_serves_before_the_cores)
{
    const Warnings said;
    MultiGPUConfig config;
    config.distribution = Distribution::manual;
    config.manual_ratios = { 1, 0 };
    Simulation simulation(
        config, { model_of(Backend::cuda, { { 0, Fault::error } }), gpu }, { core });
    simulation.run(50);
    CHECK_COUNT(simulation.loads().at(1).chunks, 50);
}

TEST(the_last_core_is_waited_for)
{
    const Warnings said;
    Simulation simulation({}, { model_of(Backend::cpu, { { 1, Fault::stall } }) });
    simulation.run(5);
    CHECK(simulation.failed() == 0 && simulation.devices[0]->batch_sizes.size() == 5);
    CHECK(simulation.loads()[0].is_available && said.count() == 0);
}

TEST(a_late_core_comes_back_once_it_answers)
{
    const Warnings said;
    Simulation simulation({}, { model_of(Backend::cpu, { { 0, Fault::stall } }), core });
    simulation.run(10);
    CHECK(simulation.now() < 10 && !simulation.loads()[0].is_available);
    simulation.run(70000);
    CHECK(simulation.loads()[0].is_available && simulation.loads()[0].chunks > 1000);
    CHECK_COUNT(said.count(), 1);
}

TEST(its_traits_and_not_its_back_end_say_whether_a_late_device_comes_back)
{
    for (const bool recovers : { false, true }) {
        const Warnings said;
        Model late = model_of(Backend::cuda, { { 0, Fault::stall } });
        late.stall_seconds = 10;
        late.traits = gpu_traits();
        late.traits->recovers = recovers;
        Simulation simulation({}, { late, gpu });
        simulation.run(10000);
        CHECK(simulation.failed() == 0 && said.count() == 1);
        CHECK(simulation.loads()[0].is_available == recovers);
        CHECK(holds(said.warnings(), "until it answers") == recovers);
    }
}

TEST(a_chunk_that_is_slow_on_every_device_does_not_bring_them_all_down)
{
    const Warnings said;
    Model slow = gpu;
    slow.chunk_seconds = 8;
    Simulation simulation({}, std::vector(4, slow));
    simulation.run(1);
    CHECK(simulation.failed() == 0 && said.count() == 1);
}

TEST(waiting_behind_another_engine_moves_a_task_and_blames_no_device)
{
    const Warnings said;
    MultiGPUConfig config;
    config.enable_load_balancing = false;
    Simulation simulation(config, { core, core });
    simulation.devices[0]->taken_until = 100;
    simulation.run(100);
    CHECK(simulation.now() < 10 && said.count() == 0 &&
          simulation.loads()[0].is_available);
}

TEST(a_device_that_another_engine_sets_aside_is_left_at_once)
{
    const Warnings said;
    Simulation simulation({}, { model_of(Backend::cuda, { { 0, Fault::hang } }), gpu });
    simulation.add_chunks(10);
    simulation.devices[0]->health()->set_aside(Condition::hung, "seen elsewhere");
    simulation.drain();
    CHECK(simulation.now() < 1 && simulation.failed() == 0);
}

class RandomSchedule
{
public:
    explicit RandomSchedule(unsigned seed) : d_random(seed) {}

    // Returns whether a GPU on merit took a chunk.
    bool run()
    {
        std::vector<Model> selected(1 + below(16));
        const std::size_t kinds = below(3);
        for (Model& model : selected) {
            model = random_model(kinds == 2 ? below(2) == 0 : kinds == 0);
        }
        std::vector<Model> spare(kinds == 1 ? below(3) : 0);
        for (Model& model : spare) {
            model = random_model(true);
        }
        const bool is_on_merit = kinds == 2 && below(2) == 0;
        if (is_on_merit) {
            std::stable_partition(
                selected.begin(), selected.end(), [](const Model& model) {
                    return model.backend == Backend::cuda;
                });
            for (Model& model : selected) {
                model.chunk_seconds *= model.backend == Backend::cpu ? 4 : 1;
            }
        }
        selected[0].has_room = true;
        // A last core is waited for, so one of them must not hang for ever, or be given
        // up.
        std::vector<Model>& with_cores = spare.empty() ? selected : spare;
        const bool has_safe_device = make_one_safe(with_cores);

        Simulation simulation(
            random_config(selected.size(), is_on_merit), selected, spare);
        const std::size_t chunks = 1 + below(is_on_merit ? 600 : 150);
        while (simulation.added() < chunks) {
            disturb(simulation, has_safe_device);
            simulation.add_chunks(1 + below(below(2) == 0 ? 2 : 40));
            for (std::size_t steps = below(4); steps > 0; --steps) {
                simulation.step();
            }
        }
        simulation.drain();

        std::size_t answered = 0;
        for (const DeviceLoad& load : simulation.loads()) {
            answered += load.chunks;
        }
        CHECK_COUNT(answered + simulation.failed(), simulation.added());
        CHECK(!has_safe_device || simulation.failed() == 0);
        return is_on_merit && selected.front().backend != selected.back().backend &&
               simulation.loads()[0].chunks > 0;
    }

private:
    std::size_t below(std::size_t limit) { return d_random() % limit; }

    Model random_model(bool is_core)
    {
        Model model = is_core ? core : gpu;
        model.chunk_seconds *= static_cast<double>(1 + below(16));
        model.compute_units = static_cast<int>(1 + below(100));
        model.free_bytes = below(1000);
        model.has_room = is_core || below(10) != 0;
        model.stall_seconds = 0.02 * static_cast<double>(below(20));
        for (std::size_t faults = below(3); faults > 0; --faults) {
            model.faults[below(8)] = static_cast<Fault>(below(3));
        }
        return model;
    }

    // The first core only stalls. Without a core, one GPU is sound half of the time.
    bool make_one_safe(std::vector<Model>& models)
    {
        for (Model& model : models) {
            if (model.backend == Backend::cpu) {
                for (auto& planned : model.faults) {
                    planned.second = Fault::stall;
                }
                return true;
            }
        }
        if (below(2) == 0) {
            return false;
        }
        models[0].faults.clear();
        models[0].chunk_seconds = gpu.chunk_seconds;
        return true;
    }

    MultiGPUConfig random_config(std::size_t devices, bool is_on_merit)
    {
        MultiGPUConfig config;
        if (!is_on_merit) {
            config.distribution = static_cast<Distribution>(below(5));
            config.enable_load_balancing = below(2) == 0;
            config.gpu.random_seed = 1;
        }
        if (config.distribution == Distribution::manual) {
            config.manual_ratios.resize(devices);
            for (double& ratio : config.manual_ratios) {
                ratio = static_cast<double>(below(4));
            }
            config.manual_ratios[below(devices)] += 1;
        }
        config.device_timeout_ms = static_cast<std::int64_t>(20 + below(100));
        config.fft.batch_size = static_cast<std::int64_t>(1 + below(8));
        config.scheduler = { static_cast<std::int64_t>(1 + below(4)),
                             static_cast<std::int64_t>(1 + below(12)),
                             static_cast<Strategy>(below(2)) };
        return config;
    }

    void disturb(Simulation& simulation, bool can_replan)
    {
        const std::size_t choice = below(30);
        if (choice == 0 && can_replan) {
            simulation.replan();
        } else if (choice == 1) {
            simulation.history->reset();
        } else if (choice == 2) {
            simulation.devices[below(simulation.devices.size())]->taken_until =
                simulation.now() + 0.3;
        }
    }

    std::mt19937 d_random;
};

TEST(no_random_schedule_loses_repeats_or_reorders_a_chunk)
{
    const Warnings said;
    std::size_t with_merit = 0;
    for (unsigned seed = 0; seed < 10000; ++seed) {
        try {
            with_merit += RandomSchedule(seed).run() ? 1 : 0;
        } catch (const std::exception& error) {
            throw Failure(message("seed ", seed, ": ", error.what()));
        }
    }
    // The faults did happen.
    CHECK(said.count() > 10000);
    CHECK(with_merit > 100);
}

} // namespace
} // namespace gr::sparsefft::test
