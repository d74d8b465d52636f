// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/humps.h"

#include <cmath>

namespace gr::sparsefft {
namespace {

// A hump goes on down to its skirts, 25 dB under its level.
constexpr double frequency_contrast = 300;
// A gap of under an eighth of a hump's width, as OFDM's empty subcarrier, is no valley.
constexpr int notches_in_a_hump = 8;
constexpr double valley_depth = 2.5;

// A hump goes on behind a narrower signal. Behind a wider one lies another hump.
int before_wide_claim(const Profile& spectrum, Span span, int peak, int step)
{
    int seen = 0;
    for (int channel = peak;
         channel >= span.first && channel < span.end && spectrum[channel].looks > 0;
         channel -= step) {
        ++seen;
    }
    int edge = peak;
    for (int channel = peak + step; channel >= span.first && channel < span.end;
         channel += step) {
        if (spectrum[channel].looks > 0) {
            edge = channel;
            ++seen;
        } else if (std::abs(channel - edge) > seen + 2) {
            break;
        }
    }
    return edge;
}

// A spectrum's excess, averaged over enough channels to tell a valley from chance.
class Smoothed
{
public:
    Smoothed(const Profile& spectrum, Span span, int peak) : d_span(span)
    {
        constexpr float wanted_looks = 12;
        const int reach =
            static_cast<int>(wanted_looks / 2 / std::max(spectrum[peak].looks, 0.5F));
        d_looks = spectrum[peak].looks * std::max(2.0 * reach + 1, channels_per_look);
        d_places.reserve(span.size());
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

Span hump_at(const Profile& spectrum, Level level)
{
    const Evidence evidence(spectrum, level.excess, frequency_contrast);
    Span span = evidence.extent({ level.peak, level.peak + 1 }, 0);
    span = evidence.extent(span, span.size() / notches_in_a_hump);
    span = { before_wide_claim(spectrum, span, level.peak, -1),
             before_wide_claim(spectrum, span, level.peak, 1) + 1 };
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

Span with_skirts(const Profile& spectrum, Span hump)
{
    constexpr float faintest = 0.1F;
    constexpr float rise = 2;
    const auto reach = [&](int edge, int step) {
        float lowest = spectrum[edge].power;
        for (int next = edge + step;
             next >= spectrum.span.first && next < spectrum.span.end;
             next += step) {
            const Profile::Place& place = spectrum[next];
            if (place.looks == 0 || place.excess() < faintest * place.noise ||
                place.power > rise * lowest) {
                break;
            }
            // What follows the lowest point may be a neighbour's foot.
            edge = place.power <= lowest ? next : edge;
            lowest = std::min(lowest, place.power);
        }
        return edge;
    };
    return { reach(hump.first, -1), reach(hump.end - 1, 1) + 1 };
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

double centre_of(const Profile& spectrum, Span span)
{
    return (place_of_share(spectrum, span, 0.08) + place_of_share(spectrum, span, 0.92)) /
           2;
}

} // namespace gr::sparsefft
