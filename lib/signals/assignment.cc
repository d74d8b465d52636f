// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/assignment.h"

#include "signals/boxes.h"
#include "signals/gating.h"

#include <iterator>
#include <numeric>
#include <tuple>
#include <utility>

namespace gr::sparsefft {
namespace {

// A track under a stronger signal is held this many times as long.
constexpr double hidden_holds = 10;
// A confirmed track is taken as ten times as likely to go on as another: ln 10. It is a
// hundred to one against a plain signal turning marginal, or a doubted one plain.
constexpr double unconfirmed_mismatch = 2.3;
constexpr double marginal_mismatch = 4.6;

// No error is 0 and no length is, since they become weights.
Glimpse conditioned(Glimpse glimpse, const Look& look)
{
    constexpr double finest_share = 1e-3;
    glimpse.end = std::max({ glimpse.end,
                             glimpse.start + 1 / look.stretch.sample_rate,
                             std::nextafter(glimpse.start, Glimpse::unknown) });
    if (glimpse.resolution <= 0) {
        glimpse.resolution = 1 / box::seconds(glimpse);
    }
    const double finest = finest_share * glimpse.resolution;
    glimpse.frequency_error = std::max(glimpse.frequency_error, finest);
    glimpse.drift_error = std::max(glimpse.drift_error, finest / box::seconds(glimpse));
    return glimpse;
}

// Glimpses that are all on at one moment, and so compete for the tracks: what radar calls
// a scan.
class Scan
{
public:
    Scan(std::vector<Glimpse> glimpses,
         const Look& look,
         std::uint64_t look_number,
         const TrackRules& rules,
         std::vector<TrackEntry>& entries)
        : d_glimpses(std::move(glimpses)),
          d_look(look),
          d_look_number(look_number),
          d_rules(rules),
          d_entries(entries),
          d_owners(d_glimpses.size())
    {
        for (std::size_t index = 0; index < entries.size(); ++index) {
            const TrackEntry& entry = entries[index];
            if (!entry.is_absorbed &&
                (entry.track.is_cut() ||
                 d_glimpses.front().start <= entry.silent_from() + entry.hold(rules))) {
                d_live.push_back(index);
            }
        }
    }

    void assign()
    {
        share_blends();
        const std::vector<Pair> pairs = gated_pairs();
        for (const Pair& pair : pairs) {
            if (!d_owners[pair.glimpse] && rival(pair) == nullptr) {
                ++d_entries[pair.entry].wholeness;
                give(pair.glimpse, pair.entry);
            }
        }
        for (const Pair& pair : pairs) {
            join_parts(pair);
        }
        for (std::size_t index = 0; index < d_glimpses.size(); ++index) {
            if (!d_owners[index]) {
                d_owners[index] = d_entries.size();
                d_entries.push_back({ Track(d_glimpses[index], d_look, d_look_number) });
                d_entries.back().wholeness = 1;
                Glimpse first = d_glimpses[index];
                first.is_marginal |= is_aftermath(first);
                count_hit(d_entries.back(), first);
            }
        }
        excuse_hidden();
    }

private:
    struct Pair {
        double mismatch;
        std::size_t entry;
        std::size_t glimpse;
        Link link;
        Glimpse expected;
    };

    // After a strong burst the receiver's gain recovers, and its noise swells for a
    // moment.
    bool is_aftermath(const Glimpse& glimpse) const
    {
        constexpr double far_weaker_db = 20;
        return glimpse.hold > 0 && !box::is_line(glimpse) &&
               std::any_of(d_live.begin(), d_live.end(), [&](std::size_t index) {
                   const Track& track = d_entries[index].track;
                   const double pause = glimpse.start - track.end();
                   return pause > box::seconds(glimpse) / 2 &&
                          pause < 2 * box::seconds(glimpse) &&
                          glimpse.bandwidth > track.latest().bandwidth &&
                          box::are_nested(glimpse, track.latest()) &&
                          glimpse.power_db < track.level_db() - far_weaker_db;
               });
    }

    std::optional<Link> link_of(const TrackEntry& entry, const Glimpse& glimpse) const
    {
        const Track& track = entry.track;
        const double gap = glimpse.start - track.end();
        if (gap < 0 && track.was_seen_during(glimpse, d_look_number)) {
            return miss_each_other(track.latest(), glimpse, d_rules)
                       ? std::nullopt
                       : std::optional(Link::overlap);
        }
        const double margin = time_margin(glimpse, d_look);
        if (entry.last_look != d_look_number && track.is_cut() &&
            glimpse.start <= d_look.start + margin && glimpse.end > track.end() &&
            gap <= margin + track.end_margin()) {
            return Link::seam;
        }
        const double hold =
            d_rules.hold.value_or(std::min(track.latest().hold, glimpse.hold));
        const bool are_lines = box::is_line(glimpse) && box::is_line(track.latest());
        if ((hold > 0 && glimpse.start - entry.silent_from() <= hold + margin) ||
            (are_lines && gap <= margin) ||
            track.rival_of(glimpse, d_look_number) != nullptr) {
            return Link::sequel;
        }
        return std::nullopt;
    }

    // The best first.
    std::vector<Pair> gated_pairs() const
    {
        // Lines may be thousands, so they are searched by frequency.
        std::vector<std::size_t> lines;
        std::vector<std::size_t> bands;
        for (std::size_t index = 0; index < d_glimpses.size(); ++index) {
            const Glimpse& glimpse = d_glimpses[index];
            const Glimpse& first = lines.empty() ? glimpse : d_glimpses[lines.front()];
            const bool is_usual = box::is_line(glimpse) && glimpse.start == first.start &&
                                  glimpse.end == first.end && glimpse.drift == 0 &&
                                  glimpse.wander <= first.wander &&
                                  glimpse.frequency_error <= first.resolution;
            (is_usual ? lines : bands).push_back(index);
        }
        std::sort(lines.begin(), lines.end(), [&](std::size_t one, std::size_t other) {
            return d_glimpses[one].frequency < d_glimpses[other].frequency;
        });

        std::vector<Pair> pairs;
        for (const std::size_t index : d_live) {
            for (const std::size_t band : bands) {
                consider(index, band, pairs);
            }
            if (lines.empty()) {
                continue;
            }
            Glimpse usual = d_glimpses[lines.front()];
            usual.frequency_error = usual.resolution;
            const Link link = link_of(d_entries[index], usual).value_or(Link::sequel);
            const Glimpse expected =
                predicted(d_entries[index].track, usual.middle(), link);
            const double reach = line_reach_hz(expected, usual, d_rules.tolerance_hz);
            auto line =
                std::partition_point(lines.begin(), lines.end(), [&](std::size_t next) {
                    return d_glimpses[next].frequency < expected.frequency - reach;
                });
            for (; line != lines.end() &&
                   d_glimpses[*line].frequency <= expected.frequency + reach;
                 ++line) {
                consider(index, *line, pairs);
            }
        }
        std::sort(pairs.begin(), pairs.end(), [](const Pair& one, const Pair& other) {
            return std::tie(one.mismatch, one.entry, one.glimpse) <
                   std::tie(other.mismatch, other.entry, other.glimpse);
        });
        return pairs;
    }

    void consider(std::size_t index, std::size_t which, std::vector<Pair>& pairs) const
    {
        const TrackEntry& entry = d_entries[index];
        const Glimpse& glimpse = d_glimpses[which];
        const std::optional<Link> link = link_of(entry, glimpse);
        if (!link || d_owners[which] || (link == Link::sequel && is_aftermath(glimpse))) {
            return;
        }
        const Glimpse expected = predicted(entry.track, glimpse, *link);
        if (const auto cost = mismatch(expected, glimpse, *link, d_rules)) {
            const bool changes =
                glimpse.is_marginal ? !expected.is_marginal : !entry.is_confirmed;
            const double doubt = (entry.is_confirmed ? 0 : unconfirmed_mismatch) +
                                 (changes ? marginal_mismatch : 0);
            pairs.push_back({ *cost + doubt, index, which, *link, expected });
        }
    }

    const Glimpse* rival(const Pair& pair) const
    {
        return d_entries[pair.entry].track.rival_of(d_glimpses[pair.glimpse],
                                                    d_look_number);
    }

    void give(std::size_t glimpse, std::size_t entry)
    {
        d_owners[glimpse] = entry;
        d_entries[entry].track.add(d_glimpses[glimpse], d_look, d_look_number);
        count_hit(d_entries[entry], d_glimpses[glimpse]);
    }

    // The same noise, seen again by the next look, confirms nothing.
    void count_hit(TrackEntry& entry, const Glimpse& glimpse) const
    {
        const bool is_first =
            std::exchange(entry.last_look, d_look_number) != d_look_number;
        if (!entry.is_confirmed && is_first && glimpse.middle() > entry.counted_until) {
            ++entry.hits;
            entry.counted_until = glimpse.end;
        }
        entry.is_confirmed |= !glimpse.is_marginal || entry.hits >= d_rules.confirmations;
    }

    // One look may see in pieces what another sees whole. The majority of looks decides.
    void join_parts(const Pair& pair)
    {
        TrackEntry& entry = d_entries[pair.entry];
        const Glimpse& glimpse = d_glimpses[pair.glimpse];
        const std::optional<std::size_t> owner = d_owners[pair.glimpse];
        const Glimpse* other = rival(pair);
        if (entry.is_absorbed || owner == pair.entry) {
            return;
        }
        if (!owner && other != nullptr) {
            const bool are_lines = box::is_line(*other) && box::is_line(glimpse);
            if (!are_lines && are_alike(*other, glimpse)) {
                give(pair.glimpse, pair.entry);
            } else if (entry.wholeness > 1 && !box::is_line(*other) &&
                       !box::are_nested(*other, glimpse) &&
                       is_piece_of(glimpse, pair.expected)) {
                entry.wholeness -= 2;
                give(pair.glimpse, pair.entry);
            }
        } else if (owner && other == nullptr && pair.link == Link::overlap &&
                   !d_entries[*owner].is_absorbed &&
                   is_piece_of(pair.expected, glimpse) &&
                   !have_lasted_apart(entry, d_entries[*owner])) {
            merge(*owner, pair.entry);
        }
    }

    // The owner's count includes this look.
    static bool have_lasted_apart(const TrackEntry& entry, const TrackEntry& owner)
    {
        return entry.wholeness > 1 && owner.wholeness > 2;
    }

    // The older one stays.
    void merge(std::size_t one, std::size_t other)
    {
        TrackEntry& kept = d_entries[std::min(one, other)];
        TrackEntry& gone = d_entries[std::max(one, other)];
        kept.track.absorb(gone.track);
        kept.is_confirmed |= gone.is_confirmed;
        kept.last_look = d_look_number;
        gone.is_absorbed = true;
        std::replace(d_owners.begin(),
                     d_owners.end(),
                     std::optional(std::max(one, other)),
                     std::optional(std::min(one, other)));
    }

    // Neighbours that a look cannot tell apart go on by their drifts, unmeasured.
    void share_blends()
    {
        const auto drifts = [&](std::size_t index) {
            return d_entries[index].track.filter().drift().is_significant();
        };
        std::vector<std::size_t> all(d_glimpses.size());
        std::iota(all.begin(), all.end(), 0);
        std::vector<std::size_t> bands;
        std::copy_if(all.begin(),
                     all.end(),
                     std::back_inserter(bands),
                     [&](std::size_t index) { return !box::is_line(d_glimpses[index]); });
        if (bands.empty() && std::none_of(d_live.begin(), d_live.end(), drifts)) {
            return;
        }
        std::vector<std::pair<Glimpse, std::size_t>> places;
        for (const std::size_t index : d_live) {
            if (d_entries[index].is_confirmed && d_entries[index].wholeness > 1) {
                places.emplace_back(predicted(d_entries[index].track,
                                              d_glimpses.front().middle(),
                                              Link::sequel),
                                    index);
            }
        }
        std::sort(places.begin(), places.end(), [](const auto& one, const auto& other) {
            return one.first.frequency < other.first.frequency;
        });
        for (std::size_t upper = 1; upper < places.size(); ++upper) {
            const auto& [below, one] = places[upper - 1];
            const auto& [above, other] = places[upper];
            const bool is_crossing = cross(d_entries[one].track, d_entries[other].track);
            for (const std::size_t index : is_crossing ? all : bands) {
                const Glimpse& glimpse = d_glimpses[index];
                if (!is_blend_of(glimpse, below, above) ||
                    !link_of(d_entries[one], glimpse) ||
                    !link_of(d_entries[other], glimpse) ||
                    !(is_crossing || replaces(glimpse, below, above))) {
                    continue;
                }
                d_owners[index] = one;
                for (const std::size_t side : { one, other }) {
                    d_entries[side].track.coast(glimpse, d_look);
                    d_entries[side].last_look = d_look_number;
                    d_entries[side].wholeness -= is_crossing ? 0 : 1;
                }
            }
        }
    }

    // Whether the band holds both, and neither is seen by itself.
    bool replaces(const Glimpse& band, const Glimpse& one, const Glimpse& other) const
    {
        return !box::are_nested(one, other) && box::are_nested(band, one) &&
               box::are_nested(band, other) &&
               std::none_of(
                   d_glimpses.begin(), d_glimpses.end(), [&](const Glimpse& next) {
                       return &next != &band &&
                              (are_alike(next, one) || are_alike(next, other));
                   });
    }

    // Whether they have been seen to move by more than their widths, one against the
    // other.
    static bool cross(const Track& one, const Track& other)
    {
        const Estimate first = one.filter().drift();
        const Estimate second = other.filter().drift();
        const Estimate closing{ first.value - second.value,
                                std::hypot(first.error, second.error) };
        const double seconds =
            std::min(one.end(), other.end()) - std::max(one.start(), other.start());
        return closing.is_significant() &&
               std::abs(closing.value) * seconds >
                   std::max(box::width(one.latest()), box::width(other.latest()));
    }

    // Silence does not count under a stronger band of another kind, which came after the
    // track was last seen.
    void excuse_hidden()
    {
        for (std::size_t which = 0; which < d_glimpses.size(); ++which) {
            const Glimpse& cover = d_glimpses[which];
            if (box::is_line(cover)) {
                continue;
            }
            const double since = d_entries[d_owners[which].value_or(0)].track.start();
            for (const std::size_t index : d_live) {
                TrackEntry& entry = d_entries[index];
                const Glimpse& latest = entry.track.latest();
                const double hold = entry.hold(d_rules);
                if (index == d_owners[which] || since < latest.start ||
                    cover.power_db <= latest.power_db ||
                    cover.start > entry.silent_from() + hold) {
                    continue;
                }
                const Glimpse place =
                    predicted(entry.track, cover.middle(), Link::sequel);
                if (box::are_nested(cover, place) &&
                    !mismatch(place, cover, Link::sequel, d_rules)) {
                    entry.hidden_until = std::max(
                        entry.hidden_until,
                        std::min(cover.end, entry.track.end() + hidden_holds * hold));
                }
            }
        }
    }

    const std::vector<Glimpse> d_glimpses;
    const Look& d_look;
    const std::uint64_t d_look_number;
    const TrackRules& d_rules;
    std::vector<TrackEntry>& d_entries;
    // The entries that may go on into this scan, and each glimpse's.
    std::vector<std::size_t> d_live;
    std::vector<std::optional<std::size_t>> d_owners;
};

} // namespace

void assign(const Look& look,
            std::uint64_t look_number,
            const TrackRules& rules,
            std::vector<TrackEntry>& entries)
{
    std::vector<Glimpse> glimpses;
    glimpses.reserve(look.glimpses.size());
    for (const Glimpse& glimpse : look.glimpses) {
        glimpses.push_back(conditioned(glimpse, look));
    }
    std::stable_sort(
        glimpses.begin(), glimpses.end(), [](const auto& one, const auto& other) {
            return std::tie(one.start, one.frequency) <
                   std::tie(other.start, other.frequency);
        });
    for (auto first = glimpses.begin(); first != glimpses.end();) {
        double moment = first->middle();
        auto last = first + 1;
        for (; last != glimpses.end() && last->start < moment; ++last) {
            moment = std::min(moment, last->middle());
        }
        Scan({ first, last }, look, look_number, rules, entries).assign();
        first = last;
    }
}

} // namespace gr::sparsefft
