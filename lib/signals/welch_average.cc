// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/welch_average.h"

#include "algorithm/portable.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

namespace gr::sparsefft {
namespace {

// Each costs a spectrum of memory. The span has from half as many to this many.
constexpr std::size_t most_segments = 12;

template <class Value>
void add_to(std::vector<Value>& sums, const std::vector<Value>& more)
{
    std::transform(sums.begin(), sums.end(), more.begin(), sums.begin(), std::plus());
}

} // namespace

void WelchSegment::add(const WelchSegment& later)
{
    end = later.end;
    frames += later.frames;
    add_to(power, later.power);
    add_to(block_squares, later.block_squares);
}

WelchAverage::WelchAverage(std::size_t frame_size, std::size_t frames, bool is_real)
    : d_size(frame_size),
      d_floats_per_sample(is_real ? 1 : 2),
      d_fft(frame_size, is_real ? cpu::FftInput::real : cpu::FftInput::complex),
      d_window(frame_size * d_floats_per_sample),
      d_frame(d_window.size()),
      d_spectrum(frame_size)
{
    // A cosine has half of its amplitude at the negative frequency.
    const auto size = static_cast<double>(frame_size);
    const double scale = (is_real ? 2 : 1) / size;
    for (std::size_t sample = 0; sample < frame_size; ++sample) {
        const double turns = static_cast<double>(sample) / size;
        std::fill_n(&d_window[sample * d_floats_per_sample],
                    d_floats_per_sample,
                    static_cast<float>(scale * (1 - std::cos(2 * pi * turns))));
    }
    while (d_final_hops * most_segments < frames) {
        d_final_hops *= 2;
    }
    d_most_segments = divided_up(frames, d_final_hops);
    d_samples.reserve(d_window.size());
    // A frame stands for its middle half.
    open_segment(frame_size / 4);
}

std::size_t WelchAverage::feed(const float* samples, std::size_t count)
{
    const float* next = samples;
    const float* const end = samples + count * d_floats_per_sample;
    while (next < end && !d_has_new_segment) {
        const float* const until =
            next + std::min<std::size_t>(end - next, d_window.size() - d_samples.size());
        d_samples.insert(d_samples.end(), std::exchange(next, until), until);
        if (d_samples.size() < d_window.size()) {
            break;
        }
        add_frame();
        d_samples.erase(d_samples.begin(),
                        d_samples.end() -
                            static_cast<std::ptrdiff_t>(d_samples.size() / 2));
        d_open.end += d_size / 2;
        if (++d_hops_done % d_hops == 0) {
            close_segment();
        }
    }
    return static_cast<std::size_t>(next - samples) / d_floats_per_sample;
}

bool WelchAverage::has_new_segment() { return std::exchange(d_has_new_segment, false); }

bool WelchAverage::flush()
{
    if (d_open.frames > 0) {
        close_segment();
    }
    return has_new_segment();
}

void WelchAverage::add_frame()
{
    std::transform(d_samples.begin(),
                   d_samples.end(),
                   d_window.begin(),
                   d_frame.data(),
                   std::multiplies());
    d_fft.run(d_frame.data(), d_spectrum.data());

    float* const power = d_frame.data();
    const std::size_t bins = d_open.power.size();
    std::transform(d_spectrum.data(), d_spectrum.data() + bins, power, [](auto value) {
        return squared(value.real()) + squared(value.imag());
    });
    if (!std::isnormal(std::reduce(power, power + bins))) {
        return;
    }
    ++d_open.frames;
    std::transform(
        power, power + bins, d_open.power.begin(), d_open.power.begin(), std::plus());
    for (std::size_t block = 0; block < d_open.block_squares.size(); ++block) {
        const float* const first = power + block * WelchSegment::block_bins;
        d_open.block_squares[block] +=
            squared<double>(std::reduce(first, first + WelchSegment::block_bins));
    }
}

void WelchAverage::close_segment()
{
    const std::uint64_t end = d_open.end;
    d_segments.push_back(std::move(d_open));
    if (d_hops < d_final_hops && d_segments.size() == most_segments) {
        for (auto pair = d_segments.begin(); pair != d_segments.end();) {
            pair->add(*std::next(pair));
            pair = d_segments.erase(std::next(pair));
        }
        d_hops *= 2;
    } else if (d_hops == d_final_hops && d_segments.size() > d_most_segments) {
        d_segments.pop_front();
    }
    open_segment(end);
    d_has_new_segment = true;
}

void WelchAverage::open_segment(std::uint64_t start)
{
    const std::size_t bins = d_window.size() / 2;
    d_open = { start,
               start,
               0,
               std::vector<float>(bins),
               std::vector<double>(bins / WelchSegment::block_bins) };
}

} // namespace gr::sparsefft
