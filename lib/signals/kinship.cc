// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/kinship.h"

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
    const int shared = mine.widened(1).shared(theirs.widened(1));
    // A claim's margin lies between two parts that touch.
    return part.box.frames.shared(other.box.frames) >= -1 &&
           2 * shared >= mine.hull(theirs).widened(1).size();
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
    const Box during =
        d_cells.clipped({ part.box.frames.widened(edge_blur), other.box.channels });
    return d_cells.mean_spectrum(during, {}).mean_excess(during.channels) *
           during.channels.size() / part.power;
}

} // namespace gr::sparsefft
