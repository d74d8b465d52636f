// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/kinship.h"

#include "signals/extents.h"
#include "signals/row_sums.h"

#include <cmath>
#include <numeric>

namespace gr::sparsefft {
namespace {

using Row = std::vector<float>;

// Below this, what the two share is a small part of what they do.
constexpr double least_correlation = 0.35;
constexpr double deviations = 3.3;
constexpr int least_frames = 8;
// The window blurs an edge by this many frames.
constexpr int edge_blur = 2;
// From one frame to the next few, a level that merely fades changes by less.
constexpr double fade_step = 8;

// To a mean of 0 and a sum of squares of 1.
Row standardised(Row values)
{
    const auto count = static_cast<int>(values.size());
    const float mean =
        std::accumulate(values.begin(), values.end(), 0.0F) / static_cast<float>(count);
    for (float& value : values) {
        value = mean > 0 ? value / mean - 1 : 0;
    }
    const float norm = std::sqrt(weighted_sum(values.data(), values.data(), count));
    for (float& value : values) {
        value = norm > 0 ? value / norm : 0;
    }
    return values;
}

} // namespace

double significant_correlation(const Row& one, const Row& other)
{
    const Row first = standardised(one);
    const Row second = standardised(other);
    const auto count = static_cast<int>(first.size());
    const double correlation = weighted_sum(first.data(), second.data(), count);
    if (std::abs(correlation) < least_correlation) {
        return 0;
    }
    double inflation = 1;
    for (int lag = 1; lag < count / 2; ++lag) {
        const double mine = weighted_sum(first.data(), &first[lag], count - lag);
        const double theirs = weighted_sum(second.data(), &second[lag], count - lag);
        if (mine <= 0 || theirs <= 0) {
            break;
        }
        inflation += 2 * mine * theirs;
    }
    // Fisher's transform makes it normal.
    const double score = std::atanh(std::min(std::abs(correlation), 0.999)) *
                         std::sqrt(std::max(count / inflation - 3, 0.0));
    return score > deviations ? correlation : 0;
}

Kinship::Kinship(const Cells& cells, const std::vector<Part>& parts)
    : d_cells(cells), d_parts(parts), d_envelopes(parts.size())
{
}

const Profile& Kinship::envelope_of(std::size_t part) const
{
    Profile& envelope = d_envelopes[part];
    if (envelope.places.empty()) {
        Boxes earlier;
        for (std::size_t index = 0; index < part; ++index) {
            earlier.push_back(claim_of(d_parts[index]));
        }
        const Box& box = d_parts[part].box;
        envelope = d_cells.along_time(
            d_cells.clipped({ box.frames.widened(least_frames), box.channels }), earlier);
    }
    return envelope;
}

Kinship::Envelopes Kinship::envelopes(std::size_t one, std::size_t other) const
{
    // That two things start and stop together is no evidence here: so do all signals of
    // a timed mode such as FT8.
    const Span mine = d_parts[one].box.frames;
    const Span theirs = d_parts[other].box.frames;
    const Span frames = mine.widened(least_frames)
                            .within(theirs.widened(least_frames))
                            .within(mine.hull(theirs).widened(-edge_blur));
    if (frames.size() < least_frames) {
        return Envelopes::unrelated;
    }
    const Profile& first = envelope_of(one);
    const Profile& second = envelope_of(other);
    const auto correlation = [&](bool over_noise) {
        Row firsts;
        Row seconds;
        for (int frame = frames.first; frame < frames.end; ++frame) {
            if (first[frame].looks > 0 && second[frame].looks > 0) {
                const float scale = over_noise ? 1 / first[frame].noise : 1;
                firsts.push_back(scale * first[frame].power);
                seconds.push_back(scale * second[frame].power);
            }
        }
        return firsts.size() < least_frames ? 0
                                            : significant_correlation(firsts, seconds);
    };
    const double plain = correlation(false);
    // A swing of the receiver's gain moves all signals together, and the noise with them.
    return plain < 0                            ? Envelopes::alternate
           : plain > 0 && correlation(true) > 0 ? Envelopes::follow
                                                : Envelopes::unrelated;
}

bool Kinship::continues(const Part& part, const Part& other) const
{
    const Span mine = part.box.channels;
    const Span theirs = other.box.channels;
    const Span band = mine.hull(theirs);
    // A claim's margin lies between two parts that touch.
    const int hold = std::max(std::min(part.hold, other.hold), 1);
    if (part.box.frames.shared(other.box.frames) < -hold ||
        2 * mine.widened(1).shared(theirs.widened(1)) < band.widened(1).size()) {
        return false;
    }
    if (std::max(part.level, other.level) <
        fade_step * std::min(part.level, other.level)) {
        return true;
    }
    // A fade is gradual, and a step of the receiver's gain takes the noise with it.
    const auto level_at = [&](Span frames) {
        const Profile envelope = d_cells.along_time({ frames, band }, {});
        return std::pair(level_in(envelope, frames).excess,
                         envelope[static_cast<int>(frames.middle())].noise);
    };
    const Span own = part.box.frames;
    const Span span = other.box.frames;
    const int reach = least_frames + hold;
    const auto is_smooth = [&](Span outside, Span inside) {
        if (outside.is_empty()) {
            return false;
        }
        const auto [out, noise_out] = level_at(outside);
        const auto [in, noise_in] = level_at(inside);
        const auto is_near_one = [](double ratio) {
            return ratio < fade_step && ratio * fade_step > 1;
        };
        return is_near_one(out / in) || is_near_one(out / in * noise_in / noise_out);
    };
    const int after = std::max(span.end + 1, own.first);
    const int before = std::min(span.first - 1, own.end);
    return is_smooth(own.within({ after, after + reach }),
                     span.within({ span.end - reach, span.end })) ||
           is_smooth(own.within({ before - reach, before }),
                     span.within({ span.first, span.first + reach }));
}

bool Kinship::is_only_during(std::size_t part, const std::vector<Span>& times) const
{
    const Span frames = d_parts[part].box.frames;
    std::vector<bool> is_covered(frames.size());
    for (const Span& time : times) {
        const Span shared = time.widened(edge_blur).within(frames);
        for (int frame = shared.first; frame < shared.end; ++frame) {
            is_covered[frame - frames.first] = true;
        }
    }
    if (10 * std::count(is_covered.begin(), is_covered.end(), true) >=
        9 * frames.size()) {
        return true;
    }
    const Profile& envelope = envelope_of(part);
    Profile::Place inside;
    Profile::Place outside;
    for (int frame = frames.first; frame < frames.end; ++frame) {
        Profile::Place& sum = is_covered[frame - frames.first] ? inside : outside;
        sum.power += envelope[frame].looks * envelope[frame].power;
        sum.noise += envelope[frame].looks * envelope[frame].noise;
        sum.looks += envelope[frame].looks;
    }
    return inside.looks > 0 && outside.excess() < inside.excess() / 2 &&
           outside.excess() * inside.looks <= inside.excess() * outside.looks / 4;
}

bool Kinship::shares_edges(Span frames, Span other) const
{
    return std::abs(frames.first - other.first) <= edge_blur &&
           std::abs(frames.end - other.end) <= edge_blur &&
           (other.first > 0 || other.end < d_cells.frames().end);
}

bool Kinship::is_skirt(const Part& part, const Part& other) const
{
    const Span mine = part.box.channels;
    const Span theirs = other.box.channels;
    if (mine.shared(theirs) > 0) {
        return true;
    }
    const Profile spectrum =
        d_cells.along_frequency({ part.box.frames, mine.hull(theirs) }, {});
    // Averaged over its own width, the nulls between sidelobes fill up. The gap to a
    // neighbour does not.
    const double own = spectrum.mean_excess(mine);
    const int step = (theirs.first > mine.first ? 1 : -1) * (mine.size() / 8 + 1);
    for (Span slid = mine; slid.shared(theirs) < std::abs(step);
         slid = { slid.first + step, slid.end + step }) {
        const Profile::Place& place = spectrum[slid.within(spectrum.span).first];
        const double chance = 2 * place.noise / std::sqrt(place.looks * mine.size());
        if (spectrum.mean_excess(slid) < own / 2 - std::min(chance, own / 4)) {
            return false;
        }
    }
    return true;
}

double Kinship::lead_over(const Part& part, const Part& other) const
{
    // A click comes just as the other is half on.
    if (part.box.frames.size() <= 2 * edge_blur) {
        return other.level / part.power;
    }
    const Box during =
        d_cells.clipped({ part.box.frames.widened(edge_blur), other.box.channels });
    return d_cells.mean_spectrum(during, {}).mean_excess(during.channels) *
           during.channels.size() / part.power;
}

} // namespace gr::sparsefft
