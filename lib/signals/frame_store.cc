// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/frame_store.h"

#include "signals/group_sums.h"

#include <cstdint>
#include <cstring>

namespace gr::sparsefft {
namespace {

// Copies one vector. Only x86 must be told to pass its cache by. GCC would not inline the
// intrinsics for that from here.
template <std::size_t Width>
SPARSEFFT_INLINE void stream_vector(const float* values, float* out)
{
    const auto vector = cpu::Lanes<Width>::load(values);
    auto* place = reinterpret_cast<Vector<float, Width>*>(out);
#if defined(__x86_64__) && defined(__clang__)
    __builtin_nontemporal_store(vector, place);
#elif defined(__x86_64__)
    if constexpr (Width == 4) {
        asm("movntps %1, %0" : "=m"(*place) : "x"(vector));
    } else {
        asm("vmovntps %1, %0" : "=m"(*place) : "v"(vector));
    }
#else
    *place = vector;
#endif
}

template <std::size_t Width, int GroupSize>
SPARSEFFT_INLINE float store_in_groups(const FrameStore& frame)
{
    using Lanes = cpu::Lanes<Width>;
    // Magnitudes order as their bits do, and a NaN's lie above all.
    using Bits = Vector<std::int32_t, Width>;
    constexpr std::ptrdiff_t lanes = Width;
    const auto* values = reinterpret_cast<const float*>(frame.values);
    auto* kept_values = reinterpret_cast<float*>(frame.kept_values);
    const float* earlier = frame.earlier_sums;
    Bits largest{};
    for (std::ptrdiff_t first = 0; first < frame.channels; first += lanes * GroupSize) {
        const auto stored = [&](int vector) __attribute__((always_inline))
        {
            const std::ptrdiff_t at = first + vector * lanes;
            stream_vector<Width>(frame.powers + at, frame.kept_powers + at);
            stream_vector<Width>(values + 2 * at, kept_values + 2 * at);
            stream_vector<Width>(values + 2 * at + lanes, kept_values + 2 * at + lanes);
            Bits bits;
            std::memcpy(&bits, frame.samples + at, sizeof bits);
            bits &= INT32_MAX;
            largest = bits > largest ? bits : largest;
            const auto powers = Lanes::load(frame.powers + at);
            const auto peaks = Lanes::load(frame.peaks + at);
            Lanes::store(powers > peaks ? powers : peaks, frame.peaks + at);
            Lanes::store(Lanes::load(earlier + at) + powers, frame.sums + at);
            return powers;
        };
        Lanes::store(sums_of_runs<Width, GroupSize>(stored, 0),
                     frame.groups + first / GroupSize);
    }
    std::int32_t bits = 0;
    for (std::size_t lane = 0; lane < Width; ++lane) {
        bits = std::max(bits, std::int32_t{ largest[lane] });
    }
    float magnitude = 0;
    std::memcpy(&magnitude, &bits, sizeof magnitude);
    return magnitude;
}

} // namespace

float store(const FrameStore& frame)
{
    return vectorised([frame](auto lanes) {
        float largest = 0;
        with_group_size(frame.group_size, [&](auto size) {
            largest = store_in_groups<decltype(lanes)::value, size()>(frame);
        });
        return largest;
    });
}

} // namespace gr::sparsefft
