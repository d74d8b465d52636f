// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/cells.h"

#include "signals/row_sums.h"

namespace gr::sparsefft {
namespace {

// The correlation of noise powers in neighbouring channels, and in frames that overlap
// by half, under Hann's window.
constexpr double next_channel = 4.0 / 9;
constexpr double next_frame = 1.0 / 36;

// A ready sum of the first of these frames, if they have one level, and how many it
// holds.
std::pair<const float*, int> longest_sum(const Cells& cells, Span frames)
{
    const FrameSums& sums = cells.sums;
    const auto suits = [&](int size, int count) {
        const float* level = &cells.level[frames.first];
        return frames.first % size == 0 && size <= frames.size() &&
               frames.first / size < count &&
               std::count(level, level + size, *level) == size;
    };
    if (constexpr int size = FrameSums::block_frames; suits(size, sums.block_count())) {
        return { sums.block(frames.first / size), size };
    }
    if (constexpr int size = FrameSums::tile_frames; suits(size, sums.tile_count())) {
        return { sums.tile(frames.first / size), size };
    }
    return { cells.rows[frames.first], 1 };
}

template <class Weight>
Profile
spectrum_of(const Cells& cells, const Box& box, const Boxes& taken, Weight weight_of)
{
    const Span span = box.channels;
    std::vector<float> sums(span.size());
    Profile profile{ span, std::vector<Profile::Place>(span.size()) };
    for (const Box& free : remainder(box, taken)) {
        float levels = 0;
        // In batches, whose reads wait for memory together.
        for (int frame = free.frames.first; frame < free.frames.end;) {
            constexpr int batch = 80;
            std::array<const float*, batch> rows;
            std::array<float, batch> weights;
            int count = 0;
            for (; count < batch && frame < free.frames.end; ++count) {
                const auto [row, frames] = longest_sum(cells, { frame, free.frames.end });
                rows[count] = row;
                weights[count] = weight_of(cells.level[frame]);
                levels +=
                    weights[count] * cells.level[frame] * static_cast<float>(frames);
                frame += frames;
            }
            add_weighted_rows(rows.data(),
                              weights.data(),
                              count,
                              cells.width,
                              free.channels.first,
                              free.channels.size(),
                              &sums[free.channels.first - span.first]);
        }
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
    for (const Box& hole : taken) {
        if (!hole.meets(box)) {
            continue;
        }
        Boxes left;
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
        pieces = std::move(left);
    }
    return pieces;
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
    std::vector<float> weights(box.channels.size());
    for (int index = 0; index < box.channels.size(); ++index) {
        weights[index] = 1 / shape[box.channels.first + index];
    }
    Profile profile{ box.frames, std::vector<Profile::Place>(box.frames.size()) };
    std::vector<float> powers(box.frames.size());
    const Boxes pieces = remainder(box, taken);
    for (const Box& free : pieces) {
        weighted_sums(&rows[free.frames.first],
                      free.frames.size(),
                      width,
                      free.channels.first,
                      &weights[free.channels.first - box.channels.first],
                      free.channels.size(),
                      powers.data());
        const auto count = static_cast<float>(free.channels.size());
        Profile::Place* places = &profile[free.frames.first];
        if (pieces.size() == 1) {
            const auto looks = static_cast<float>(looks_in(1, count));
            const float share = 1 / count;
            const float* levels = &level[free.frames.first];
            for (int index = 0; index < free.frames.size(); ++index) {
                places[index] = { share * powers[index], levels[index], looks };
            }
            return profile;
        }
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
