// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/box_scan.h"

#include "core/vector_code.h"
#include "cpu/lanes.h"

#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>
#include <utility>

namespace gr::sparsefft {
namespace {

// Each width's pairs are padded with zeros to whole vectors, of any processor.
constexpr int padding = BoxScan::overrun;

int padded(int count) { return (count + padding - 1) / padding * padding; }

// Calls visit(first, count, tiles) for each width: where its pairs lie in a row, and how
// many of the smallest tiles make one of its own. The last pair of each lacks a partner.
template <class Visit>
SPARSEFFT_INLINE void for_each_width(const BoxScan::Layout& layout, Visit visit)
{
    for (int first = 0, tiles = 1, count = layout.width; 2 * tiles <= layout.widest;
         first += padded(count), tiles *= 2, count /= 2) {
        visit(first, count, tiles);
    }
}

// Each lane takes the next one's value, and the last takes the first of `next`.
template <class Floats, std::size_t... Lane>
SPARSEFFT_INLINE Floats shifted(const Floats& values,
                                const Floats& next,
                                std::index_sequence<Lane...> /*all*/)
{
#if __has_builtin(__builtin_shufflevector)
    return __builtin_shufflevector(values, next, (Lane + 1)...);
#else
    return __builtin_shuffle(values, next, decltype(values < next){ (Lane + 1)... });
#endif
}

// It reads each vector just as it was written. Any other read would wait for the write.
template <std::size_t Width>
SPARSEFFT_INLINE void
pair_up(const BoxScan::Layout& layout, const float* smallest, float* row)
{
    using Lanes = cpu::Lanes<Width>;
    using Floats = Vector<float, Width>;
    static constexpr std::array<float, padding> numbers{ 0, 1, 2,  3,  4,  5,  6,  7,
                                                         8, 9, 10, 11, 12, 13, 14, 15 };
    const float* narrower = nullptr;
    for_each_width(layout, [&](int first, int count, int tiles) {
        const auto tiles_at = [&](std::ptrdiff_t index) __attribute__((always_inline))
        {
            return tiles == 1
                       ? Lanes::load(smallest + index)
                       : Lanes::from_lanes(Lanes::load_pairs(narrower + 2 * index).re);
        };
        constexpr std::make_index_sequence<Width> all;
        float* pairs = row + first;
        Floats values = tiles_at(0);
        std::ptrdiff_t index = 0;
        for (; index + std::ptrdiff_t{ Width } < count; index += Width) {
            const Floats next = tiles_at(index + Width);
            Lanes::store(values + shifted(values, next, all), pairs + index);
            values = next;
        }
        const auto last = static_cast<float>(count - 1 - index);
        const Floats sums = values + shifted(values, values, all);
        Lanes::store(Lanes::load(numbers.data()) < last ? sums : 0, pairs + index);
        narrower = pairs;
    });
}

// Whether any of the sums passes.
template <std::size_t Width>
SPARSEFFT_INLINE bool add_and_test(const BoxScan::Layout& layout,
                                   const float* one,
                                   const float* other,
                                   const float* thresholds,
                                   float* sums)
{
    using Lanes = cpu::Lanes<Width>;
    Vector<float, Width> passes{};
    for_each_width(layout, [&](int first, int count, int /*tiles*/) {
        const float threshold = *thresholds++;
        for (std::ptrdiff_t index = first; index < first + count; index += Width) {
            const auto sum = Lanes::load(one + index) + Lanes::load(other + index);
            Lanes::store(sum, sums + index);
            passes = sum > threshold ? sum : passes;
        }
    });
    std::array<std::uint64_t, Width / 2> bits{};
    std::memcpy(bits.data(), &passes, sizeof passes);
    return std::accumulate(bits.begin(), bits.end(), std::uint64_t{}, std::bit_or()) != 0;
}

} // namespace

double cfar_threshold(double looks)
{
    constexpr double deviations = 6.7;
    // No floor is known better than this, however long one looks.
    constexpr double floor_error = 1.15;
    // Wilson and Hilferty: the cube root of a gamma variable is nearly normal.
    const double root = 1 - 1 / (9 * looks) + deviations / (3 * std::sqrt(looks));
    return floor_error * root * root * root;
}

BoxScan::BoxScan(const Layout& layout) : d_layout(layout)
{
    for (int length = 1; 2 * length <= layout.longest; length *= 2) {
        Scale& scale = d_scales.emplace_back();
        for_each_width(layout, [&](int /*first*/, int /*count*/, int tiles) {
            const double looks =
                looks_in(2 * length * layout.frames, 2 * tiles * layout.channels);
            scale.thresholds.push_back(
                static_cast<float>(4 * length * tiles * cfar_threshold(looks)));
        });
    }
    // Pairing goes past the end of a row.
    std::size_t stride = std::size_t{ 2 } * padding;
    for_each_width(layout, [&](int /*first*/, int count, int /*tiles*/) {
        stride += padded(count);
    });
    d_storage = Buffer<float>((d_scales.size() + 2) * stride);
    std::fill_n(d_storage.data(), d_storage.size(), 0.0F);
    d_row = d_storage.data();
    d_sums = d_row + stride;
    for (std::size_t index = 0; index < d_scales.size(); ++index) {
        d_scales[index].last = d_sums + (index + 1) * stride;
    }
}

void BoxScan::add(const float* tiles)
{
    vectorised([this, tiles, layout = d_layout](auto lanes) {
        pair_up<lanes()>(layout, tiles, d_row);
        int length = 1;
        for (Scale& scale : d_scales) {
            if (++scale.count > 1 &&
                add_and_test<lanes()>(
                    layout, scale.last, d_row, scale.thresholds.data(), d_sums)) {
                add_seeds(scale, length);
            }
            std::swap(scale.last, d_row);
            if (scale.count % 2 == 1) {
                return;
            }
            std::swap(d_row, d_sums);
            length *= 2;
        }
    });
}

__attribute__((noinline)) void BoxScan::add_seeds(const Scale& scale, int length)
{
    const int frames = length * d_layout.frames;
    const Span during{ (scale.count - 2) * frames, scale.count * frames };
    auto threshold = scale.thresholds.begin();
    for_each_width(d_layout, [&](int first, int count, int tiles) {
        const int channels = tiles * d_layout.channels;
        const float* sums = d_sums + first;
        for_each_peak(sums, count - 1, *threshold++, [&](Span, int peak) {
            d_seeds.push_back({ sums[peak] / static_cast<float>(4 * length * tiles),
                                { during, { peak * channels, (peak + 2) * channels } } });
        });
    });
}

} // namespace gr::sparsefft
