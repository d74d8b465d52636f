// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/planner.h"
#include "algorithm/turn_queue.h"
#include "support/simulation.h"
#include "support/testing.h"

#include <array>

namespace gr::sparsefft::test {
namespace {

using Counts = std::vector<std::size_t>;

MultiGPUConfig strictly(Distribution distribution, std::vector<double> ratios = {})
{
    MultiGPUConfig config;
    config.distribution = distribution;
    config.manual_ratios = std::move(ratios);
    config.enable_load_balancing = false;
    return config;
}

Counts chunks_of(const Simulation& simulation)
{
    Counts counts;
    for (const DeviceLoad& load : simulation.loads()) {
        counts.push_back(load.chunks);
    }
    return counts;
}

Counts shared_out(const MultiGPUConfig& config,
                  const std::vector<Model>& models,
                  std::size_t chunks)
{
    Simulation simulation(config, models);
    simulation.run(chunks);
    return chunks_of(simulation);
}

TEST(each_distribution_sets_its_shares)
{
    std::vector<Model> models(3);
    models[0].free_bytes = 2U << 30U;
    models[1].free_bytes = models[2].free_bytes = 1U << 30U;
    models[1].compute_units = 4;
    CHECK(shared_out(strictly(Distribution::equal), models, 120) == Counts{ 40, 40, 40 });
    CHECK(shared_out(strictly(Distribution::memory_based), models, 120) ==
          Counts{ 60, 30, 30 });
    CHECK(shared_out(strictly(Distribution::compute_based), models, 120) ==
          Counts{ 20, 80, 20 });
    CHECK(shared_out(strictly(Distribution::manual, { 1, 0, 3 }), models, 120) ==
          Counts{ 30, 0, 90 });
    CHECK(shared_out(strictly(Distribution::manual, { 1e308, 1e308, 0 }), models, 2) ==
          Counts{ 1, 1, 0 });
}

TEST(adaptive_follows_measured_times_and_starts_again_after_a_reset)
{
    std::vector<Model> models(2);
    models[1].chunk_seconds *= 3;
    Simulation simulation(strictly(Distribution::adaptive), models);
    CHECK_NEAR(simulation.loads()[0].share, 0.5, 1e-9);
    simulation.run(1000);
    CHECK_NEAR(simulation.loads()[0].share, 0.75, 0.01);
    CHECK_COUNT(simulation.history->stats().at(0).size(), DeviceTimes::kept_times);

    simulation.devices[0]->model.chunk_seconds *= 9;
    simulation.run(1000);
    CHECK_NEAR(simulation.loads()[0].share, 0.25, 0.01);
    simulation.history->reset();
    CHECK_NEAR(simulation.loads()[0].share, 0.5, 1e-9);
}

// Virtual time is exact, so this is no timed test.
TEST(adaptive_comes_near_the_ideal_throughput_also_after_a_device_slows)
{
    for (const Backend backend : { Backend::cuda, Backend::cpu }) {
        for (const std::size_t slowing : { 0, 7 }) {
            MultiGPUConfig config = strictly(Distribution::adaptive);
            config.enable_load_balancing = slowing == 0;
            const Efficiency efficiency =
                simulate_unequal_devices(config, backend, slowing);
            CHECK_NEAR(efficiency.before, 1, 0.05);
            CHECK_NEAR(efficiency.after, 1, 0.05);
        }
    }
}

TEST(load_balancing_moves_waiting_work_but_none_to_a_device_without_a_share)
{
    std::vector<Model> models(3);
    models[1].chunk_seconds *= 4;
    MultiGPUConfig config = strictly(Distribution::manual, { 1, 1, 0 });
    CHECK(shared_out(config, models, 2000) == Counts{ 1000, 1000, 0 });
    config.enable_load_balancing = true;
    const Counts balanced = shared_out(config, models, 2000);
    CHECK_NEAR(balanced[0], 1600, 80);
    CHECK_COUNT(balanced[2], 0);
}

TEST(a_far_slower_device_does_not_hold_up_a_fast_one_by_helping)
{
    std::vector<Model> models(2);
    models[1].backend = Backend::cpu;
    models[1].chunk_seconds *= 1000;
    MultiGPUConfig config;
    config.distribution = Distribution::manual;
    config.manual_ratios = { 1e4, 1 };
    Simulation simulation(config, models);
    CHECK(simulation.saturate(30000) > 0.8 / models[0].chunk_seconds);
}

TEST(an_idle_device_starts_a_lone_chunk_at_once)
{
    Simulation simulation({}, { Model{} });
    simulation.run(1);
    CHECK_NEAR(simulation.now(), Model{}.chunk_seconds, 1e-12);
}

TEST(a_lone_chunk_does_not_wait_behind_another_engine_while_a_device_is_idle)
{
    Simulation simulation({}, std::vector<Model>(2));
    simulation.devices[0]->taken_until = 1;
    for (int chunk = 0; chunk < 6; ++chunk) {
        simulation.run(1);
    }
    CHECK_NEAR(simulation.now(), 6 * Model{}.chunk_seconds, 1e-12);
}

TEST(max_tasks_waiting_start_a_further_stream_of_a_busy_device)
{
    for (const std::int64_t max_tasks : { 1, 3 }) {
        MultiGPUConfig config;
        config.scheduler.max_tasks = max_tasks;
        config.scheduler.max_streams = 2;
        Simulation simulation(config, { Model{} });
        for (int chunk = 0; chunk < 4; ++chunk) {
            simulation.add_chunks(1);
        }
        CHECK(simulation.devices[0]->batch_sizes ==
              Counts{ 1, static_cast<std::size_t>(max_tasks) });
        simulation.drain();
    }
}

TEST(max_streams_and_batch_size_bound_what_a_device_holds)
{
    MultiGPUConfig config;
    config.scheduler.max_streams = 3;
    config.fft.batch_size = 5;
    Simulation simulation(config, { Model{} });
    simulation.run(500);
    const SimulatedDevice& device = *simulation.devices[0];
    CHECK_COUNT(device.most_held, 3);
    CHECK_COUNT(*std::max_element(device.batch_sizes.begin(), device.batch_sizes.end()),
                5);
}

TEST(interleave_spreads_over_the_streams_and_sequential_fills_one_first)
{
    const auto batches = [](Strategy strategy) {
        MultiGPUConfig config;
        config.scheduler.strategy = strategy;
        Simulation simulation(config, { Model{} });
        simulation.run(12);
        return simulation.devices[0]->batch_sizes;
    };
    CHECK(batches(Strategy::interleave) == Counts{ 3, 3, 3, 3 });
    CHECK(batches(Strategy::sequential) == Counts{ 8, 4 });
}

TEST(sequential_keeps_a_core_for_max_tasks_and_interleave_never)
{
    const auto kept_turns = [](Strategy strategy) {
        MultiGPUConfig config;
        config.scheduler.strategy = strategy;
        config.scheduler.max_tasks = 3;
        Model core;
        core.backend = Backend::cpu;
        Simulation simulation(config, { core });
        simulation.run(5);
        return simulation.devices[0]->kept_turns;
    };
    CHECK(kept_turns(Strategy::sequential) ==
          std::vector{ false, true, true, false, true });
    CHECK(kept_turns(Strategy::interleave) == std::vector<bool>(5, false));
}

struct Client final : Batch {
    void finished() override {}
};

TEST(engines_that_share_a_device_get_equal_time_whatever_their_chunks_and_turns)
{
    constexpr std::array seconds{ 1.0, 30.0, 2.0 };
    std::array<Client, 3> clients;
    std::array<double, 3> used{};
    TurnQueue queue;
    for (Client& client : clients) {
        client.workspace = std::make_shared<Workspace>();
        queue.push(client);
    }
    for (std::size_t turn = 0, kept = 0; turn < 10000; ++turn) {
        auto& client = static_cast<Client&>(queue.pop());
        const auto index = static_cast<std::size_t>(&client - clients.data());
        TurnQueue::charge(client, seconds[index]);
        used[index] += seconds[index];
        client.keeps_turn = index == 2 && ++kept % 8 != 0;
        queue.push(client);
        CHECK(!client.keeps_turn || &queue.front() == &client);
    }
    CHECK_NEAR(used[1] / used[0], 1, 0.02);
    CHECK_NEAR(used[2] / used[0], 1, 0.02);
}

TEST(work_in_flight_is_bounded_by_bytes)
{
    MultiGPUConfig dense;
    dense.base_config.algorithm = Algorithm::dense;
    Model core;
    core.backend = Backend::cpu;
    const Simulation simulation(dense, std::vector(16, core));
    const auto device_set = std::make_shared<DeviceSet>(
        dense, Devices(simulation.devices.begin(), simulation.devices.end()));
    const auto in_flight = [&](std::size_t size) {
        return Deployment(make_plan(dense, size, SampleType::complex64), device_set)
            .chunks_in_flight();
    };
    CHECK(in_flight(1024) > 50);
    CHECK_COUNT(in_flight(1U << 21U), 20);
    CHECK_COUNT(in_flight(1U << 28U), 1);
}

} // namespace
} // namespace gr::sparsefft::test
