// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/kinship.h"

#include "signals/correlation.h"
#include "signals/evidence.h"

#include <cmath>

namespace gr::sparsefft {
namespace {

using Row = std::vector<float>;

constexpr int least_frames = 8;
// From one frame to the next few, a level that merely fades changes by less.
constexpr double fade_step = 8;

} // namespace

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

double Kinship::level_of(std::size_t part, Span frames) const
{
    const Profile& envelope = envelope_of(part);
    const Span channels = d_parts[part].box.channels;
    return level_in(envelope, frames).excess * channels.size() *
           d_cells.shape[static_cast<int>(channels.middle())];
}

// A far stronger signal that comes and goes moves everything near it, and the floor. So
// its frames are left out.
std::vector<int> Kinship::calm_frames(Span frames, double level) const
{
    constexpr double far_stronger = 100;
    std::vector<char> is_loud(frames.size());
    for (const Part& part : d_parts) {
        const Span during = part.box.frames.widened(1).within(frames);
        const bool comes_and_goes =
            4 * during.size() < 3 * frames.size() || is_intermittent(part);
        if (part.level > far_stronger * level && comes_and_goes && !during.is_empty()) {
            std::fill_n(
                is_loud.begin() + (during.first - frames.first), during.size(), 1);
        }
    }
    std::vector<int> calm(frames.size());
    std::size_t count = 0;
    for (int frame = frames.first; frame < frames.end; ++frame) {
        calm[count] = frame;
        count += is_loud[frame - frames.first] == 0 ? 1 : 0;
    }
    calm.resize(count);
    return calm;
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
    const std::vector<int> calm =
        calm_frames(frames, std::max(d_parts[one].level, d_parts[other].level));
    const auto correlation = [&](bool over_noise) {
        Row firsts(calm.size());
        Row seconds(calm.size());
        std::size_t count = 0;
        for (const int frame : calm) {
            const float scale = over_noise ? 1 / d_cells.level[frame] : 1;
            firsts[count] = scale * first[frame].power;
            seconds[count] = scale * second[frame].power;
            count += first[frame].looks > 0 && second[frame].looks > 0 ? 1 : 0;
        }
        firsts.resize(count);
        seconds.resize(count);
        const Correlation found =
            count < least_frames ? Correlation{}
                                 : correlation_of(std::move(firsts), std::move(seconds));
        return found.is_significant ? found.value : 0;
    };
    // How far its power swings, as a share of its level.
    const auto swing = [&](const Profile& envelope) {
        const auto [low, high] = std::minmax_element(
            &envelope[frames.first],
            &envelope[frames.end - 1] + 1,
            [](const auto& some, const auto& next) { return some.power < next.power; });
        return 1 - low->power / high->power;
    };
    const double plain = correlation(false);
    if (plain < 0) {
        return std::min(swing(first), swing(second)) > 0.5 ? Envelopes::alternate
                                                           : Envelopes::unrelated;
    }
    // A swing of the receiver's gain moves all signals together, and the noise with them.
    return plain > 0 && correlation(true) > 0 ? Envelopes::follow : Envelopes::unrelated;
}

bool Kinship::continues(std::size_t part, std::size_t other) const
{
    const Part& one = d_parts[part];
    const Part& next = d_parts[other];
    const Span own = one.box.frames;
    const Span span = next.box.frames;
    // A claim's margin lies between two parts that touch.
    const int hold = std::max(std::min(one.hold, next.hold), 1);
    const double likeness =
        static_cast<double>(one.box.channels.shared(next.box.channels) + 2) /
        (one.box.channels.hull(next.box.channels).size() + 2);
    // A null of Rayleigh fading is no longer than the slopes that lead into it.
    const int null = 2 * (own.first < span.first ? std::max(one.fade_out, next.fade_in)
                                                 : std::max(next.fade_out, one.fade_in));
    const bool both_fade = own.first < span.first ? one.fade_out * next.fade_in > 0
                                                  : next.fade_out * one.fade_in > 0;
    if (own.shared(span) < -std::max(hold, both_fade ? null : 0) || likeness < 0.5) {
        return false;
    }
    const auto is_within = [](double ratio, double step) {
        return ratio < step && ratio * step > 1;
    };
    // A fade is gradual, and a step of the receiver's gain takes the noise with it.
    const auto is_smooth = [&](Span outside, Span inside) {
        if (outside.is_empty()) {
            return false;
        }
        const double step = level_of(part, outside) / level_of(other, inside);
        const double of_noise = d_cells.level[static_cast<int>(outside.middle())] /
                                d_cells.level[static_cast<int>(inside.middle())];
        return is_within(step, fade_step) ||
               (likeness > 0.75 && is_within(step / of_noise, 2));
    };
    const int reach = least_frames + hold;
    const int after = std::max(span.end + 1, own.first);
    const int before = std::min(span.first - 1, own.end);
    return is_within(one.level / next.level, fade_step) ||
           is_smooth(own.within({ after, after + reach }),
                     span.within({ span.end - reach, span.end })) ||
           is_smooth(own.within({ before - reach, before }),
                     span.within({ span.first, span.first + reach }));
}

bool Kinship::takes_over(const Part& part, const Part& other, const Box& whole) const
{
    constexpr double alike = 1.6;
    const bool is_amid_it =
        part.box.frames.shared(other.box.frames.widened(-2 * edge_blur)) > 0;
    return has_an_edge(part.box.frames) && !(is_amid_it && is_steady(other)) &&
           part.box.frames.shared(other.box.frames) <= 2 * edge_blur &&
           part.box.frames.shared(other.box.frames) >= -1 &&
           part.box.channels.shared(whole.channels) >= -1 &&
           std::max(part.level, other.level) < alike * std::min(part.level, other.level);
}

bool Kinship::is_keyed_by(std::size_t part, std::size_t other) const
{
    const Profile& envelope = envelope_of(other);
    const Span frames = d_parts[part].box.frames;
    const double mean = envelope.mean_excess(frames);
    const auto is_off_near = [&](int edge) {
        const Span near = Span{ edge, edge + 1 }.widened(edge_blur).within(envelope.span);
        for (int frame = near.first; frame < near.end; ++frame) {
            if (envelope[frame].looks > 0 &&
                fade_step * envelope[frame].excess() < mean) {
                return true;
            }
        }
        return false;
    };
    return frames.size() > click_frames && is_off_near(frames.first) &&
           is_off_near(frames.end - 1) && mean > 0.7 * level_in(envelope, frames).excess;
}

bool Kinship::is_only_during(std::size_t part, const std::vector<Span>& times) const
{
    const Span frames = d_parts[part].box.frames;
    std::vector<char> is_covered(frames.size());
    for (const Span& time : times) {
        if (const Span shared = time.widened(edge_blur).within(frames);
            !shared.is_empty()) {
            std::fill_n(&is_covered[shared.first - frames.first], shared.size(), 1);
        }
    }
    const auto covered =
        static_cast<int>(std::count(is_covered.begin(), is_covered.end(), 1));
    if (10 * covered >= 9 * frames.size()) {
        return true;
    }
    const Profile& envelope = envelope_of(part);
    Profile::Place inside;
    Profile::Place outside;
    for (int frame = frames.first; frame < frames.end; ++frame) {
        Profile::Place& sum = is_covered[frame - frames.first] != 0 ? inside : outside;
        sum.power += envelope[frame].looks * envelope[frame].power;
        sum.noise += envelope[frame].looks * envelope[frame].noise;
        sum.looks += envelope[frame].looks;
    }
    return inside.looks > 0 && outside.excess() < inside.excess() / 2 &&
           outside.excess() * inside.looks <= inside.excess() * outside.looks / 4;
}

bool Kinship::has_an_edge(Span frames) const
{
    return frames.first > edge_blur || frames.end < d_cells.frames().end - edge_blur;
}

bool Kinship::shares_an_edge(Span frames, Span other, int tolerance) const
{
    const int blur = edge_blur + tolerance;
    return (other.first > 0 && std::abs(frames.first - other.first) <= blur) ||
           (other.end < d_cells.frames().end && std::abs(frames.end - other.end) <= blur);
}

bool Kinship::shares_edges(Span frames, Span other, int tolerance) const
{
    const int blur = edge_blur + tolerance;
    return std::abs(frames.first - other.first) <= blur &&
           std::abs(frames.end - other.end) <= blur &&
           (std::min(frames.first, other.first) > 0 ||
            std::max(frames.end, other.end) < d_cells.frames().end);
}

bool Kinship::is_skirt(const Part& part, const Part& other) const
{
    const Span mine = part.box.channels;
    const Span theirs = other.box.channels;
    if (mine.shared(theirs) > 0) {
        return true;
    }
    // Most parts show close by that they are none.
    const Span all = mine.hull(theirs);
    Profile spectrum = d_cells.mean_spectrum(
        { part.box.frames, mine.widened(3 * mine.size()).within(all) }, {});
    // Averaged over its own width, the nulls between sidelobes fill up. The gap to a
    // neighbour does not.
    const double own = std::min(spectrum.mean_excess(mine), part.power / mine.size());
    const int gap = -mine.shared(theirs);
    const int width = std::clamp(gap / 2, mine.size(), 2 * mine.size());
    const int step = (theirs.first > mine.first ? 1 : -1) * (width / 8 + 1);
    const int first = step > 0 ? mine.end - width : mine.first;
    for (Span slid{ first, first + width }; slid.shared(theirs) <= 0;
         slid = { slid.first + step, slid.end + step }) {
        if (!(slid.within(all) == slid.within(spectrum.span))) {
            spectrum = d_cells.mean_spectrum({ part.box.frames, all }, {});
        }
        const Profile::Place& place = spectrum[slid.within(spectrum.span).first];
        const double chance =
            2 * place.noise / std::sqrt(place.looks * static_cast<float>(width));
        if (spectrum.mean_excess(slid) < own / 3 - std::min(chance, own / 6)) {
            return false;
        }
    }
    return !lies_apart(part, other);
}

bool Kinship::lies_apart(const Part& part, const Part& other) const
{
    // Over a quarter of a sidelobe's width, its null is 11 dB deep.
    constexpr double deeper_than_a_null = 30;
    // The lines of a comb have such gaps too, and so has any spectrum of a few frames.
    constexpr int least_width = 3;
    const Span mine = part.box.channels;
    const Span theirs = other.box.channels;
    const Span gap{ std::min(mine.end, theirs.end), std::max(mine.first, theirs.first) };
    const int width = mine.size() / 4;
    if (width < least_width || gap.size() < width ||
        part.box.frames.size() < least_frames) {
        return false;
    }
    const Profile spectrum = d_cells.mean_spectrum({ part.box.frames, gap }, {});
    const double own = part.power / mine.size();
    for (int first = gap.first; first + width <= gap.end; ++first) {
        // With its noise, since lasting sidelobes lift the floor above their nulls.
        if (spectrum.mean_excess({ first, first + width }) + spectrum[first].noise <
            own / deeper_than_a_null) {
            return true;
        }
    }
    return false;
}

bool Kinship::stands_alone(const Part& part, const Part& other) const
{
    // Each sidelobe is 13 dB under the main lobe or more, half as wide, and within 10 dB
    // of the next.
    constexpr double sidelobe = 10;
    constexpr int line_channels = 5;
    const Span mine = part.box.channels;
    const Span theirs = other.box.channels;
    const int step = theirs.first < mine.first ? mine.size() : -mine.size();
    const Span beyond = Span{ mine.first + step, mine.end + step }
                            .widened(-mine.size() / 4)
                            .within(d_cells.channels());
    const Span between{ std::min(mine.end, theirs.end) - 1,
                        std::max(mine.first, theirs.first) + 1 };
    if (mine.shared(theirs) > 0) {
        return false;
    }
    const Span seen =
        beyond.is_empty() ? mine.hull(theirs) : mine.hull(beyond).hull(theirs);
    const Profile spectrum = d_cells.mean_spectrum({ part.box.frames, seen }, {});
    const double own = spectrum.mean_excess(mine);
    double valley = HUGE_VAL;
    for (int channel = between.first; channel < between.end; ++channel) {
        valley = std::min<double>(valley, spectrum[channel].excess());
    }
    const bool is_its_equal = theirs.size() > line_channels &&
                              mine.size() > line_channels && sidelobe * valley < own &&
                              (sidelobe * own > spectrum.mean_excess(theirs) ||
                               4 * mine.size() > 3 * theirs.size());
    const bool is_the_last =
        2 * valley < spectrum[level_in(spectrum, mine).peak].excess() &&
        !beyond.is_empty() && sidelobe * spectrum.mean_excess(beyond) < own;
    return own > spectrum[mine.first].noise && (is_its_equal || is_the_last);
}

bool Kinship::lie_at_opposite_ends(const Part& part, const Part& other) const
{
    const Span theirs = other.box.channels;
    const int skirt = other.level > 100 * part.level ? theirs.size() : 0;
    return d_cells.wraps(part.box.channels,
                         theirs.widened(skirt).within(d_cells.channels()));
}

bool Kinship::is_bridged(const Part& part, const Part& other) const
{
    const Span band = part.box.channels.hull(other.box.channels);
    const Profile spectrum = d_cells.along_frequency({ part.box.frames, band }, {});
    const int step = part.box.channels.size();
    for (int first = band.first; first + step <= band.end; first += step / 2 + 1) {
        if (spectrum.mean_excess({ first, first + step }) < spectrum[first].noise) {
            return false;
        }
    }
    return true;
}

double Kinship::lead_over(const Part& part, const Part& other) const
{
    // A click comes just as the other is half on.
    if (part.box.frames.size() <= click_frames) {
        return other.level / part.power;
    }
    const Box during =
        d_cells.clipped({ part.box.frames.widened(edge_blur), other.box.channels });
    return d_cells.mean_spectrum(during, {}).total_excess(during.channels) / part.power;
}

} // namespace gr::sparsefft
