// SPDX-License-Identifier: GPL-3.0-or-later
#include "engine/self_test.h"

#include "algorithm/planner.h"
#include "algorithm/sampling.h"
#include "core/message.h"
#include "schedule/scheduler.h"

#include <array>
#include <cmath>
#include <complex>

namespace gr::sparsefft {
namespace {

// The shortest chunk of a round size that has a sublinear plan.
constexpr std::size_t size = 1U << 15U;
constexpr std::array<double, 2> frequencies{ 0.123456, -0.314159 };
constexpr std::array<double, 2> amplitudes{ 1, 0.1 };
// Each part of the noise is uniform over this width.
constexpr double noise_width = 0.01;

std::vector<std::complex<float>> known_signal()
{
    std::vector<std::complex<float>> samples(size);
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
    return samples;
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

} // namespace

void self_test(const std::shared_ptr<Device>& device)
{
    const auto samples = known_signal();
    MultiGPUConfig config;
    config.scheduler.max_streams = 1;
    config.fft.batch_size = 1;
    config.gpu.memory.pool_size_mb = 0;
    for (const Algorithm algorithm : { Algorithm::sublinear, Algorithm::dense }) {
        config.base_config.algorithm = algorithm;
        Job job;
        job.deployment = std::make_shared<Deployment>(
            make_plan(config, size, SampleType::complex64), config, Devices{ device });
        job.samples = samples.data();
        PerformanceHistory history;
        Scheduler({ device }, config, history).run(job);
        if (job.error) {
            std::rethrow_exception(job.error);
        }
        if (!is_right(job.report.result)) {
            throw std::runtime_error(message(
                "its ", to_string(algorithm), " plan answers a known signal wrongly"));
        }
    }
}

} // namespace gr::sparsefft
