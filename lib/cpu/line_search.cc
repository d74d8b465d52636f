// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/line_search.h"

#include "algorithm/stages/line_search.h"
#include "core/vector_code.h"
#include "cpu/greatest.h"
#include "cpu/shared_cache.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>

namespace gr::sparsefft::cpu {
namespace {

template <class Real>
std::size_t strongest_index(const Real* powers, std::size_t count)
{
    return vectorised([=] {
        const auto top = greatest_bits(powers, count);
        const auto end = static_cast<std::uint32_t>(count);
        std::uint32_t first = end;
        for (std::uint32_t index = 0; index < end; ++index) {
            first = lesser(first, bits_of(powers[index]) == top ? index : end);
        }
        return first;
    });
}

} // namespace

template <class Real>
LineSearch<Real>::LineSearch(const Plan& plan)
    : d_slots(plan.frame_count),
      d_grid(plan.widest_search()),
      d_outputs(std::is_same_v<Real, float> ? 0 : plan.widest_search()),
      d_powers(plan.widest_search())
{
    for (std::size_t size = narrowest_search; size <= d_grid.size(); size *= 2) {
        if constexpr (std::is_same_v<Real, float>) {
            d_ffts.push_back(shared<LaneFft>(size));
        } else {
            d_ffts.push_back(shared<Fft<Real>>(size, FftInput::complex));
        }
    }
}

template <class Real>
void LineSearch<Real>::fill_grid(Series<Real> values,
                                 const double* times,
                                 double slots_per_frame,
                                 std::size_t size)
{
    std::uint32_t* const slots = d_slots.data();
    Phasor<Real>* const grid = d_grid.data();
    std::memset(grid, 0, size * sizeof *grid);
    vectorised([=] {
        SPARSEFFT_INDEPENDENT
        for (std::size_t frame = 0; frame < values.size; ++frame) {
            slots[frame] =
                static_cast<std::uint32_t>(slot_of(times[frame], slots_per_frame));
        }
        // The frames of a slot follow each other. Reading its sum back would stall, since
        // the processor cannot foresee which do.
        Phasor<Real> sum{};
        std::uint32_t last = 0;
#pragma GCC unroll 4
        for (std::size_t frame = 0; frame < values.size; ++frame) {
            const std::uint32_t slot = slots[frame];
            static constexpr std::array<Real, 2> kept{ 0, 1 };
            sum = sum * kept[slot == last] + values[frame];
            grid[slot] = sum;
            last = slot;
        }
    });
}

template <class Real>
void LineSearch<Real>::set_powers(std::size_t size)
{
    const Transform& fft = *d_ffts[doublings_of(size)];
    auto* const grid = reinterpret_cast<Real*>(d_grid.data());
    if constexpr (std::is_same_v<Real, float>) {
        FrameWork work;
        work.samples = work.scratch = grid;
        work.power_sums = d_powers.data();
        work.starts_sums = true;
        fft.run(work);
    } else {
        fft.run(grid, d_outputs.data());
        std::transform(d_outputs.data(),
                       d_outputs.data() + size,
                       d_powers.data(),
                       [](std::complex<Real> value) { return std::norm(value); });
    }
}

template <class Real>
GridPeak LineSearch<Real>::transform(Series<Real> values,
                                     const double* times,
                                     double slots_per_frame,
                                     std::size_t size)
{
    fill_grid(values, times, slots_per_frame, size);
    set_powers(size);
    const std::size_t top = strongest_index(d_powers.data(), size);
    const auto power = [&](std::size_t index) { return d_powers[index & (size - 1)]; };
    return { top, power(top + size - 1), power(top), power(top + 1) };
}

template class LineSearch<float>;
template class LineSearch<double>;

} // namespace gr::sparsefft::cpu
