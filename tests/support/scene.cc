// SPDX-License-Identifier: GPL-3.0-or-later
#include "support/scene.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <string_view>

namespace gr::sparsefft::test {
namespace {

std::complex<double> turned(double turns)
{
    return std::polar(1.0, 2 * M_PI * (turns - std::floor(turns)));
}

double magnitude_of(double power_db) { return std::pow(10, power_db / 20); }

} // namespace

Scene::Scene(std::size_t size, std::uint64_t seed) : d_random(seed), d_samples(size) {}

double Scene::uniform() { return std::uniform_real_distribution<double>()(d_random); }

std::complex<double> Scene::gaussian(double power_db)
{
    const double radius = std::sqrt(-std::log(1 - uniform()));
    return magnitude_of(power_db) * radius * turned(uniform());
}

Scene& Scene::line(double frequency, double power_db)
{
    const std::complex<double> amplitude = magnitude_of(power_db) * turned(uniform());
    const std::complex<double> step = turned(frequency);
    std::complex<double> value;
    for (std::size_t time = 0; time < d_samples.size(); ++time) {
        // Starting afresh now and then keeps the rounding errors from adding up.
        value = time % 256 == 0
                    ? amplitude * turned(frequency * static_cast<double>(time))
                    : value * step;
        d_samples[time] += value;
    }
    d_planted.push_back({ frequency, amplitude });
    return *this;
}

Scene& Scene::lines(std::size_t count, double power_db, double spread_db, bool positive)
{
    const double lowest = positive ? 0 : -0.5;
    for (std::size_t index = 0; index < count; ++index) {
        const double place = (static_cast<double>(index) + 0.2 + 0.6 * uniform()) /
                             static_cast<double>(count);
        line(lowest + (0.5 - lowest) * place, power_db + spread_db * uniform());
    }
    return *this;
}

Scene& Scene::burst(double frequency,
                    double power_db,
                    std::size_t first,
                    std::size_t length,
                    double sweep)
{
    const double magnitude = magnitude_of(power_db);
    for (std::size_t index = 0; index < length; ++index) {
        const auto time = static_cast<double>(index);
        d_samples[first + index] +=
            magnitude *
            turned(time * (frequency + sweep / 2 * time / static_cast<double>(length)));
    }
    return *this;
}

Scene& Scene::chirp(double frequency, double power_db, double drift_bins)
{
    const double sweep = drift_bins / static_cast<double>(d_samples.size());
    return burst(frequency - sweep / 2, power_db, 0, d_samples.size(), sweep);
}

Scene& Scene::modulate(const std::function<std::complex<double>(double)>& factor)
{
    for (std::size_t time = 0; time < d_samples.size(); ++time) {
        d_samples[time] *=
            factor(static_cast<double>(time) / static_cast<double>(d_samples.size()));
    }
    return *this;
}

Scene& Scene::add(const Scene& other)
{
    std::transform(d_samples.begin(),
                   d_samples.end(),
                   other.d_samples.begin(),
                   d_samples.begin(),
                   std::plus<>());
    return *this;
}

Scene& Scene::comb_that_hides_lines()
{
    for (int index = 0; index < 20; ++index) {
        line(0.05 + 0.0101 * index, index % 2 == 0 ? 30 : -5);
    }
    return *this;
}

Scene& Scene::noise(double power_db)
{
    for (auto& sample : d_samples) {
        sample += gaussian(power_db);
    }
    return *this;
}

// Overlapping Hann pulses, each of which holds many tones of random amplitude.
Scene& Scene::band(double low, double high, double power_db)
{
    constexpr std::size_t pulse = 2048;
    const auto tones = static_cast<std::size_t>(std::ceil((high - low) * pulse));
    const double tone_db = power_db - 10 * std::log10(0.75 * static_cast<double>(tones));
    std::vector<std::complex<double>> sum(pulse);
    for (std::size_t end = pulse / 2; end < d_samples.size() + pulse; end += pulse / 2) {
        std::fill(sum.begin(), sum.end(), 0);
        for (std::size_t tone = 0; tone < tones; ++tone) {
            const std::complex<double> step =
                turned(low + (high - low) * (static_cast<double>(tone) + uniform()) /
                                 static_cast<double>(tones));
            std::complex<double> value = gaussian(tone_db);
            for (auto& term : sum) {
                term += value;
                value *= step;
            }
        }
        for (std::size_t index = 0; index < pulse; ++index) {
            if (end + index >= pulse && end + index - pulse < d_samples.size()) {
                const double weight = std::sin(M_PI * static_cast<double>(index) / pulse);
                d_samples[end + index - pulse] += weight * weight * sum[index];
            }
        }
    }
    return *this;
}

std::vector<std::complex<float>> Scene::complex64() const
{
    return { d_samples.begin(), d_samples.end() };
}

std::vector<float> Scene::float32() const
{
    std::vector<float> samples(d_samples.size());
    std::transform(d_samples.begin(), d_samples.end(), samples.begin(), [](auto sample) {
        return static_cast<float>(sample.real());
    });
    return samples;
}

Score score(const Scene& scene, const SparseFFTResult& result)
{
    Score total;
    total.missed = scene.planted().size();
    total.invented = result.frequencies.size();
    for (const PlantedLine& line : scene.planted()) {
        for (std::size_t index = 0; index < result.frequencies.size(); ++index) {
            const double error_bins =
                std::abs(std::remainder(result.frequencies[index] - line.frequency, 1)) *
                static_cast<double>(scene.complex128().size());
            if (error_bins < 0.5) {
                --total.missed;
                --total.invented;
                total.worst_error_bins = std::max(total.worst_error_bins, error_bins);
                total.worst_amplitude_error =
                    std::max(total.worst_amplitude_error,
                             std::abs(result.amplitudes[index] / line.amplitude - 1.0));
                break;
            }
        }
    }
    return total;
}

bool covers(const Band& band, double frequency)
{
    return band.low <= frequency && frequency <= band.high;
}

Backend tested_backend()
{
    const char* name = std::getenv("SPARSEFFT_TEST_BACKEND");
    return name != nullptr && name == to_string(Backend::cuda) ? Backend::cuda
                                                               : Backend::cpu;
}

int check_for_gpu(const MultiGPUSparseFFT& engine)
{
    int gpus = 0;
    bool are_sound = true;
    for (const GPUDeviceInfo& device : engine.get_devices()) {
        if (device.backend == Backend::cuda) {
            ++gpus;
            are_sound = are_sound && device.is_available;
            std::cout << "GPU " << device.device_id << ": " << device.device_name
                      << ", compute capability " << device.compute_capability.first << "."
                      << device.compute_capability.second << ", "
                      << (device.memory_total >> 20U) << " MiB\n";
        }
    }
    for (const std::string& problem : engine.get_gpu_problems()) {
        std::cout << problem << "\n";
    }
    return gpus == 0 ? 77 : static_cast<int>(!are_sound);
}

MultiGPUConfig config_for(Algorithm algorithm)
{
    MultiGPUConfig config;
    config.gpu.backend = tested_backend();
    config.base_config.algorithm = algorithm;
    config.base_config.sparsity = 64;
    // Enough for a batch to take every path, and quick to set up.
    config.scheduler.max_streams = 2;
    config.fft.batch_size = 3;
    config.gpu.random_seed = 1;
    // Under compute-sanitizer, kernels take hundreds of times as long.
    config.device_timeout_ms = 60000;
    return config;
}

bool are_identical(const SparseFFTResult& one, const SparseFFTResult& other)
{
    const auto same_band = [](const Band& a, const Band& b) {
        return a.low == b.low && a.high == b.high && a.power_db == b.power_db;
    };
    // As bytes, since a band's amplitude is NaN.
    const auto bytes_of = [](const std::vector<Detection>& rows) {
        return std::string_view(reinterpret_cast<const char*>(rows.data()),
                                rows.size() * sizeof(Detection));
    };
    return bytes_of(one.detections) == bytes_of(other.detections) &&
           one.frequencies == other.frequencies && one.amplitudes == other.amplitudes &&
           one.snr_db == other.snr_db && one.floor_db == other.floor_db &&
           one.noise_db == other.noise_db && one.samples_read == other.samples_read &&
           std::equal(one.bands.begin(),
                      one.bands.end(),
                      other.bands.begin(),
                      other.bands.end(),
                      same_band);
}

} // namespace gr::sparsefft::test
