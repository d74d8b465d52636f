// SPDX-License-Identifier: GPL-3.0-or-later
// The SoapySDR driver `sparsefft_mock`: a receiver of carriers in noise, in real time.
// Its arguments are `carriers`, in Hz between semicolons, and `lag`, the seconds for
// which its samples still come from the old frequency after a retune.
#include <SoapySDR/Device.hpp>
#include <SoapySDR/Formats.hpp>
#include <SoapySDR/Registry.hpp>

#include <chrono>
#include <complex>
#include <cstdint>
#include <deque>
#include <mutex>
#include <random>
#include <sstream>
#include <thread>

namespace {

class MockReceiver : public SoapySDR::Device
{
public:
    explicit MockReceiver(const SoapySDR::Kwargs& arguments)
        : d_lag_seconds(std::stod(arguments.at("lag")))
    {
        std::istringstream list(arguments.at("carriers"));
        for (std::string hz; std::getline(list, hz, ';');) {
            d_carriers.push_back(std::stod(hz));
        }
    }

    size_t getNumChannels(int direction) const override
    {
        return direction == SOAPY_SDR_RX ? 1 : 0;
    }

    void setSampleRate(int /*direction*/, size_t /*channel*/, double rate) override
    {
        d_rate = rate;
    }
    double getSampleRate(int /*direction*/, size_t /*channel*/) const override
    {
        return d_rate;
    }
    SoapySDR::RangeList getSampleRateRange(int /*direction*/,
                                           size_t /*channel*/) const override
    {
        return { { 1e4, 1e7 } };
    }

    void setFrequency(int /*direction*/,
                      size_t /*channel*/,
                      double center,
                      const SoapySDR::Kwargs& /*arguments*/) override
    {
        const std::lock_guard lock(d_mutex);
        const double lag = d_position == 0 ? 0 : d_lag_seconds * d_rate;
        d_tunings.push_back({ d_position + static_cast<std::uint64_t>(lag), center });
    }
    double getFrequency(int /*direction*/, size_t /*channel*/) const override
    {
        const std::lock_guard lock(d_mutex);
        return d_tunings.back().center;
    }

    SoapySDR::Stream* setupStream(int /*direction*/,
                                  const std::string& format,
                                  const std::vector<size_t>& /*channels*/,
                                  const SoapySDR::Kwargs& /*arguments*/) override
    {
        if (format != SOAPY_SDR_CF32) {
            throw std::invalid_argument("the mock receiver gives only CF32");
        }
        return reinterpret_cast<SoapySDR::Stream*>(this);
    }

    int readStream(SoapySDR::Stream* /*stream*/,
                   void* const* buffers,
                   size_t count,
                   int& flags,
                   long long& /*time_ns*/,
                   long /*timeout_us*/) override
    {
        count = std::min<size_t>(count, 1024);
        std::this_thread::sleep_for(
            std::chrono::duration<double>(static_cast<double>(count) / d_rate));
        const std::lock_guard lock(d_mutex);
        auto* samples = static_cast<std::complex<float>*>(buffers[0]);
        for (size_t index = 0; index < count; ++index) {
            samples[index] = next_sample();
        }
        flags = 0;
        return static_cast<int>(count);
    }

private:
    struct Tuning {
        std::uint64_t from;
        double center;
    };

    std::complex<float> next_sample()
    {
        while (d_tunings.size() > 1 && d_tunings[1].from <= d_position) {
            d_tunings.pop_front();
        }
        std::complex<double> sample(d_noise(d_random), d_noise(d_random));
        for (const double hz : d_carriers) {
            const double cycles = (hz - d_tunings.front().center) / d_rate;
            if (std::abs(cycles) < 0.5) {
                sample +=
                    std::polar(0.03, 2 * M_PI * cycles * static_cast<double>(d_position));
            }
        }
        ++d_position;
        return std::complex<float>(sample);
    }

    const double d_lag_seconds;
    std::vector<double> d_carriers;
    double d_rate = 1e6;
    mutable std::mutex d_mutex;
    std::deque<Tuning> d_tunings{ { 0, 0 } };
    std::uint64_t d_position = 0;
    // NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp): tests are seeded
    std::mt19937 d_random{ 1 };
    std::normal_distribution<double> d_noise{ 0, 0.003 };
};

const SoapySDR::Registry registry(
    "sparsefft_mock",
    [](const SoapySDR::Kwargs& arguments) { return SoapySDR::KwargsList{ arguments }; },
    [](const SoapySDR::Kwargs& arguments) -> SoapySDR::Device* {
        return new MockReceiver(arguments);
    },
    SOAPY_SDR_ABI_VERSION);

} // namespace
