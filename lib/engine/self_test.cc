// SPDX-License-Identifier: GPL-3.0-or-later
#include "engine/self_test.h"

#include "algorithm/planner.h"
#include "algorithm/sampling.h"
#include "core/buffer.h"
#include "core/message.h"
#include "engine/gpu_plugin.h"

#include <array>
#include <cmath>
#include <complex>
#include <future>

namespace gr::sparsefft {
namespace {

// The shortest chunk of a round size that has a sublinear plan.
constexpr std::size_t size = 1U << 15U;
constexpr std::array<double, 2> frequencies{ 0.123456, -0.314159 };
constexpr std::array<double, 2> amplitudes{ 1, 0.1 };
// Each part of the noise is uniform over this width.
constexpr double noise_width = 0.01;

std::shared_ptr<Buffer<std::byte>> known_signal()
{
    auto storage =
        std::make_shared<Buffer<std::byte>>(size * sizeof(std::complex<float>));
    auto* samples = reinterpret_cast<std::complex<float>*>(storage->data());
    const auto noise = [](std::size_t index) {
        return noise_width *
               (std::ldexp(static_cast<double>(scrambled(index)), -64) - 0.5);
    };
    for (std::size_t time = 0; time < size; ++time) {
        std::complex<double> sample(noise(2 * time), noise(2 * time + 1));
        for (std::size_t line = 0; line < frequencies.size(); ++line) {
            sample += std::polar(amplitudes[line],
                                 2 * pi * frequencies[line] * static_cast<double>(time));
        }
        samples[time] = sample;
    }
    return storage;
}

bool is_right(const SparseFFTResult& result)
{
    bool right =
        result.frequencies.size() == frequencies.size() && result.bands.empty() &&
        std::abs(result.noise_db - 10 * std::log10(squared(noise_width) / 6)) < 1;
    for (std::size_t line = 0; right && line < frequencies.size(); ++line) {
        right = std::abs(result.frequencies[line] - frequencies[line]) * size < 0.01 &&
                std::abs(result.amplitudes[line] / amplitudes[line] - 1.0) < 0.01;
    }
    return right;
}

// It owns itself while the device has it, which may be for ever.
struct Trial : Batch {
    void finished() override
    {
        const std::shared_ptr<Trial> last = std::move(self);
        ended.set_value();
    }

    std::shared_ptr<Trial> self;
    std::promise<void> ended;
};

void try_plan(Device& device,
              Algorithm algorithm,
              const Order& order,
              std::chrono::milliseconds patience)
{
    MultiGPUConfig config;
    config.base_config.algorithm = algorithm;
    config.scheduler.max_streams = 1;
    config.fft.batch_size = 1;
    config.device_timeout_ms = patience.count();
    config.gpu.memory.pool_size_mb = 0;
    const auto trial = std::make_shared<Trial>();
    trial->workspace =
        device.prepare(make_plan(config, size, SampleType::complex64), config);
    trial->tasks.push_back(std::make_shared<Task>(Task{ order, {}, {} }));
    const std::future<void> ended = trial->ended.get_future();
    trial->self = trial;
    device.submit(*trial);
    if (ended.wait_for(patience) != std::future_status::ready) {
        device.health()->set_aside(Condition::hung,
                                   device.name() + " is left out: it does not answer");
        return;
    }
    trial->workspace.reset();
    if (trial->error) {
        std::rethrow_exception(trial->error);
    }
    if (!is_right(trial->tasks.front()->report.result)) {
        throw std::runtime_error(message(
            "its ", to_string(algorithm), " plan answers a known signal wrongly"));
    }
}

void try_both_fitters(Device& device)
{
    Order order;
    const auto signal = known_signal();
    order.storage.bytes = { signal, signal->data() };
    order.samples = signal->data();
    try {
        for (const Algorithm algorithm : { Algorithm::sublinear, Algorithm::dense }) {
            if (device.health()->is_sound()) {
                try_plan(device, algorithm, order, gpu_search().self_test_patience);
            }
        }
    } catch (const std::runtime_error& error) {
        device.health()->set_aside(
            Condition::failed, message(device.name(), " is left out: ", error.what()));
    }
}

} // namespace

void self_test(Device& device)
{
    if (device.traits().needs_self_test) {
        device.health()->test_once([&] { try_both_fitters(device); });
    }
}

} // namespace gr::sparsefft
