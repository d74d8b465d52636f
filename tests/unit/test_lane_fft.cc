// SPDX-License-Identifier: GPL-3.0-or-later
#include "core/buffer.h"
#include "cpu/fft.h"
#include "cpu/lane_fft.h"
#include "support/testing.h"

#include <algorithm>
#include <complex>
#include <random>
#include <vector>

namespace gr::sparsefft::test {
namespace {

void check_against_fftw(std::size_t size, std::size_t width, bool is_real)
{
    std::mt19937 random(static_cast<unsigned>(size));
    std::uniform_real_distribution<float> draw(-1, 1);
    const std::size_t parts = is_real ? 1 : 2;
    const std::size_t columns = is_real ? size / 2 + 1 : size;
    // A frame starts anywhere in its chunk, so its samples are not aligned.
    std::vector<float> stream(parts * (size + 1));
    Buffer<float> window(size);
    std::generate(stream.begin(), stream.end(), [&] { return draw(random); });
    std::generate_n(window.data(), size, [&] { return draw(random); });
    const float* samples = stream.data() + parts;

    Buffer<double> windowed(2 * size);
    Buffer<std::complex<double>> exact(size);
    for (std::size_t index = 0; index < parts * size; ++index) {
        windowed[index] = static_cast<double>(samples[index]) * window[index / parts];
    }
    cpu::Fft<double>(size, is_real ? cpu::FftInput::real : cpu::FftInput::complex)
        .run(windowed.data(), exact.data());

    Buffer<Phasor<float>> channels(columns);
    Buffer<float> sums(columns);
    Buffer<float> scratch(2 * size);
    std::fill_n(sums.data(), columns, 1);
    cpu::LaneFft(size, width)
        .run({ samples,
               is_real,
               window.data(),
               channels.data(),
               sums.data(),
               samples,
               scratch.data() });

    double worst_value = 0;
    double worst_sum = 0;
    for (std::size_t column = 0; column < columns; ++column) {
        const std::complex<double> value(channels[column].re, channels[column].im);
        worst_value = std::max(worst_value, std::norm(value - exact[column]));
        worst_sum =
            std::max(worst_sum, std::abs(sums[column] / (1 + std::norm(value)) - 1));
    }
    CHECK_NEAR(std::sqrt(worst_value / static_cast<double>(size)), 0, 5e-7);
    CHECK_NEAR(worst_sum, 0, 5e-7);
}

TEST(the_lane_fft_agrees_with_fftw_at_every_size_and_width)
{
    for (std::size_t width = 4; width <= vector_lanes(); width *= 2) {
        for (std::size_t size = 64; size <= 1U << 17U; size *= 2) {
            check_against_fftw(size, width, false);
            check_against_fftw(size, width, true);
        }
    }
}

} // namespace
} // namespace gr::sparsefft::test
