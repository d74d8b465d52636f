// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/frame_sums.h"

#include <algorithm>
#include <limits>
#include <vector>

namespace gr::sparsefft {

// Consecutive frames, or channels.
struct Span {
    int size() const { return end - first; }
    bool is_empty() const { return end <= first; }
    double middle() const { return (first + end - 1) / 2.0; }
    Span widened(int margin) const { return { first - margin, end + margin }; }
    Span within(Span other) const
    {
        return { std::max(first, other.first), std::min(end, other.end) };
    }
    Span hull(Span other) const
    {
        return { std::min(first, other.first), std::max(end, other.end) };
    }
    // Negative if they lie apart.
    int shared(Span other) const { return within(other).size(); }
    bool operator==(Span other) const { return first == other.first && end == other.end; }

    int first = 0;
    int end = 0;
};

struct Box {
    bool operator==(const Box& other) const
    {
        return frames == other.frames && channels == other.channels;
    }
    bool meets(const Box& other) const
    {
        return frames.shared(other.frames) > 0 && channels.shared(other.channels) > 0;
    }
    Box hull(const Box& other) const
    {
        return { frames.hull(other.frames), channels.hull(other.channels) };
    }
    Box widened(int margin) const
    {
        return { frames.widened(margin), channels.widened(margin) };
    }

    Span frames;
    Span channels;
};

using Boxes = std::vector<Box>;

// Boxes that together cover what `taken` leaves of `box`.
Boxes remainder(const Box& box, const Boxes& taken);

// A box's mean power at each of its frames, or at each of its channels.
struct Profile {
    struct Place {
        float excess() const { return power - noise; }

        float power = 0;
        float noise = 0;
        // The independent noise values that it adds to a sum. 0 if its cells are taken.
        float looks = 0;
    };

    const Place& operator[](int place) const { return places[place - span.first]; }
    Place& operator[](int place) { return places[place - span.first]; }
    double mean_excess(Span over) const;
    // Places that are taken count as the mean of the others.
    double total_excess(Span over) const;

    Span span;
    std::vector<Place> places;
};

struct ScaledRow {
    const float* values;
    float scale;
};

// One whose places all have the same looks.
Profile profile_of(Span span, ScaledRow powers, ScaledRow noise, float looks);

// Hann's window spreads noise over this many channels, as a sum of their powers sees it.
inline constexpr double channels_per_look = 35.0 / 18;

// The independent noise values in a sum over so many frames and channels.
double looks_in(double frames, double channels);

// A spectrogram's powers, with their floor. A frame's cells add up to its power in full
// scale, and noise alone has the mean level[frame] * shape[channel].
struct Cells {
    Span frames() const { return { 0, static_cast<int>(rows.size()) }; }
    Span channels() const { return { 0, width }; }
    Box clipped(const Box& box) const
    {
        return { box.frames.within(frames()), box.channels.within(channels()) };
    }
    // Whether they lie at the two ends of a complex band, which meet.
    bool wraps(Span one, Span other) const
    {
        return first_cycles == -0.5 && spacing * width == 1 &&
               one.hull(other) == channels() && -one.shared(other) > width / 4;
    }
    double sample_at(double frame) const { return first_sample + frame * hop; }
    double frame_at(double sample) const { return (sample - first_sample) / hop; }
    double cycles_at(double channel) const { return first_cycles + channel * spacing; }
    double channel_at(double cycles) const { return (cycles - first_cycles) / spacing; }

    // Each leaves out the cells that are `taken`, and weighs the others by their floor.
    Profile along_time(const Box& box, const Boxes& taken) const;
    Profile along_frequency(const Box& box, const Boxes& taken) const;
    // The same with equal weights, so that it keeps its scale.
    Profile mean_spectrum(const Box& box, const Boxes& taken) const;

    std::vector<const float*> rows;
    int width = 0;
    // The search and the floor need them. Profiles are quicker with them.
    FrameSums sums;
    std::vector<float> level;
    std::vector<float> shape;
    float passband_shape = 0;
    // What is weaker may be the converter's last bit, flickering, or a close-up's alias.
    double least_power = 0;
    double converter_step = 0;
    // Of the steady offset at 0 Hz, which the rows no longer hold.
    double offset_power = 0;
    // Frames whose samples were no numbers, or wild ones. A signal may have gone on in
    // them.
    Boxes spoiled;
    // Zeros, to stand for such a frame.
    std::vector<float> blank;

    // The middle of frame 0, counted from the stretch's first sample, and of channel 0.
    double first_sample = 0;
    double hop = 1;
    double first_cycles = 0;
    double spacing = 1;
    // The user's limit on a silence within a message, in frames.
    int longest_hold = std::numeric_limits<int>::max();
    // As in Framing.
    double nominal_rate = 1;
};

} // namespace gr::sparsefft
