// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/evidence.h"

#include "core/vector_code.h"

#include <cmath>
#include <cstdint>
#include <cstring>

namespace gr::sparsefft {
namespace {

// Of a number from 1 up, to four digits. Unlike the library's, it vectorises.
SPARSEFFT_INLINE float quick_log(float value)
{
    constexpr int mantissa_bits = 23;
    constexpr std::int32_t one = 127 << mantissa_bits;
    std::int32_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    const std::int32_t exponent = (bits - one) >> mantissa_bits;
    bits = (bits & ((1 << mantissa_bits) - 1)) | one;
    std::memcpy(&value, &bits, sizeof bits);
    const float ratio = (value - 1) / (value + 1);
    const float square = ratio * ratio;
    return static_cast<float>(exponent) * static_cast<float>(M_LN2) +
           ratio * (2 + square * (2.0F / 3 + square * 0.4F));
}

void weigh(const std::vector<Profile::Place>& places,
           float signal,
           float rest,
           float* out)
{
    vectorised([=, &places] {
        const Profile::Place* place = places.data();
        const std::size_t count = places.size();
        SPARSEFFT_INDEPENDENT
        for (std::size_t index = 0; index < count; ++index) {
            const float power = place[index].power;
            const float looks = place[index].looks;
            const float noise = looks > 0 ? place[index].noise : 1;
            const float on = noise + signal;
            const float over = power > noise ? power : noise;
            const float off = over < noise + rest ? over : noise + rest;
            out[index] = looks * (power / off - power / on - quick_log(on / off));
        }
    });
}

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

Evidence::Evidence(const Profile& profile, double excess, double contrast)
    : d_profile(profile), d_values(profile.span.size())
{
    const double signal = std::max(excess, 0.0);
    weigh(profile.places,
          static_cast<float>(signal),
          static_cast<float>(signal / contrast),
          d_values.data());
}

// The sums start anew at each place that speaks for the signal, so runs of those are
// passed over.
int Evidence::last_surely_on(int place, int step) const
{
    const int last = step > 0 ? d_profile.span.end - 1 : d_profile.span.first;
    constexpr int stride = 16;
    while ((last - place) * step >= stride && at(place + step) > 0) {
        const float* values = &d_values[std::min(place + step, place + step * stride) -
                                        d_profile.span.first];
        Vector<int, 4> are_on = Vector<int, 4>{} - 1;
        for (int index = 0; index < stride; index += 4) {
            Vector<float, 4> four;
            std::memcpy(&four, values + index, sizeof four);
            are_on &= four > 0;
        }
        if ((are_on[0] & are_on[1] & are_on[2] & are_on[3]) == 0) {
            break;
        }
        place += step * stride;
    }
    while (place != last && at(place + step) > 0) {
        place += step;
    }
    return place;
}

// The last place in the direction of `step` to which the signal goes on, through
// gaps of up to `hold`.
int Evidence::reach(int from, int step, int hold) const
{
    double sum = 0;
    double lowest = 0;
    int seen = 0;
    int gap = 0;
    bool was_hidden = false;
    int place = from + step;
    for (; place >= d_profile.span.first && place < d_profile.span.end; place += step) {
        const bool is_hidden = d_profile[place].looks == 0;
        // What lies beyond another signal must speak for itself.
        sum += !is_hidden ? at(place) : was_hidden ? 0 : -likely;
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
            (gap <= hold && sum - lowest > certain / 2 &&
             sum - lowest > certain / 2 + quick_log(static_cast<float>(gap + 1)))) {
            from = place = last_surely_on(place, step);
            was_hidden = d_profile[place].looks == 0;
            sum = lowest = 0;
            seen = gap = 0;
        }
    }
    return sum > -likely && lowest > -certain ? place - step : from;
}

Span Evidence::extent(Span from, int hold) const
{
    return { reach(from.first, -1, hold), reach(from.end - 1, 1, hold) + 1 };
}

std::vector<Span> Evidence::gaps(Span span) const
{
    std::vector<Span> found;
    Span gap{ span.first, span.first };
    double sum = 0;
    double lowest = 0;
    for (int place = span.first; place < span.end; ++place) {
        sum += at(place);
        if (sum < lowest) {
            lowest = sum;
            gap.end = place + 1;
        }
        if (sum >= 0 || sum - lowest > likely || d_profile[place].looks == 0) {
            if (lowest < -likely) {
                found.push_back(gap);
            }
            place = std::min(last_surely_on(place, 1), span.end - 1);
            gap = { place + 1, place + 1 };
            sum = lowest = 0;
        }
    }
    return found;
}

} // namespace gr::sparsefft
