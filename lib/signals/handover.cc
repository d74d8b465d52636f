// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/handover.h"

#include <cmath>

namespace gr::sparsefft {
namespace {

// The frames beside an edge that show where the power went, and those that show where it
// was not before.
constexpr int most_frames_off = 8;
constexpr int most_frames_on = 32;
constexpr std::size_t most_gaps = 16;
// A filter's slope may favour one tone by 6 dB.
constexpr double uneven = 4;
// How far it is followed: this many channels, and this many times its width.
constexpr int least_reach = 32;
constexpr int widths_of_reach = 3;

using Spans = std::vector<Span>;

Profile
spectrum_in(const Cells& cells, const Spans& spans, Span channels, const Boxes& taken)
{
    Profile sum{ channels, std::vector<Profile::Place>(channels.size()) };
    for (const Span& frames : spans) {
        const Profile one = cells.mean_spectrum({ frames, channels }, taken);
        for (int channel = channels.first; channel < channels.end; ++channel) {
            const Profile::Place& place = one[channel];
            sum[channel].power += place.looks * place.power;
            sum[channel].noise += place.looks * place.noise;
            sum[channel].looks += place.looks;
        }
    }
    for (Profile::Place& place : sum.places) {
        if (place.looks > 0) {
            place = { place.power / place.looks, place.noise / place.looks, place.looks };
        }
    }
    return sum;
}

// What some channels hold with the signal off, against what they hold with it on.
struct Change {
    void add(const Profile& with_on, const Profile& with_off, Span channels)
    {
        for (int channel = channels.first; channel < channels.end; ++channel) {
            const Profile::Place& before = with_on[channel];
            const Profile::Place& after = with_off[channel];
            if (before.looks > 0 && after.looks > 0) {
                on += before.excess();
                off += after.excess();
                const double mean = std::max(before.power, before.noise);
                variance += mean * mean * (1 / before.looks + 1 / after.looks);
            }
        }
    }
    double gain() const { return off - on; }

    double on = 0;
    double off = 0;
    // Of the gain, if nothing has changed.
    double variance = 0;
};

std::optional<Span> gainer(const Profile& on, const Profile& off, Span band)
{
    Change own;
    own.add(on, off, band);
    const double lost = -own.gain();
    int peak = band.first;
    double most = 0;
    for (int channel = on.span.first; channel < on.span.end; ++channel) {
        const double gain = off[channel].excess() - 2 * on[channel].excess();
        if ((channel < band.first || channel >= band.end) && on[channel].looks > 0 &&
            gain > most) {
            most = gain;
            peak = channel;
        }
    }
    if (!(lost > own.on / 2 && most > 0)) {
        return {};
    }
    const Span near = Span{ peak, peak + 1 }.widened(2);
    const Span hump = hump_at(off, { off.mean_excess(near), peak });
    Change other;
    other.add(on, off, { hump.first, std::min(hump.end, band.first) });
    other.add(on, off, { std::max(hump.first, band.end), hump.end });

    // Away from the band, it must also have been absent before.
    const bool touches = hump.shared(band) >= 0;
    const double deviations = touches ? 3.5 : 5;
    if (uneven * other.gain() > lost && other.gain() < uneven * lost &&
        other.gain() > deviations * std::sqrt(other.variance) &&
        (touches ? other.on < 2 * uneven * lost : other.off > uneven * other.on)) {
        return hump;
    }
    return {};
}

} // namespace

std::optional<Span>
handover(const Cells& cells, const Message& message, Span band, const Boxes& taken)
{
    const Span all = message.frames;
    const Span reach = band.widened(std::max(least_reach, widths_of_reach * band.size()))
                           .within(cells.channels());
    const auto across = [&](const Spans& on, const Spans& off) {
        return gainer(spectrum_in(cells, on, reach, taken),
                      spectrum_in(cells, off, reach, taken),
                      band);
    };
    const auto head = [](Span span, int count) {
        return span.within({ span.first, span.first + count });
    };
    const auto tail = [](Span span, int count) {
        return span.within({ span.end - count, span.end });
    };

    Spans runs{ all };
    for (const Span& gap : message.gaps) {
        runs.back().end = gap.first;
        runs.push_back({ gap.end, all.end });
    }
    Spans on;
    Spans off;
    for (std::size_t index = 0; index < message.gaps.size();
         index += message.gaps.size() / most_gaps + 1) {
        on.push_back(tail(runs[index], most_frames_off));
        off.push_back(head(message.gaps[index], most_frames_off));
    }
    std::optional<Span> found = on.empty() ? std::nullopt : across(on, off);

    const auto beside = [&](Span run) {
        return std::clamp(run.size() / 2, 2, most_frames_off);
    };
    if (!found && all.end < cells.frames().end) {
        found = across({ tail(runs.back(), most_frames_on) },
                       { head({ all.end, cells.frames().end }, beside(runs.back())) });
    }
    if (!found && all.first > 0) {
        found = across({ head(runs.front(), most_frames_on) },
                       { tail({ 0, all.first }, beside(runs.front())) });
    }
    return found;
}

} // namespace gr::sparsefft
