// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/joining.h"

#include "signals/kinship.h"

#include <cmath>
#include <optional>

namespace gr::sparsefft {
namespace {

// What lies 17 dB under a transmitter may be its own spill, and is outside its 99%.
constexpr double spill = 50;
constexpr double negligible = 1000;
// An amplifier regrows a filtered signal's sidelobes to 23 dB under it, at most.
constexpr double regrowth = 200;
// The first sidelobe of hard keying, the strongest there is, lies 13 dB down.
constexpr double sidelobe = 10;
// The tones of FSK differ by no more than a filter's slope explains.
constexpr double uneven_tones = 10;
// Two senders do not both start and stop within this, even by a common clock.
constexpr double sharp_edge_seconds = 1e-3;
// A click, or a few symbols.
constexpr int brief_frames = 8;
// Sidebands lie within this many widths.
constexpr int widths_of_sidebands = 8;
// Envelopes are compared with this many neighbours, which keeps a comb of lines quick.
constexpr std::size_t most_neighbours = 12;

// A sideband widens a transmission, and a sequel or a tone may also lengthen it. Spill
// does neither, and nor does an echo, which is spill that only its timing gives away.
enum class Tie { none, spill, echo, sideband, sequel, tone };

bool is_spill(Tie tie) { return tie == Tie::spill || tie == Tie::echo; }

// How a part lies against one member of a family, and against the family's box.
struct Pair {
    Tie as_weaker() const
    {
        return lead > spill || !lasts_as_long ? Tie::spill : Tie::sideband;
    }

    std::size_t part;
    std::size_t member;
    Box whole;
    // The member's power over the part's.
    double lead = 0;
    // In channels, and in frames.
    int distance = 0;
    int tolerance = 0;
    bool touches = false;
    bool is_within = false;
    // It is within this transmission, or within others of the same sender.
    bool is_during = false;
    bool lasts_as_long = false;
    bool has_own_times = false;
};

class Joiner
{
public:
    Joiner(const Cells& cells, const std::vector<Part>& parts, const ArtefactTest& test)
        : d_parts(parts),
          d_kinship(cells, parts),
          d_artefact_of(test),
          d_has_sharp_edges(cells.hop < sharp_edge_seconds * cells.nominal_rate)
    {
    }

    std::vector<Family> run()
    {
        for (const std::size_t part : most_energetic_first(d_parts)) {
            place(part);
        }
        join_enclosed();
        return std::move(d_families);
    }

private:
    double energy(std::size_t part) const { return energy_of(d_parts[part]); }

    static bool lies_within(Span frames, Span other)
    {
        return 10 * frames.shared(other.widened(2)) >= 9 * frames.size();
    }

    // The members that meet it in time, the nearest in frequency first, with their
    // families.
    std::vector<std::pair<std::size_t, std::size_t>> neighbours(const Part& part) const
    {
        std::vector<std::pair<std::size_t, std::size_t>> found;
        for (std::size_t family = 0; family < d_families.size(); ++family) {
            for (const std::size_t member : d_families[family].members) {
                if (!is_spill(d_ties[member]) &&
                    d_parts[member].box.frames.shared(part.box.frames) >=
                        -1 - std::max(
                                 { part.hold, 4 * part.fade_in, 4 * part.fade_out })) {
                    found.emplace_back(member, family);
                }
            }
        }
        const auto first = found.empty() ? std::nullopt : std::optional(found.front());
        std::stable_sort(
            found.begin(), found.end(), [&](const auto& one, const auto& other) {
                return d_parts[one.first].box.channels.shared(part.box.channels) >
                       d_parts[other.first].box.channels.shared(part.box.channels);
            });
        found.resize(std::min(found.size(), most_neighbours));
        // The strongest is always asked.
        if (first && std::find(found.begin(), found.end(), *first) == found.end()) {
            found.push_back(*first);
        }
        return found;
    }

    // When the transmitter of this member is on: it may send several packets.
    std::vector<Span> times_of(std::size_t member) const
    {
        const Part& sample = d_parts[member];
        std::vector<Span> times;
        for (const Part& part : d_parts) {
            if (part.box.channels.shared(sample.box.channels) > 0 &&
                sidelobe * part.level > sample.level) {
                times.push_back(part.box.frames);
            }
        }
        return times;
    }

    Tie tie(std::size_t index, std::size_t member, const Family& family) const
    {
        const Part& part = d_parts[index];
        const Part& other = d_parts[member];
        const bool is_core = d_ties[member] != Tie::sideband;
        if (is_core && (d_kinship.continues(index, member) ||
                        d_kinship.takes_over(part, other, family.box))) {
            return Tie::sequel;
        }
        if (part.box.frames.shared(other.box.frames) < -1) {
            return Tie::none;
        }
        const Pair pair = pair_of(index, member, family.box);
        if (d_kinship.lie_at_opposite_ends(part, other)) {
            return pair.is_within ? Tie::spill : Tie::none;
        }
        for (const auto test :
             { &Joiner::by_shape, &Joiner::by_timing, &Joiner::by_envelope }) {
            if (const Tie found = (this->*test)(pair); found != Tie::none) {
                return found;
            }
        }
        return Tie::none;
    }

    Pair pair_of(std::size_t index, std::size_t member, const Box& whole) const
    {
        const Part& part = d_parts[index];
        const Span frames = part.box.frames;
        Pair pair{ index, member, whole };
        pair.lead = d_kinship.lead_over(part, d_parts[member]);
        pair.distance = -part.box.channels.shared(whole.channels);
        // A weak part's edges are uncertain, and a preamble may spill less than the rest.
        pair.tolerance = std::min(part.hold, frames.size() / 4) + frames.size() / 20;
        pair.touches = claim_of(d_parts[member]).meets(claim_of(part));
        pair.is_within = lies_within(frames, whole.frames);
        pair.is_during =
            pair.is_within ||
            (pair.lead > sidelobe && d_kinship.is_only_during(index, times_of(member)));
        pair.lasts_as_long = pair.is_within && 2 * frames.size() > whole.frames.size();
        pair.has_own_times =
            pair.is_within && !pair.lasts_as_long && frames.size() > brief_frames &&
            !d_kinship.shares_an_edge(frames, whole.frames, pair.tolerance);
        return pair;
    }

    // Skirts, sidelobes and clicks.
    Tie by_shape(const Pair& pair) const
    {
        const Part& part = d_parts[pair.part];
        const Part& other = d_parts[pair.member];
        const bool may_be_a_neighbour =
            pair.lead < regrowth &&
            ((pair.has_own_times &&
              2 * other.box.channels.size() > part.box.channels.size()) ||
             !d_kinship.has_an_edge(pair.whole.frames));
        const bool is_skirt =
            pair.is_during &&
            pair.lead > (pair.lasts_as_long || pair.touches ? 1 : sidelobe) &&
            d_kinship.is_skirt(part, other) &&
            !(may_be_a_neighbour && d_kinship.stands_alone(part, other));
        // At a peak of its deviation, FM has all its power just outside its usual band.
        const bool is_a_peak =
            pair.is_within && 2 * part.box.frames.size() <= brief_frames &&
            2 * pair.distance < pair.whole.channels.size() && 2 * pair.lead > 1;
        return is_skirt || is_a_peak ? pair.as_weaker() : Tie::none;
    }

    // Spurs, and the other humps of a packet.
    Tie by_timing(const Pair& pair) const
    {
        const Part& part = d_parts[pair.part];
        const Part& other = d_parts[pair.member];
        const Span frames = part.box.frames;
        const Box& whole = pair.whole;
        if (pair.lead > spill) {
            const bool is_under_its_mask = pair.is_during && !pair.has_own_times &&
                                           d_kinship.has_an_edge(whole.frames) &&
                                           pair.distance < whole.channels.size();
            if (is_under_its_mask ||
                d_kinship.shares_edges(frames, whole.frames, pair.tolerance)) {
                return Tie::echo;
            }
            if (pair.is_within && d_kinship.is_keyed_by(pair.part, pair.member)) {
                return Tie::spill;
            }
        } else if (d_kinship.shares_edges(frames, whole.frames, 0)) {
            if (pair.lead > sidelobe) {
                return pair.as_weaker();
            }
            // A message that is shorter than a frame lifts the floor between its humps.
            const bool are_one_flash = frames.size() <= 2 && whole.frames.size() <= 3 &&
                                       frames.shared(whole.frames) > 0;
            if (d_has_sharp_edges &&
                (pair.distance < 2 * whole.channels.size() || are_one_flash ||
                 d_kinship.is_bridged(part, other))) {
                return Tie::sideband;
            }
        }
        // A transmitter leaks while it warms up, and until it is switched off.
        const bool is_leak = pair.touches && !pair.is_within &&
                             other.level > spill * part.level &&
                             frames.size() < whole.frames.size();
        return is_leak ? Tie::spill : Tie::none;
    }

    // The tones of FSK, and the sidebands of keying.
    Tie by_envelope(const Pair& pair) const
    {
        const Part& part = d_parts[pair.part];
        const Part& other = d_parts[pair.member];
        const Kinship::Envelopes envelopes = d_kinship.envelopes(pair.part, pair.member);
        if (envelopes == Kinship::Envelopes::alternate) {
            const auto [weaker, stronger] = std::minmax(part.level, other.level);
            return d_ties[pair.member] != Tie::sideband &&
                           stronger < uneven_tones * weaker
                       ? Tie::tone
                       : Tie::none;
        }
        if (envelopes == Kinship::Envelopes::unrelated || !pair.is_during) {
            return Tie::none;
        }
        if (pair.distance > widths_of_sidebands * std::max(pair.whole.channels.size(),
                                                           part.box.channels.size())) {
            return pair.lead > sidelobe ? Tie::spill : Tie::none;
        }
        return pair.lead > 0.5 ? pair.as_weaker() : Tie::none;
    }

    // It would pass for a sideband, and count in the transmission's width.
    bool
    is_strong_product(const Part& part, Artefact artefact, const Family& family) const
    {
        const Span band = family.box.channels;
        return artefact == Artefact::overload && family.artefact != artefact &&
               -band.shared(part.box.channels) > band.size() &&
               negligible * part.level > d_parts[family.members[0]].level;
    }

    void place(std::size_t index)
    {
        const Part& part = d_parts[index];
        const auto near = neighbours(part);
        Artefact artefact = Artefact::none;
        for (const auto& [member, family] : near) {
            if (artefact == Artefact::none &&
                d_families[family].artefact == Artefact::none) {
                artefact = d_artefact_of(part, d_parts[member]);
            }
        }

        // A part may show that two families are one, as a third tone does.
        Family* home = nullptr;
        Tie home_tie = Tie::none;
        for (const auto& [member, place] : near) {
            Family& family = d_families[place];
            if (family.members.empty() || &family == home ||
                is_strong_product(part, artefact, family)) {
                continue;
            }
            Tie found = tie(index, member, family);
            if (artefact == Artefact::image && family.artefact != artefact) {
                // Sidelobes may mimic an image, and an image must not widen its cause.
                const bool is_skirt =
                    found != Tie::none && d_kinship.is_skirt(part, d_parts[member]);
                found = is_skirt ? Tie::spill : Tie::none;
            }
            if (found == Tie::none || (home != nullptr && is_spill(found))) {
                continue;
            }
            d_ties[index] = std::max(d_ties[index], found);
            family.has_tones = family.has_tones || found == Tie::tone;
            if (found == Tie::echo) {
                family.echoes.push_back(index);
            }
            if (is_spill(found)) {
                family.members.push_back(index);
                return;
            }
            if (home == nullptr) {
                family.members.push_back(index);
                family.box = family.box.hull(
                    { found == Tie::sideband ? family.box.frames : part.box.frames,
                      part.box.channels });
                home = &family;
                home_tie = found;
            } else if (found >= Tie::sequel && home_tie >= Tie::sequel &&
                       family.artefact == home->artefact &&
                       (std::max(found, home_tie) == Tie::sequel ||
                        spill * energy(index) > std::max(energy(home->members[0]),
                                                         energy(family.members[0])))) {
                home = merge(*home, family);
            }
        }
        if (home == nullptr && !join_as_next_sidelobe(index)) {
            d_families.push_back({ { index }, {}, part.box, part.has_tones, artefact });
        }
    }

    // Far sidelobes sink into the floor between their peaks, but each follows a stronger
    // one.
    bool join_as_next_sidelobe(std::size_t index)
    {
        const Part& part = d_parts[index];
        const Span band = part.box.channels;
        for (Family& family : d_families) {
            for (const std::size_t member : family.members) {
                const Part& last = d_parts[member];
                if ((d_ties[member] == Tie::spill || d_ties[member] == Tie::sideband) &&
                    2 * last.level > part.level && sidelobe * part.level > last.level &&
                    -band.shared(last.box.channels) <= 2 * band.size() + 2 &&
                    2 * part.box.frames.shared(last.box.frames) >
                        part.box.frames.size() &&
                    lies_within(part.box.frames, family.box.frames) &&
                    d_parts[family.members[0]].level > regrowth * part.level) {
                    d_ties[index] = Tie::spill;
                    family.members.push_back(index);
                    return true;
                }
            }
        }
        return false;
    }

    // Empties the later of the two, and returns the other.
    static Family* merge(Family& one, Family& other)
    {
        Family& kept = *std::min(&one, &other);
        Family& gone = *std::max(&one, &other);
        kept.members.insert(kept.members.end(), gone.members.begin(), gone.members.end());
        kept.echoes.insert(kept.echoes.end(), gone.echoes.begin(), gone.echoes.end());
        kept.has_tones = kept.has_tones || gone.has_tones;
        kept.box = kept.box.hull(gone.box);
        gone.members.clear();
        return &kept;
    }

    // What lies within a transmission's box is its own: a carrier between its sidebands,
    // or the lines of its preamble. One that lasts may merely surround another.
    bool encloses(const Family& outer, const Family& inner) const
    {
        const Span band = outer.box.channels;
        const Span frames = outer.box.frames;
        if (outer.members.empty() || inner.members.empty() || &outer == &inner ||
            outer.artefact != inner.artefact || !lies_within(inner.box.frames, frames) ||
            inner.box.channels.shared(band.widened(1)) < inner.box.channels.size()) {
            return false;
        }
        const bool is_carrier =
            outer.members.size() > 1 && lies_within(frames, inner.box.frames) &&
            10 * std::abs(inner.box.channels.middle() - band.middle()) < band.size();
        return is_carrier || (d_kinship.has_an_edge(frames) &&
                              d_parts[inner.members[0]].level <
                                  sidelobe * d_parts[outer.members[0]].level);
    }

    // Side by side, for just the same time.
    bool are_halves(const Family& one, const Family& other) const
    {
        return !one.members.empty() && !other.members.empty() && &one != &other &&
               one.artefact == other.artefact && d_has_sharp_edges &&
               d_kinship.shares_edges(one.box.frames, other.box.frames, 0) &&
               -one.box.channels.shared(other.box.channels) <
                   one.box.channels.size() / 2 &&
               spill * energy(other.members[0]) > energy(one.members[0]) &&
               spill * energy(one.members[0]) > energy(other.members[0]);
    }

    void join_enclosed()
    {
        for (Family& outer : d_families) {
            for (Family& inner : d_families) {
                if (encloses(outer, inner) || are_halves(outer, inner)) {
                    merge(outer, inner);
                }
            }
        }
        d_families.erase(
            std::remove_if(d_families.begin(),
                           d_families.end(),
                           [](const Family& family) { return family.members.empty(); }),
            d_families.end());
    }

    const std::vector<Part>& d_parts;
    Kinship d_kinship;
    const ArtefactTest& d_artefact_of;
    bool d_has_sharp_edges;
    std::vector<Family> d_families;
    std::vector<Tie> d_ties = std::vector<Tie>(d_parts.size(), Tie::none);
};

} // namespace

std::vector<Family>
join(const Cells& cells, const std::vector<Part>& parts, const ArtefactTest& artefact_of)
{
    return Joiner(cells, parts, artefact_of).run();
}

} // namespace gr::sparsefft
