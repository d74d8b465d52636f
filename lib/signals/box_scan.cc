// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/box_scan.h"

#include "core/vector_code.h"

#include <cmath>

namespace gr::sparsefft {
namespace {

// Calls visit(first, count, tiles) for each width: where its pairs lie in a row, and how
// many of the smallest tiles make one of its own. The last pair of each lacks a partner.
template <class Visit>
SPARSEFFT_INLINE void for_each_width(const BoxScan::Layout& layout, Visit visit)
{
    for (int first = 0, tiles = 1; 2 * tiles <= layout.widest; tiles *= 2) {
        visit(first, layout.width / tiles, tiles);
        first += layout.width / tiles;
    }
}

void pair_up(const BoxScan::Layout& layout, const float* smallest, float* row)
{
    vectorised([=, &layout] {
        const float* narrower = nullptr;
        for_each_width(layout, [&](int first, int count, int tiles) {
            float* pairs = row + first;
            if (tiles == 1) {
                SPARSEFFT_INDEPENDENT
                for (std::ptrdiff_t index = 0; index < count - 1; ++index) {
                    pairs[index] = smallest[index] + smallest[index + 1];
                }
            } else {
                SPARSEFFT_INDEPENDENT
                for (std::ptrdiff_t index = 0; index < count - 1; ++index) {
                    pairs[index] = narrower[2 * index] + narrower[2 * index + 2];
                }
            }
            pairs[count - 1] = 0;
            narrower = pairs;
        });
    });
}

// Whether any of the sums passes.
bool add_and_test(const float* one,
                  const float* other,
                  const std::vector<float>& thresholds,
                  float* sums)
{
    return vectorised([=, &thresholds] {
        int passes = 0;
        const float* limits = thresholds.data();
        const std::size_t count = thresholds.size();
        SPARSEFFT_INDEPENDENT
        for (std::size_t index = 0; index < count; ++index) {
            sums[index] = one[index] + other[index];
            passes |= sums[index] > limits[index] ? 1 : 0;
        }
        return passes != 0;
    });
}

bool any_passes(const float* sums, int count, float threshold)
{
    return vectorised([=] {
        int passes = 0;
        for (int index = 0; index < count; ++index) {
            passes |= sums[index] > threshold ? 1 : 0;
        }
        return passes != 0;
    });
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
        for_each_width(layout, [&](int first, int count, int tiles) {
            const double looks =
                looks_in(2 * length * layout.frames, 2 * tiles * layout.channels);
            scale.thresholds.resize(
                first + count,
                static_cast<float>(4 * length * tiles * cfar_threshold(looks)));
        });
        scale.last = d_row = d_sums = scale.thresholds;
    }
}

void BoxScan::add(const float* tiles)
{
    if (d_row.empty()) {
        return;
    }
    pair_up(d_layout, tiles, d_row.data());
    int length = 1;
    for (Scale& scale : d_scales) {
        if (++scale.count > 1 &&
            add_and_test(
                scale.last.data(), d_row.data(), scale.thresholds, d_sums.data())) {
            add_seeds(scale, length);
        }
        std::swap(scale.last, d_row);
        if (scale.count % 2 == 1) {
            return;
        }
        std::swap(d_row, d_sums);
        length *= 2;
    }
}

void BoxScan::add_seeds(const Scale& scale, int length)
{
    const int frames = length * d_layout.frames;
    const Span during{ (scale.count - 2) * frames, scale.count * frames };
    for_each_width(d_layout, [&](int first, int count, int tiles) {
        const float threshold = scale.thresholds[first];
        if (!any_passes(&d_sums[first], count, threshold)) {
            return;
        }
        const int channels = tiles * d_layout.channels;
        float best = 0;
        int place = 0;
        for (int index = 0; index < count; ++index) {
            if (const float sum = d_sums[first + index]; sum > threshold) {
                place = sum > best ? index : place;
                best = std::max(best, sum);
            } else if (best > 0) {
                d_seeds.push_back(
                    { best / static_cast<float>(4 * length * tiles),
                      { during, { place * channels, (place + 2) * channels } } });
                best = 0;
            }
        }
    });
}

} // namespace gr::sparsefft
