// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/cell_floor.h"

#include "signals/floor_shape.h"
#include "signals/leveller.h"
#include "signals/quantile.h"
#include "signals/row_sums.h"

#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <optional>

namespace gr::sparsefft {
namespace {

using Row = std::vector<float>;

// The top of a passband is taken as what this share of the channels lie under.
constexpr double top_share = 0.9;
// What lies 30 dB under its noise has leaked, or been aliased, out of the passband.
constexpr float deep_stop_band = 1e-3F;

class ShapeFitter
{
public:
    ShapeFitter(const Cells& cells, const std::vector<Block>& blocks, bool is_audio)
        : d_width(cells.width),
          d_is_audio(is_audio),
          d_channel_hz(cells.nominal_rate * cells.spacing)
    {
        Row largest;
        largest.reserve(blocks.size());
        for (const Block& block : blocks) {
            largest.push_back(block.weight * largest_magnitude(block.sums, cells.width));
        }
        const float usual =
            std::max(quantile(largest, 0.9), static_cast<float>(cells.offset_power));
        d_least = std::max(d_least, rounding * usual);
    }

    float least() const { return d_least; }

    Row operator()(const std::vector<Block>& blocks) const
    {
        Row quiet = quiet_spectrum(blocks, d_width);
        for (float& power : quiet) {
            power = std::max(power, d_least);
        }
        return floor_under(quiet, d_is_audio, d_channel_hz);
    }

private:
    int d_width;
    bool d_is_audio;
    double d_channel_hz;
    float d_least = 100 * std::numeric_limits<float>::min();
};

// The shape may change with the level, as when a packet drives the receiver into
// clipping. The higher of two then makes no signal of either.
Row higher_of(Row shape, const Row& other)
{
    Row ratios(shape.size());
    std::transform(
        shape.begin(), shape.end(), other.begin(), ratios.begin(), std::divides());
    const float scale = quantile(ratios, 0.5);
    for (std::size_t channel = 0; channel < shape.size(); ++channel) {
        shape[channel] = std::max(shape[channel], scale * other[channel]);
    }
    return shape;
}

// An AGC turns the noise down beside a wide signal, which leaves that signal's hump in
// each channel's quietest. The true shape is then that of the times with the most power
// beside the hump, is flatter, and is hardly higher.
std::optional<Row> shape_at_full_gain(const std::vector<Block>& blocks,
                                      const Row& quietest,
                                      const Leveller& leveller,
                                      const ShapeFitter& fit)
{
    constexpr float doubled = 2;
    const auto is_loud = [&](const Block& block) {
        return leveller.reaches(block, doubled);
    };
    if (std::none_of(blocks.begin(), blocks.end(), is_loud)) {
        return {};
    }
    Row loudness;
    for (const Block& block : blocks) {
        loudness.push_back(leveller.loudness_of(block));
    }
    const float least = std::max(quantile(loudness, 0.85), doubled);
    std::vector<Block> loud;
    for (std::size_t index = 0; index < blocks.size(); ++index) {
        if (loudness[index] >= least) {
            loud.push_back(blocks[index]);
        }
    }
    if (loud.empty()) {
        return {};
    }
    // Each is taken against its own top.
    Row shape = fit(loud);
    const float top = quantile(shape, top_share);
    const float old_top = quantile(quietest, top_share);
    double flatter = 0;
    for (std::size_t channel = 0; channel < shape.size(); ++channel) {
        flatter += std::log(shape[channel] / top * old_top / quietest[channel]);
    }
    const bool is_flatter = flatter > std::log(1.25) * static_cast<double>(shape.size());
    return is_flatter && top < 4 * quantile(quiet_spectrum(
                                                blocks, static_cast<int>(shape.size())),
                                            top_share)
               ? std::optional(shape)
               : std::nullopt;
}

// A wide signal that was seen to start is no passband, however long it goes on.
void lower_to_known(const KnownFloor& known, Row& shape)
{
    if (known.hidden.empty()) {
        return;
    }
    Row ratios(shape.size());
    std::transform(
        shape.begin(), shape.end(), known.shape.begin(), ratios.begin(), std::divides());
    const float scale = quantile(ratios, 0.1);
    // Where the two agree the new one is kept, or their errors would add up over time.
    constexpr float raised = 1.5F;
    for (const Span& span : known.hidden) {
        for (int channel = span.first; channel < span.end; ++channel) {
            shape[channel] = ratios[channel] > raised * scale
                                 ? scale * known.shape[channel]
                                 : shape[channel];
        }
    }
}

// Returns whether they differ.
bool set_rough_levels(std::vector<Block>& blocks, const std::vector<Leveller::Free>& free)
{
    constexpr float moving = 1.25F;
    Row levels(free.size());
    std::transform(
        free.begin(), free.end(), levels.begin(), std::mem_fn(&Leveller::Free::level));
    const float typical = quantile(levels, 0.5);
    for (std::size_t index = 0; index < blocks.size(); ++index) {
        blocks[index].level = levels[index] / typical;
    }
    const auto [low, high] = std::minmax_element(levels.begin(), levels.end());
    return *high > moving * *low;
}

// An FM receiver without a carrier hisses from 0 Hz up, far louder than with one, and in
// another shape. The level then follows that hiss.
void raise_to_hiss(const std::vector<Block>& blocks, Cells& cells)
{
    constexpr double voice_hz = 2500;
    constexpr int least_channels = 6;
    constexpr float louder = 4;
    const auto end = static_cast<int>(voice_hz / (cells.nominal_rate * cells.spacing));
    if (end < least_channels || end > cells.width) {
        return;
    }
    const Row general = cells.level;
    for (const Block& block : blocks) {
        Row levels(end);
        for (int channel = 0; channel < end; ++channel) {
            levels[channel] = block.weight * block.sums[channel] / cells.shape[channel];
        }
        if (*std::min_element(levels.begin() + 1, levels.end()) <
            louder * general[block.frames.first]) {
            continue;
        }
        const float hiss = quantile(levels, 0.8);
        const Span near =
            block.frames.widened(block.frames.size() / 2).within(cells.frames());
        for (int frame = near.first; frame < near.end; ++frame) {
            cells.level[frame] = std::max(cells.level[frame], hiss);
        }
    }
}

// A wild sample outweighs all else in any sum over its frames, which are flat.
void spoil_glitches(Cells& cells)
{
    constexpr float wild = 1e5F;
    constexpr float flat = 30;
    const float usual = quantile(cells.level, 0.5);
    for (int frame = 0; frame < cells.frames().end; ++frame) {
        if (cells.level[frame] > wild * usual &&
            largest_magnitude(cells.rows[frame], cells.width) <
                flat * cells.level[frame] * cells.passband_shape) {
            cells.level[frame] = usual;
            cells.blank.resize(cells.width);
            cells.rows[frame] = cells.blank.data();
            cells.spoiled.push_back({ { frame, frame + 1 }, cells.channels() });
        }
    }
    if (!cells.blank.empty()) {
        cells.sums = FrameSums(cells.rows, cells.width);
    }
}

void set_limits(Cells& cells)
{
    // Noise of under a third of a step does not dither the converter. Its error is then
    // no longer white, and all of its power may gather in one place.
    const double of_a_step = cells.converter_step * cells.converter_step;
    const double noise = quantile(cells.level, 0.25) *
                         std::accumulate(cells.shape.begin(), cells.shape.end(), 0.0);
    cells.least_power = noise < of_a_step / 4 ? of_a_step / 2 : 0;
    cells.passband_shape = quantile(cells.shape, top_share);
    for (float& power : cells.shape) {
        power = std::max(power, deep_stop_band * cells.passband_shape);
    }
}

} // namespace

void fit_floor(Cells& cells, bool is_audio, const KnownFloor& known)
{
    cells.level.assign(cells.rows.size(), 1);
    cells.shape.assign(cells.width, 1);
    std::vector<Block> blocks = blocks_of(cells);
    if (blocks.empty()) {
        return;
    }
    const ShapeFitter fit(cells, blocks, is_audio);
    cells.shape = fit(blocks);
    if (const std::optional<Row> shape =
            shape_at_full_gain(blocks, cells.shape, { cells.shape, cells.sums }, fit)) {
        cells.shape = *shape;
    }
    const Row first_shape = cells.shape;
    Leveller leveller(cells.shape, cells.sums);
    std::vector<Leveller::Free> free = leveller.free_in(blocks);
    // Where the level moves, the quiet times were merely those of low gain.
    if (set_rough_levels(blocks, free)) {
        cells.shape = higher_of(fit(blocks), cells.shape);
    }
    lower_to_known(known, cells.shape);
    if (cells.shape != first_shape) {
        leveller = Leveller(cells.shape, cells.sums);
        free = leveller.free_in(blocks);
    }
    for (std::size_t index = 0; index < blocks.size(); ++index) {
        leveller.set_levels(blocks[index], free[index], cells);
    }
    if (is_audio) {
        raise_to_hiss(blocks, cells);
        // At 0 Hz real samples have one degree of freedom, so they scatter far more.
        cells.shape[0] *= 2;
    }
    set_limits(cells);
    for (float& level : cells.level) {
        level = std::max(level, fit.least() / cells.passband_shape);
    }
    spoil_glitches(cells);
}

} // namespace gr::sparsefft
