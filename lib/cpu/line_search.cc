// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/line_search.h"

#include "algorithm/cost.h"
#include "cpu/shared_cache.h"

#include <volk/volk.h>

#include <algorithm>
#include <cmath>

namespace gr::sparsefft::cpu {
namespace {

// A shorter FFT takes no less time.
constexpr std::size_t narrowest_search = 64;

// The widest search has a slot for each half frame, and so reaches one channel.
constexpr double widest_slots_per_frame = 2;

std::size_t strongest_index(std::complex<float>* values, std::size_t count)
{
    std::uint32_t index = 0;
    volk_32fc_index_max_32u(&index, values, static_cast<std::uint32_t>(count));
    return index;
}

std::size_t strongest_index(const std::complex<double>* values, std::size_t count)
{
    const auto* strongest =
        std::max_element(values, values + count, [](auto one, auto other) {
            return std::norm(one) < std::norm(other);
        });
    return static_cast<std::size_t>(strongest - values);
}

} // namespace

template <class Real>
LineSearch<Real>::LineSearch(const Plan& plan)
    : d_widest(widest_search(plan)),
      d_unturned(2 * plan.frame_count),
      d_grid(d_widest),
      d_transform(d_widest)
{
    for (std::size_t size = d_widest; size >= narrowest_search; size /= 2) {
        d_ffts.push_back(shared<Fft<Real>>(size, FftInput::complex));
    }
}

template <class Real>
std::size_t LineSearch<Real>::level_for(double reach) const
{
    const int halvings = std::max(0, std::ilogb(1 / reach));
    return std::min(static_cast<std::size_t>(halvings), d_ffts.size() - 1);
}

template <class Real>
typename LineSearch<Real>::Peak LineSearch<Real>::find(Series<Real> values,
                                                       const double* times,
                                                       double guess,
                                                       double reach)
{
    const std::size_t level = level_for(reach);
    const std::size_t size = d_widest >> level;
    const double slots_per_frame =
        widest_slots_per_frame / static_cast<double>(std::size_t{ 1 } << level);

    const Series<Real> unturned{ d_unturned.data(),
                                 &d_unturned[values.size],
                                 values.size };
    SeriesMath<Real>::turn(guess, times, unturned);
    SeriesMath<Real>::unturn(values, unturned, unturned);
    auto* const grid = reinterpret_cast<Real*>(d_grid.data());
    std::fill_n(grid, 2 * size, Real{ 0 });
    for (std::size_t frame = 0; frame < values.size; ++frame) {
        const Channel slot = nearest_channel(times[frame] * slots_per_frame);
        grid[2 * slot] += unturned.re[frame];
        grid[2 * slot + 1] += unturned.im[frame];
    }
    d_ffts[level]->run(grid, d_transform.data());

    const auto top = static_cast<Channel>(strongest_index(d_transform.data(), size));
    const auto magnitude = [&](Channel index) {
        return std::sqrt(
            static_cast<double>(std::norm(d_transform[wrapped(index, size)])));
    };
    const double height = magnitude(top);
    const double output = static_cast<double>(top) +
                          parabola_top(magnitude(top - 1), height, magnitude(top + 1));
    const double turns_per_slot =
        circular_offset(0, output / static_cast<double>(size), 1);
    return { guess + turns_per_slot * slots_per_frame,
             squared(height / static_cast<double>(values.size)) };
}

template class LineSearch<float>;
template class LineSearch<double>;

} // namespace gr::sparsefft::cpu
