// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/joining.h"

#include "signals/ties.h"

#include <cmath>
#include <optional>

namespace gr::sparsefft {
namespace {

// A product of clipping that is 30 dB down adds nothing to a width.
constexpr double negligible = 1000;
// Envelopes are compared with this many neighbours, which keeps a comb of lines quick.
constexpr std::size_t most_neighbours = 12;

class Joiner
{
public:
    Joiner(const Cells& cells, const std::vector<Part>& parts, const ArtefactTest& test)
        : d_parts(parts), d_tests(cells, parts), d_artefact_of(test)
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

    // The members that meet it in time, the nearest in frequency first, with their
    // families.
    std::vector<std::pair<std::size_t, std::size_t>> neighbours(const Part& part) const
    {
        std::vector<std::pair<std::size_t, std::size_t>> found;
        for (std::size_t family = 0; family < d_families.size(); ++family) {
            for (const std::size_t member : d_families[family].members) {
                if (!is_spill(d_ties[member]) &&
                    d_parts[member].box.frames.shared(part.box.frames) >=
                        -1 - std::max({ part.hold,
                                        d_parts[member].hold,
                                        4 * part.fade_in,
                                        4 * part.fade_out })) {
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
            Tie found = d_tests.between(
                index, member, d_ties[member] != Tie::sideband, family.box);
            if (artefact == Artefact::image && family.artefact != artefact) {
                // Sidelobes may mimic an image, and an image must not widen its cause.
                const bool is_skirt = found != Tie::none &&
                                      d_tests.kinship().is_skirt(part, d_parts[member]);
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
                    d_parts[family.members[0]].level > regrowth * part.level &&
                    !d_tests.kinship().lies_apart(part, last)) {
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
        kept.absorb(*std::max(&one, &other));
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
        return is_carrier || (d_tests.kinship().has_an_edge(frames) &&
                              d_parts[inner.members[0]].level <
                                  sidelobe * d_parts[outer.members[0]].level);
    }

    // Side by side, for just the same time.
    bool are_halves(const Family& one, const Family& other) const
    {
        return !one.members.empty() && !other.members.empty() && &one != &other &&
               one.artefact == other.artefact && d_tests.has_sharp_edges() &&
               d_tests.kinship().shares_edges(one.box.frames, other.box.frames, 0) &&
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
    Ties d_tests;
    const ArtefactTest& d_artefact_of;
    std::vector<Family> d_families;
    std::vector<Tie> d_ties = std::vector<Tie>(d_parts.size(), Tie::none);
};

} // namespace

void Family::absorb(Family& other)
{
    members.insert(members.end(), other.members.begin(), other.members.end());
    echoes.insert(echoes.end(), other.echoes.begin(), other.echoes.end());
    has_tones = has_tones || other.has_tones;
    box = box.hull(other.box);
    other.members.clear();
}

std::vector<Family>
join(const Cells& cells, const std::vector<Part>& parts, const ArtefactTest& artefact_of)
{
    return Joiner(cells, parts, artefact_of).run();
}

} // namespace gr::sparsefft
