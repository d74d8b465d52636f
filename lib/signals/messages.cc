// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/messages.h"

#include "signals/quantile.h"

#include <cmath>
#include <functional>

namespace gr::sparsefft {
namespace {

// A signal is off where it has fallen by 11 dB.
constexpr double time_contrast = 12;
// A message ends at a silence that is this many times its longest gap, or its longest
// bare pulse.
constexpr int gaps_in_a_silence = 3;
constexpr int pulses_in_a_silence = 4;
// Codes that lie in the pulses' places have a duty cycle down to 4%, and a byte or more.
constexpr int pulses_in_sparsest_gap = 24;
constexpr std::size_t least_sparse_gaps = 8;
// Fewer frames hold no message of their own, so half a byte of them is proof enough.
constexpr int shortest_message = 6;

// The longest stretch in which the level holds. Gaps that are shorter than a frame show
// only as dips.
int longest_pulse_in(const Profile& envelope, Span span, double excess)
{
    constexpr double dip = 0.75;
    int longest = 1;
    int length = 0;
    for (int frame = span.first; frame < span.end; ++frame) {
        const Profile::Place& place = envelope[frame];
        const Profile::Place& last = envelope[std::max(frame - 1, span.first)];
        const double high = std::max<double>(last.excess(), excess / 2);
        const double fall = std::sqrt(high + place.noise) - std::sqrt(place.power);
        const bool dips = place.excess() < dip * high &&
                          fall * fall * place.looks > Evidence::likely * place.noise;
        length = dips ? 0 : length + 1;
        longest = std::max(longest, length);
    }
    return longest;
}

// A gap may hold pulses that a fade has made too weak to count.
int longest_silence(const Profile& envelope, Span gap, double excess)
{
    int longest = 1;
    int length = 0;
    for (int frame = gap.first; frame < gap.end; ++frame) {
        const Profile::Place& place = envelope[frame];
        const bool holds_some =
            place.excess() > excess / time_contrast &&
            place.excess() > Evidence::likely * place.noise / std::sqrt(place.looks);
        length = holds_some && frame > gap.first && frame + 1 < gap.end ? 0 : length + 1;
        longest = std::max(longest, length);
    }
    return longest;
}

// The usual gap of the train that a bare pulse belongs to. 0 if it stands alone.
int gap_of_sparse_train(const Evidence& evidence,
                        Span pulse,
                        int run,
                        double longest_pulse)
{
    const Span train = evidence.extent(pulse, pulses_in_sparsest_gap * run);
    const std::vector<Span> gaps = evidence.gaps(train);
    if (gaps.size() <
            (run <= shortest_message ? least_sparse_gaps / 2 : least_sparse_gaps) ||
        longest_run({ train, 0, false, gaps }).size() > longest_pulse) {
        return 0;
    }
    std::vector<int> lengths(gaps.size());
    std::transform(gaps.begin(), gaps.end(), lengths.begin(), std::mem_fn(&Span::size));
    return quantile(lengths, 0.5);
}

// The frames for which a signal of this level must be missed before that is certain.
int frames_to_be_certain(const Profile::Place& place, double excess)
{
    const double ratio = 1 + std::max(excess / place.noise, 0.1);
    return static_cast<int>(Evidence::certain /
                            (place.looks * (std::log(ratio) + 1 / ratio - 1)));
}

} // namespace

Span longest_run(const Message& message)
{
    Span longest{};
    int first = message.frames.first;
    const auto consider = [&](int end) {
        longest = end - first > longest.size() ? Span{ first, end } : longest;
    };
    for (const Span& gap : message.gaps) {
        consider(gap.first);
        first = gap.end;
    }
    consider(message.frames.end);
    return longest;
}

Message
message_at(const Profile& envelope, Level level, double longest_pulse, int longest_hold)
{
    const Evidence evidence(envelope, level.excess, time_contrast);
    Message message{ { level.peak, level.peak + 1 }, 0, false, {} };
    for (int hold = 0;;) {
        const Span frames = evidence.extent(message.frames, hold);
        if (hold > 0 && frames == message.frames) {
            break;
        }
        message.frames = frames;
        message.gaps = evidence.gaps(message.frames);
        message.hold = 0;
        message.is_pulsed = false;
        for (const Span& gap : message.gaps) {
            message.hold = std::max(
                { message.hold,
                  gap.size(),
                  gaps_in_a_silence * longest_silence(envelope, gap, level.excess) });
        }
        if (const int run = longest_run(message).size(); run <= longest_pulse) {
            const int pulse =
                std::min(run, longest_pulse_in(envelope, message.frames, level.excess));
            const int usual_gap =
                message.gaps.size() < least_sparse_gaps && run <= pulse + 2
                    ? gap_of_sparse_train(evidence, message.frames, run, longest_pulse)
                    : 0;
            message.is_pulsed = true;
            message.hold = std::max({ message.hold,
                                      pulses_in_a_silence * std::max(pulse - 1, 1),
                                      gaps_in_a_silence * usual_gap });
        }
        message.hold = std::min(message.hold, longest_hold);
        if (message.hold <= hold) {
            break;
        }
        hold = message.hold;
    }
    message.edge_error = frames_to_be_certain(envelope[level.peak], level.excess);
    message.hold = std::max(message.hold, message.edge_error);
    return message;
}

int fading_frames(const Profile& envelope, Span frames, int step, double excess)
{
    constexpr int few = 3;
    const int edge = step > 0 ? frames.first + few : frames.end - 1 - few;
    const auto level_at = [&](int frame) {
        return envelope.mean_excess(Span{ frame, frame + 1 }.widened(few - 1));
    };
    const int outside = edge - step * (2 * few + 1);
    if (frames.size() < 4 * few || level_at(edge) > excess / 2 ||
        level_at(outside) < std::max<double>(level_at(edge) / 10, envelope[edge].noise)) {
        return 0;
    }
    int count = few;
    while (2 * count < frames.size() &&
           level_at(edge + step * (count - few)) < 0.7 * excess) {
        ++count;
    }
    return count;
}

} // namespace gr::sparsefft
