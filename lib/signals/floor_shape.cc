// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/floor_shape.h"

#include "core/vector_code.h"
#include "cpu/lanes.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace gr::sparsefft {
namespace {

using Row = std::vector<float>;

// What lasts, and fills this share of the band, is the receiver's passband.
constexpr int passband_parts = 3;
// Every voice filter passes these frequencies.
constexpr double voice_low_hz = 500;
constexpr double voice_high_hz = 2000;
// Filters ripple by 2 dB, and a passband's round top rises by 6 dB.
constexpr float ripple = 1.6F;
constexpr float round_top = 4;

// The sorted values of a sliding window, for each of several stretches of a row. They go
// side by side and without branches, so that each is a lane of a vector.
constexpr int stretches = 16;
using Across = std::array<float, stretches>;

// The last of `sorted` is infinite, and stays so.
void replace_in_sorted(std::vector<Across>& sorted, const Across& old, const Across& next)
{
    vectorised([&sorted, old, next](auto lanes) {
        using Lanes = cpu::Lanes<lanes()>;
        Across* ranks = sorted.data();
        const std::size_t count = sorted.size() - 1;
        for (std::size_t first = 0; first < stretches; first += lanes()) {
            const auto leaving = Lanes::load(&old[first]);
            const auto coming = Lanes::load(&next[first]);
            auto lower = decltype(coming){} - HUGE_VALF;
            for (std::size_t rank = 0; rank < count; ++rank) {
                const auto here = Lanes::load(&ranks[rank][first]);
                const auto kept =
                    here < leaving ? here : Lanes::load(&ranks[rank + 1][first]);
                const auto capped = kept < coming ? kept : coming;
                Lanes::store(lower > capped ? lower : capped, &ranks[rank][first]);
                lower = kept;
            }
        }
    });
}

// It removes lines, and keeps a filter's edge where it is.
Row running_median(const Row& values, int reach)
{
    const int count = static_cast<int>(values.size());
    const int length = (count + stretches - 1) / stretches;
    const int size = 2 * reach + 1;
    Across unfilled;
    unfilled.fill(HUGE_VALF);
    std::vector<Across> inputs(length + size - 1);
    for (int stretch = 0; stretch < stretches; ++stretch) {
        for (int step = 0; step < length + size - 1; ++step) {
            // Mirrored, so that no one channel is the median at an end.
            const int index = std::abs(stretch * length + step - reach);
            inputs[step][stretch] =
                values[std::max(count - 1 - std::abs(count - 1 - index), 0)];
        }
    }
    std::vector<Across> sorted(size + 1, unfilled);
    Row medians(static_cast<std::size_t>(length) * stretches);
    for (int step = 0; step < length + size - 1; ++step) {
        replace_in_sorted(
            sorted, step < size ? unfilled : inputs[step - size], inputs[step]);
        if (const int place = step + 1 - size; place >= 0) {
            for (int stretch = 0; stretch < stretches; ++stretch) {
                medians[stretch * length + place] = sorted[reach][stretch];
            }
        }
    }
    medians.resize(count);
    return medians;
}

// Each becomes the pick of the `width` values from it on, as far as they go.
template <class Pick>
void pick_ahead(Row& values, int width, Pick pick)
{
    const int count = static_cast<int>(values.size());
    for (int done = 1; done < width;) {
        const int step = std::min(done, width - done);
        vectorised([=, row = values.data()] {
            for (int index = 0; index + step < count; ++index) {
                row[index] = pick(row[index], row[index + step]);
            }
        });
        done += step;
    }
}

// The morphological opening: all that is narrower than `width` is cut off.
Row opened(Row values, int width)
{
    pick_ahead(
        values, width, [](float one, float other) { return std::min(one, other); });
    std::fill(values.end() - (width - 1), values.end(), 0.0F);
    std::reverse(values.begin(), values.end());
    pick_ahead(
        values, width, [](float one, float other) { return std::max(one, other); });
    std::reverse(values.begin(), values.end());
    return values;
}

// The opening by every span that holds the channels from `low` to `high`.
void raise_to_voice_band(const Row& values, int low, int high, Row& floor)
{
    const float inside = *std::min_element(&values[low], &values[high] + 1);
    float least = inside;
    for (int channel = low; channel < static_cast<int>(values.size()); ++channel) {
        least = std::min(least, values[channel]);
        floor[channel] = std::max(floor[channel], least);
    }
    least = inside;
    for (int channel = low; channel >= 0; --channel) {
        least = std::min(least, values[channel]);
        floor[channel] = std::max(floor[channel], least);
    }
}

// Gives back to the floor the humps that are a filter's, and no signal's.
void follow_ripple(const Row& values, int passband, Row& floor)
{
    const int count = static_cast<int>(values.size());
    // A signal's hump ends where it has sunk this near to the floor.
    constexpr float foot = 1.15F;
    for (int first = 0; first < count;) {
        int end = first;
        float rise = 1;
        for (; end < count && values[end] > foot * floor[end]; ++end) {
            rise = std::max(rise, values[end] / floor[end]);
        }
        end = std::max(end, first + 1);
        int upper_half = 0;
        for (int channel = first; channel < end; ++channel) {
            upper_half += values[channel] > std::sqrt(rise) * floor[channel] ? 1 : 0;
        }
        if (rise < ripple || (rise < round_top && 2 * upper_half >= passband)) {
            std::copy(&values[first], &values[end - 1] + 1, &floor[first]);
        }
        first = end;
    }
}

} // namespace

Row floor_under(const Row& spectrum, bool is_audio, double channel_hz)
{
    const int count = static_cast<int>(spectrum.size());
    const Row smooth = running_median(spectrum, std::max(count / 64, 6));
    const int passband = count / passband_parts;
    Row floor = opened(smooth, passband);
    if (const double high = voice_high_hz / channel_hz; is_audio && high < passband) {
        raise_to_voice_band(smooth,
                            static_cast<int>(voice_low_hz / channel_hz),
                            static_cast<int>(high),
                            floor);
    }
    follow_ripple(smooth, passband, floor);
    return floor;
}

} // namespace gr::sparsefft
