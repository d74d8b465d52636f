// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/line_search.h"

#include "algorithm/stages/line_search.h"
#include "core/vector_code.h"
#include "cpu/shared_cache.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace gr::sparsefft::cpu {
namespace {

std::size_t strongest_index(const std::complex<float>* values, std::size_t count)
{
    return vectorised([=]() -> std::size_t {
        // A power's bits rise with it, so with the index below them one maximum finds
        // both.
        const auto* parts = reinterpret_cast<const float*>(values);
        std::int64_t best = 0;
        for (std::size_t index = 0; index < count; ++index) {
            const float power = squared(parts[2 * index]) + squared(parts[2 * index + 1]);
            std::uint32_t bits = 0;
            std::memcpy(&bits, &power, sizeof bits);
            best = std::max(
                best, static_cast<std::int64_t>(std::uint64_t{ bits } << 32U | index));
        }
        return static_cast<std::uint32_t>(best);
    });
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
    : d_grid(2 * plan.widest_search()), d_outputs(plan.widest_search())
{
    for (std::size_t size = narrowest_search; size <= d_outputs.size(); size *= 2) {
        if (std::is_same_v<Real, float> && LaneFft::takes(size)) {
            d_lane_ffts.push_back(shared<LaneFft>(size));
        } else {
            d_ffts.push_back(shared<Fft<Real>>(size, FftInput::complex));
        }
    }
}

template <class Real>
void LineSearch<Real>::transform_grid(std::size_t size)
{
    const auto doublings =
        static_cast<std::size_t>(__builtin_ctzll(size / narrowest_search));
    if (doublings < d_ffts.size()) {
        d_ffts[doublings]->run(d_grid.data(), d_outputs.data());
    } else if constexpr (std::is_same_v<Real, float>) {
        FrameWork work;
        work.samples = d_grid.data();
        work.channels = reinterpret_cast<Phasor<float>*>(d_outputs.data());
        work.scratch = d_grid.data();
        d_lane_ffts[doublings - d_ffts.size()]->run(work);
    }
}

template <class Real>
GridPeak LineSearch<Real>::transform(Series<Real> values,
                                     const double* times,
                                     double slots_per_frame,
                                     std::size_t size)
{
    std::fill_n(d_grid.data(), 2 * size, Real{ 0 });
    // The frames of a slot follow each other. Reading its sum back would stall, since the
    // processor cannot foresee which do.
    auto* grid = reinterpret_cast<Phasor<Real>*>(d_grid.data());
    Phasor<Real> sum{};
    for (std::size_t frame = 0, last = 0; frame < values.size; ++frame) {
        const std::size_t slot = slot_of(times[frame], slots_per_frame);
        sum = sum * static_cast<Real>(slot == last) + values[frame];
        grid[slot] = sum;
        last = slot;
    }
    transform_grid(size);

    const std::size_t top = strongest_index(d_outputs.data(), size);
    const auto power = [&](std::size_t index) -> double {
        return std::norm(d_outputs[index & (size - 1)]);
    };
    return { top, power(top + size - 1), power(top), power(top + 1) };
}

template class LineSearch<float>;
template class LineSearch<double>;

} // namespace gr::sparsefft::cpu
