// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/extents.h"

#include "signals/quantile.h"

#include <cmath>
#include <functional>

namespace gr::sparsefft {
namespace {

// Evidence is the logarithm of a likelihood ratio. This much proves that a signal is off,
// and the second makes it likely.
constexpr double certain = 12;
constexpr double likely = 4;
// A signal is off where it has fallen by 11 dB. A hump goes on down to its skirts.
constexpr double time_contrast = 12;
constexpr double frequency_contrast = 300;
// A message ends at a silence that is this many times its longest gap, or its longest
// bare pulse.
constexpr int gaps_in_a_silence = 3;
constexpr int pulses_in_a_silence = 4;
// Codes that lie in the pulses' places have a duty cycle down to 4%, and a byte or more.
constexpr int pulses_in_sparsest_gap = 24;
constexpr std::size_t least_sparse_gaps = 8;
// Fewer frames hold no message of their own, so half a byte of them is proof enough.
constexpr int shortest_message = 6;
// A gap of under an eighth of a hump's width, as OFDM's empty subcarrier, is no valley.
constexpr int notches_in_a_hump = 8;
constexpr double valley_depth = 4;

// How much likelier each place is to hold the signal than to lack it.
class Evidence
{
public:
    Evidence(const Profile& profile, double excess, double contrast)
        : d_profile(profile), d_values(profile.places.size())
    {
        const auto signal = static_cast<float>(std::max(excess, 0.0));
        const auto rest = static_cast<float>(signal / contrast);
        std::transform(profile.places.begin(),
                       profile.places.end(),
                       d_values.begin(),
                       [=](const Profile::Place& place) {
                           if (place.looks == 0) {
                               return 0.0F;
                           }
                           const float on = place.noise + signal;
                           const float off =
                               std::clamp(place.power, place.noise, place.noise + rest);
                           return place.looks * (place.power / off - place.power / on -
                                                 std::log(on / off));
                       });
    }

    double operator[](int place) const { return d_values[place - d_profile.span.first]; }

    // The last place in the direction of `step` to which the signal goes on, through
    // gaps of up to `hold`.
    int reach(int from, int step, int hold) const
    {
        double sum = 0;
        double lowest = 0;
        int seen = 0;
        int gap = 0;
        bool was_hidden = false;
        int place = from + step;
        for (; place >= d_profile.span.first && place < d_profile.span.end;
             place += step) {
            const bool is_hidden = d_profile[place].looks == 0;
            // What lies beyond another signal must speak for itself.
            sum += !is_hidden ? (*this)[place] : was_hidden ? 0 : -likely;
            was_hidden = is_hidden;
            seen += is_hidden ? 0 : 1;
            if (sum < lowest) {
                lowest = sum;
                gap = seen;
            }
            if (lowest < -certain && gap > hold) {
                return from;
            }
            if (sum > 0 ||
                (gap <= hold && sum - lowest > certain / 2 + std::log1p(gap))) {
                from = place;
                sum = lowest = 0;
                seen = gap = 0;
            }
        }
        return sum > -likely && lowest > -certain ? place - step : from;
    }

    Span extent(Span from, int hold) const
    {
        return { reach(from.first, -1, hold), reach(from.end - 1, 1, hold) + 1 };
    }

    // The stretches within a span where the signal is likely to be off.
    std::vector<Span> gaps(Span span) const
    {
        std::vector<Span> found;
        Span gap{ span.first, span.first };
        double sum = 0;
        double lowest = 0;
        for (int place = span.first; place < span.end; ++place) {
            sum += (*this)[place];
            if (sum < lowest) {
                lowest = sum;
                gap.end = place + 1;
            }
            if (sum >= 0 || sum - lowest > likely || d_profile[place].looks == 0) {
                if (lowest < -likely) {
                    found.push_back(gap);
                }
                gap = { place + 1, place + 1 };
                sum = lowest = 0;
            }
        }
        return found;
    }

private:
    const Profile& d_profile;
    std::vector<float> d_values;
};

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
                          fall * fall * place.looks > likely * place.noise;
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
            place.excess() > likely * place.noise / std::sqrt(place.looks);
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
    return static_cast<int>(certain / (place.looks * (std::log(ratio) + 1 / ratio - 1)));
}

// A spectrum's excess, averaged over enough channels to tell a valley from chance.
class Smoothed
{
public:
    Smoothed(const Profile& spectrum, Span span, int peak) : d_span(span)
    {
        constexpr float wanted_looks = 12;
        const int reach = static_cast<int>(wanted_looks / 2 / spectrum[peak].looks);
        d_looks = spectrum[peak].looks * std::max(2.0 * reach + 1, channels_per_look);
        for (int channel = span.first; channel < span.end; ++channel) {
            Profile::Place sum;
            const Span near = Span{ channel, channel + 1 }.widened(reach).within(span);
            for (int other = near.first; other < near.end; ++other) {
                sum.power += spectrum[other].power;
                sum.noise += spectrum[other].noise;
                sum.looks += spectrum[other].looks > 0 ? 1 : 0;
            }
            d_places.push_back(
                spectrum[channel].looks > 0
                    ? Profile::Place{ sum.power / sum.looks, sum.noise / sum.looks, 1 }
                    : Profile::Place{});
        }
    }

    // The last channel before the first valley in the direction of `step`.
    int edge(int peak, int step) const
    {
        int top = peak;
        int bottom = peak;
        int channel = peak;
        for (; holds(channel); channel += step) {
            if (at(channel).looks == 0) {
                continue;
            }
            if (at(channel).excess() < at(bottom).excess()) {
                bottom = channel;
            } else if (stands_over(channel, bottom) && stands_over(top, bottom)) {
                if (!is_notch(top, bottom, channel, step)) {
                    return bottom - step;
                }
                bottom = channel;
            } else if (at(channel).excess() > at(top).excess()) {
                top = bottom = channel;
            }
        }
        return channel - step;
    }

private:
    bool holds(int channel) const
    {
        return channel >= d_span.first && channel < d_span.end;
    }
    const Profile::Place& at(int channel) const
    {
        return d_places[channel - d_span.first];
    }

    bool stands_over(int high, int low) const
    {
        constexpr double deviations = 5;
        return at(high).excess() > valley_depth * at(low).excess() &&
               std::log(at(high).power / at(low).power) * std::sqrt(d_looks / 2) >
                   deviations;
    }

    // How many channels from `from` on lie on one side of a level.
    int run(int from, int step, double level, bool is_above) const
    {
        int count = 0;
        for (; holds(from) && (at(from).excess() > level) == is_above; from += step) {
            ++count;
        }
        return count;
    }

    bool is_notch(int top, int bottom, int rising, int step) const
    {
        int far_top = rising;
        while (holds(far_top + step) &&
               at(far_top + step).excess() > at(far_top).excess()) {
            far_top += step;
        }
        const double level =
            std::min(at(top).excess(), at(far_top).excess()) / valley_depth;
        const int behind = run(bottom - step, -step, level, false);
        const int ahead = run(bottom, step, level, false);
        const int near_width = run(bottom - (behind + 1) * step, -step, level, true);
        const int far_width = run(bottom + ahead * step, step, level, true);
        return notches_in_a_hump * (behind + ahead) < std::min(near_width, far_width);
    }

    Span d_span;
    double d_looks;
    std::vector<Profile::Place> d_places;
};

} // namespace

Level level_in(const Profile& profile, Span span)
{
    span = span.within(profile.span);
    Level level{ 0, span.first };
    double highest = -HUGE_VAL;
    double count = 0;
    double sum = 0;
    double squares = 0;
    double variance = 0;
    for (int index = span.first; index < span.end; ++index) {
        const Profile::Place& place = profile[index];
        if (place.looks == 0) {
            continue;
        }
        const double excess = place.excess();
        const double by_noise = place.noise * (place.noise + 2 * excess) / place.looks;
        count += 1;
        sum += excess;
        squares += excess * excess - by_noise;
        variance += 2 * by_noise * by_noise;
        if (place.power > highest * place.noise) {
            highest = place.power / place.noise;
            level.peak = index;
        }
    }
    // The mean, weighted by the signal's own power, leaves the gaps out. It counts only
    // as far as noise cannot have made it.
    if (sum > 0) {
        level.excess = std::max((squares - 2 * std::sqrt(variance)) / sum, sum / count);
    }
    return level;
}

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

Message message_at(const Profile& envelope, Level level, double longest_pulse)
{
    const Evidence evidence(envelope, level.excess, time_contrast);
    Message message{ { level.peak, level.peak + 1 }, 0, false, {} };
    for (int hold = 0;;) {
        message.frames = evidence.extent(message.frames, hold);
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
        if (message.hold <= hold) {
            break;
        }
        hold = message.hold;
    }
    message.hold =
        std::max(message.hold, frames_to_be_certain(envelope[level.peak], level.excess));
    return message;
}

Span hump_at(const Profile& spectrum, Level level)
{
    const Evidence evidence(spectrum, level.excess, frequency_contrast);
    Span span = evidence.extent({ level.peak, level.peak + 1 }, 0);
    span = evidence.extent(span, span.size() / notches_in_a_hump);
    const Smoothed smoothed(spectrum, span, level.peak);
    return { smoothed.edge(level.peak, -1), smoothed.edge(level.peak, 1) + 1 };
}

Span without_noise(const Profile& spectrum, Span span)
{
    const Level level = level_in(spectrum, span);
    if (!(level.excess > 0)) {
        return {};
    }
    const Evidence evidence(spectrum, level.excess, frequency_contrast);
    return evidence.extent({ level.peak, level.peak + 1 }, span.size()).within(span);
}

Span with_flanks(const Profile& spectrum, Span span)
{
    constexpr double deviations = 4.5;
    constexpr double floor_error = 0.06;
    const auto reach = [&](int from, int step) {
        for (;;) {
            // Of the flanks of every width, the one that is least like noise.
            double best = deviations;
            int edge = from;
            double looks = 0;
            double sum = 0;
            for (int channel = from + step;
                 channel >= spectrum.span.first && channel < spectrum.span.end &&
                 spectrum[channel].looks > 0;
                 channel += step) {
                const Profile::Place& place = spectrum[channel];
                looks += place.looks;
                sum += place.looks * (place.excess() / place.noise - floor_error);
                if (sum > best * std::sqrt(looks)) {
                    best = sum / std::sqrt(looks);
                    edge = channel;
                }
            }
            if (edge == from) {
                return edge;
            }
            from = edge;
        }
    };
    return { reach(span.first, -1), reach(span.end - 1, 1) + 1 };
}

double place_of_share(const Profile& spectrum, Span span, double share)
{
    double total = 0;
    for (int channel = span.first; channel < span.end; ++channel) {
        total += spectrum[channel].excess();
    }
    // From the nearer end, so that both ends are treated alike where noise dips below 0.
    const int step = share <= 0.5 ? 1 : -1;
    double left = total * std::min(share, 1 - share);
    for (int channel = step > 0 ? span.first : span.end - 1;
         total > 0 && channel >= span.first && channel < span.end;
         channel += step) {
        const double excess = spectrum[channel].excess();
        if (excess >= left) {
            return channel + step * (left / excess - 0.5);
        }
        left -= excess;
    }
    return span.middle();
}

} // namespace gr::sparsefft
