// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/joining.h"

#include "signals/kinship.h"

#include <cmath>
#include <numeric>

namespace gr::sparsefft {
namespace {

// What lies 17 dB under a transmitter may be its own spill, and is outside its 99%.
constexpr double spill = 50;
// The first sidelobe of hard keying, the strongest there is, lies 13 dB down.
constexpr double sidelobe = 10;
// The tones of FSK differ by no more than a filter's slope explains.
constexpr double uneven_tones = 10;
// Envelopes are compared with this many neighbours, which keeps a comb of lines quick.
constexpr std::size_t most_neighbours = 12;

// A sideband widens a transmission, and a sequel or a tone may also lengthen it. Spill
// does neither.
enum class Tie { none, spill, sideband, sequel, tone };

class Joiner
{
public:
    Joiner(const Cells& cells, const std::vector<Part>& parts, const ArtefactTest& test)
        : d_parts(parts), d_kinship(cells, parts), d_artefact_of(test)
    {
    }

    std::vector<Family> run()
    {
        std::vector<std::size_t> order(d_parts.size());
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(
            order.begin(), order.end(), [&](std::size_t one, std::size_t other) {
                return energy(one) > energy(other);
            });
        for (const std::size_t part : order) {
            place(part);
        }
        join_carriers();
        return std::move(d_families);
    }

private:
    double energy(std::size_t part) const
    {
        return d_parts[part].power * d_parts[part].box.frames.size();
    }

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
                if (d_ties[member] != Tie::spill &&
                    d_parts[member].box.frames.shared(part.box.frames) >=
                        -1 - part.hold) {
                    found.emplace_back(member, family);
                }
            }
        }
        const std::size_t strongest = found.empty() ? 0 : 1;
        std::stable_sort(
            found.begin() + static_cast<std::ptrdiff_t>(strongest),
            found.end(),
            [&](const auto& one, const auto& other) {
                return d_parts[one.first].box.channels.shared(part.box.channels) >
                       d_parts[other.first].box.channels.shared(part.box.channels);
            });
        found.resize(std::min(found.size(), most_neighbours));
        // The strongest is asked last, but always.
        std::rotate(found.begin(),
                    found.begin() + static_cast<std::ptrdiff_t>(strongest),
                    found.end());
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
        if (is_core && d_kinship.continues(part, other)) {
            return Tie::sequel;
        }
        const Span frames = part.box.frames;
        if (frames.shared(other.box.frames) < -1) {
            return Tie::none;
        }
        const double lead = d_kinship.lead_over(part, other);
        const bool is_within = lies_within(frames, family.box.frames);
        const bool is_during =
            is_within ||
            (lead > sidelobe && d_kinship.is_only_during(index, times_of(member)));
        const bool lasts_as_long =
            is_within && 2 * frames.size() > family.box.frames.size();
        const bool touches = claim_of(other).meets(claim_of(part));
        const Tie weaker = lead > spill || !lasts_as_long ? Tie::spill : Tie::sideband;

        if (is_during && (lead > (lasts_as_long || touches ? 1 : sidelobe)) &&
            d_kinship.is_skirt(part, other)) {
            return weaker;
        }
        if (lead > sidelobe && d_kinship.shares_edges(frames, family.box.frames)) {
            return weaker;
        }
        // A transmitter leaks while it warms up, and until it is switched off.
        if (touches && other.level > spill * part.level &&
            frames.size() < family.box.frames.size() && !is_within) {
            return Tie::spill;
        }
        switch (d_kinship.envelopes(index, member)) {
        case Kinship::Envelopes::alternate:
            return is_core && other.level < uneven_tones * part.level &&
                           part.level < uneven_tones * other.level
                       ? Tie::tone
                       : Tie::none;
        case Kinship::Envelopes::follow:
            return is_during && lead > 0.5 ? weaker : Tie::none;
        default:
            return Tie::none;
        }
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
        for (const auto& [member, place] : near) {
            Family& family = d_families[place];
            if (family.members.empty() || &family == home ||
                (artefact == Artefact::image && family.artefact != artefact)) {
                continue;
            }
            const Tie found = tie(index, member, family);
            if (found == Tie::none || (home != nullptr && found == Tie::spill)) {
                continue;
            }
            family.has_tones = family.has_tones || found == Tie::tone;
            d_ties[index] = std::max(d_ties[index], found);
            if (found == Tie::spill) {
                family.members.push_back(index);
                return;
            }
            if (home == nullptr) {
                family.members.push_back(index);
                family.box = family.box.hull(
                    { found == Tie::sideband ? family.box.frames : part.box.frames,
                      part.box.channels });
                home = &family;
            } else if (family.artefact == home->artefact &&
                       spill * energy(index) > energy(home->members[0]) &&
                       spill * energy(index) > energy(family.members[0])) {
                home = merge(*home, family);
            }
        }
        if (home == nullptr) {
            d_families.push_back({ { index }, part.box, false, artefact });
        }
    }

    // Empties the later of the two, and returns the other.
    static Family* merge(Family& one, Family& other)
    {
        Family& kept = *std::min(&one, &other);
        Family& gone = *std::max(&one, &other);
        kept.members.insert(kept.members.end(), gone.members.begin(), gone.members.end());
        kept.box = kept.box.hull(gone.box);
        kept.has_tones = kept.has_tones || gone.has_tones;
        gone.members.clear();
        return &kept;
    }

    // What lies in the very middle of a pair of sidebands, for as long as they do, is
    // their carrier.
    void join_carriers()
    {
        for (Family& sidebands : d_families) {
            for (Family& carrier : d_families) {
                const Box& outer = sidebands.box;
                const Box& inner = carrier.box;
                if (sidebands.members.size() > 1 && !carrier.members.empty() &&
                    carrier.artefact == sidebands.artefact &&
                    inner.channels.size() < outer.channels.size() &&
                    10 * std::abs(inner.channels.middle() - outer.channels.middle()) <
                        outer.channels.size() &&
                    lies_within(outer.frames, inner.frames) &&
                    lies_within(inner.frames, outer.frames)) {
                    merge(sidebands, carrier);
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
