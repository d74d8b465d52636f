// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/cells.h"

#include "core/vector_code.h"
#include "signals/row_sums.h"
#include "signals/scratch_row.h"

#include <array>
#include <cstdint>
#include <cstring>

namespace gr::sparsefft {
namespace {

// The correlation of noise powers in neighbouring channels, and in frames that overlap
// by half, under Hann's window.
constexpr double next_channel = 4.0 / 9;
constexpr double next_frame = 1.0 / 36;

// Whether so many values are all the same.
template <int Count>
bool are_level(const float* values)
{
    using Bits = Vector<std::uint64_t, 2>;
    constexpr int in_a_vector = sizeof(Bits) / sizeof(float);
    const auto bits_at = [values](int index) {
        Bits bits;
        std::memcpy(&bits, values + index, sizeof bits);
        return bits;
    };
    Bits differences = bits_at(0) ^ bits_at(1);
    for (int index = in_a_vector; index < Count; index += in_a_vector) {
        differences |= bits_at(0) ^ bits_at(index);
    }
    return (differences[0] | differences[1]) == 0;
}

// A ready sum of the first of these frames, if they have one level, and how many it
// holds.
SPARSEFFT_INLINE std::pair<const float*, int> longest_sum(const Cells& cells, Span frames)
{
    const FrameSums& sums = cells.sums;
    const float* level = &cells.level[frames.first];
    const auto suits = [&](int size, int count) {
        return frames.first % size == 0 && size <= frames.size() &&
               frames.first / size < count;
    };
    if (constexpr int size = FrameSums::block_frames;
        suits(size, sums.block_count()) && are_level<size>(level)) {
        return { sums.block(frames.first / size), size };
    }
    if (constexpr int size = FrameSums::tile_frames;
        suits(size, sums.tile_count()) && are_level<size>(level)) {
        return { sums.tile(frames.first / size), size };
    }
    return { cells.rows[frames.first], 1 };
}

// Adds each of the box's channels to its sum. Returns the same sum of the levels.
template <class Weight>
float add_frames(const Cells& cells, const Box& box, Weight weight_of, float* sums)
{
    float levels = 0;
    // In batches, whose reads wait for memory together.
    for (int frame = box.frames.first; frame < box.frames.end;) {
        constexpr int batch = 80;
        std::array<const float*, batch> rows;
        std::array<float, batch> weights;
        int count = 0;
        for (; count < batch && frame < box.frames.end; ++count) {
            const auto [row, frames] = longest_sum(cells, { frame, box.frames.end });
            rows[count] = row;
            weights[count] = weight_of(cells.level[frame]);
            levels += weights[count] * cells.level[frame] * static_cast<float>(frames);
            frame += frames;
        }
        add_weighted_rows(rows.data(),
                          weights.data(),
                          count,
                          cells.width,
                          box.channels.first,
                          box.channels.size(),
                          sums);
    }
    return levels;
}

bool is_free(const Box& box, const Boxes& taken)
{
    return box.meets(box) &&
           std::none_of(taken.begin(), taken.end(), [&](const Box& hole) {
               return hole.meets(box);
           });
}

template <class Weight>
Profile
spectrum_of(const Cells& cells, const Box& box, const Boxes& taken, Weight weight_of)
{
    const Span span = box.channels;
    ScratchRow sums(span.size());
    std::fill_n(sums.data(), span.size(), 0.0F);
    if (is_free(box, taken)) {
        const float levels = add_frames(cells, box, weight_of, sums.data());
        const auto count = static_cast<float>(box.frames.size());
        return profile_of(span,
                          { sums.data(), 1 / count },
                          { &cells.shape[span.first], levels / count },
                          static_cast<float>(looks_in(count, 1) / channels_per_look));
    }
    Profile profile{ span, std::vector<Profile::Place>(span.size()) };
    for (const Box& free : remainder(box, taken)) {
        const float levels =
            add_frames(cells, free, weight_of, &sums[free.channels.first - span.first]);
        for (int channel = free.channels.first; channel < free.channels.end; ++channel) {
            profile[channel].noise += levels * cells.shape[channel];
            profile[channel].looks += static_cast<float>(free.frames.size());
        }
    }
    float last_count = 0;
    float looks = 0;
    for (int channel = span.first; channel < span.end; ++channel) {
        Profile::Place& place = profile[channel];
        if (const float count = place.looks; count > 0) {
            looks = count == last_count
                        ? looks
                        : static_cast<float>(looks_in(count, 1) / channels_per_look);
            last_count = count;
            place = { sums[channel - span.first] / count, place.noise / count, looks };
        }
    }
    return profile;
}

} // namespace

Boxes remainder(const Box& box, const Boxes& taken)
{
    if (box.frames.is_empty() || box.channels.is_empty()) {
        return {};
    }
    Boxes pieces{ box };
    Boxes left;
    for (const Box& hole : taken) {
        if (!hole.meets(box)) {
            continue;
        }
        left.clear();
        left.reserve(pieces.size() + 3);
        for (const Box& piece : pieces) {
            if (!hole.meets(piece)) {
                left.push_back(piece);
                continue;
            }
            const Span during = piece.frames.within(hole.frames);
            for (const Box& side :
                 { Box{ { piece.frames.first, during.first }, piece.channels },
                   Box{ { during.end, piece.frames.end }, piece.channels },
                   Box{ during, { piece.channels.first, hole.channels.first } },
                   Box{ during, { hole.channels.end, piece.channels.end } } }) {
                if (!side.frames.is_empty() && !side.channels.is_empty()) {
                    left.push_back(side);
                }
            }
        }
        std::swap(pieces, left);
    }
    return pieces;
}

Profile profile_of(Span span, ScaledRow powers, ScaledRow noise, float looks)
{
    Profile profile{ span, std::vector<Profile::Place>(span.size()) };
    vectorised([=, places = profile.places.data()] {
        SPARSEFFT_INDEPENDENT
        for (int index = 0; index < span.size(); ++index) {
            places[index].power = powers.scale * powers.values[index];
            places[index].noise = noise.scale * noise.values[index];
            places[index].looks = looks;
        }
    });
    return profile;
}

double Profile::mean_excess(Span over) const
{
    over = over.within(span);
    double sum = 0;
    int count = 0;
    for (int place = over.first; place < over.end; ++place) {
        sum += (*this)[place].excess();
        count += (*this)[place].looks > 0 ? 1 : 0;
    }
    return count > 0 ? sum / count : 0;
}

double Profile::total_excess(Span over) const
{
    return mean_excess(over) * std::max(over.shared(span), 0);
}

double looks_in(double frames, double channels)
{
    const double spread = channels + 2 * next_channel * std::max(channels - 1, 0.0) +
                          2 * next_frame * std::max(channels - 2, 0.0);
    return frames * frames / (frames + 2 * next_frame * (frames - 1)) * channels *
           channels / spread;
}

Profile Cells::along_time(const Box& box, const Boxes& taken) const
{
    ScratchRow weights(box.channels.size());
    for (int index = 0; index < box.channels.size(); ++index) {
        weights[index] = 1 / shape[box.channels.first + index];
    }
    ScratchRow powers(box.frames.size());
    const auto sum_channels = [&](const Box& free) {
        weighted_sums(&rows[free.frames.first],
                      free.frames.size(),
                      width,
                      free.channels.first,
                      &weights[free.channels.first - box.channels.first],
                      free.channels.size(),
                      powers.data());
        return static_cast<float>(free.channels.size());
    };
    if (is_free(box, taken)) {
        const float count = sum_channels(box);
        return profile_of(box.frames,
                          { powers.data(), 1 / count },
                          { &level[box.frames.first], 1 },
                          static_cast<float>(looks_in(1, count)));
    }
    Profile profile{ box.frames, std::vector<Profile::Place>(box.frames.size()) };
    for (const Box& free : remainder(box, taken)) {
        const float count = sum_channels(free);
        Profile::Place* places = &profile[free.frames.first];
        for (int index = 0; index < free.frames.size(); ++index) {
            places[index].power += powers[index];
            places[index].looks += count;
        }
    }
    float last_count = 0;
    float looks = 0;
    for (int frame = box.frames.first; frame < box.frames.end; ++frame) {
        Profile::Place& place = profile[frame];
        if (const float count = place.looks; count > 0) {
            looks = count == last_count ? looks : static_cast<float>(looks_in(1, count));
            last_count = count;
            place = { place.power / count, level[frame], looks };
        }
    }
    return profile;
}

Profile Cells::along_frequency(const Box& box, const Boxes& taken) const
{
    return spectrum_of(*this, box, taken, [](float noise) { return 1 / noise; });
}

Profile Cells::mean_spectrum(const Box& box, const Boxes& taken) const
{
    return spectrum_of(*this, box, taken, [](float /*noise*/) { return 1.0F; });
}

} // namespace gr::sparsefft
