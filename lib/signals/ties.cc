// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/ties.h"

namespace gr::sparsefft {
namespace {

// The tones of FSK differ by no more than a filter's slope explains.
constexpr double uneven_tones = 10;
// Two senders do not both start and stop within this, even by a common clock.
constexpr double sharp_edge_seconds = 1e-3;
// A click, or a few symbols.
constexpr int brief_frames = 8;
// Sidebands lie within this many widths.
constexpr int widths_of_sidebands = 8;

// A pulse that the other's start or end has cut short, and so made wider and weaker.
bool is_cut_pulse(const Part& part, const Part& other)
{
    const Box& own = part.box;
    const int gap = -own.frames.shared(other.box.frames);
    return own.frames.size() <= click_frames && other.box.frames.size() > brief_frames &&
           gap >= 0 && gap <= std::max(other.hold, 1) && part.level < other.level &&
           -own.channels.shared(other.box.channels) < own.channels.size() / 2;
}

} // namespace

// How a part lies against one member of a family, and against the family's box.
struct Ties::Pair {
    Tie as_weaker() const
    {
        return lead > spill || !lasts_as_long ? Tie::spill : Tie::sideband;
    }

    std::size_t part;
    std::size_t member;
    Box whole;
    bool is_core = true;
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
    // It starts and ends by itself.
    bool has_own_edges = false;
    // It does so, and is also much shorter.
    bool has_own_times = false;
};

Ties::Ties(const Cells& cells, const std::vector<Part>& parts)
    : d_parts(parts),
      d_kinship(cells, parts),
      d_has_sharp_edges(cells.hop < sharp_edge_seconds * cells.nominal_rate)
{
}

// When the transmitter of this member is on: it may send several packets.
std::vector<Span> Ties::times_of(std::size_t member) const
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

// It is surely on before the member's transmitter or after it, which then is no cause.
bool Ties::outlasts(const Pair& pair) const
{
    Span cause = pair.whole.frames;
    for (const Span time : times_of(pair.member)) {
        cause = cause.hull(time);
    }
    const Part& part = d_parts[pair.part];
    return cause.widened(edge_blur + part.edge_error).shared(part.box.frames) <
           part.box.frames.size();
}

Tie Ties::between(std::size_t index,
                  std::size_t member,
                  bool is_core,
                  const Box& whole) const
{
    const Part& part = d_parts[index];
    const Part& other = d_parts[member];
    if (is_core && (d_kinship.continues(index, member) ||
                    d_kinship.takes_over(part, other, whole))) {
        return Tie::sequel;
    }
    if (is_core && is_cut_pulse(part, other)) {
        return Tie::spill;
    }
    if (part.box.frames.shared(other.box.frames) < -1) {
        return Tie::none;
    }
    Pair pair = pair_of(index, member, whole);
    pair.is_core = is_core;
    if (d_kinship.lie_at_opposite_ends(part, other)) {
        return pair.is_within ? Tie::spill : Tie::none;
    }
    for (const auto test : { &Ties::by_shape, &Ties::by_timing, &Ties::by_envelope }) {
        if (const Tie found = (this->*test)(pair); found != Tie::none) {
            return found;
        }
    }
    return Tie::none;
}

Ties::Pair Ties::pair_of(std::size_t index, std::size_t member, const Box& whole) const
{
    const Part& part = d_parts[index];
    const Span frames = part.box.frames;
    Pair pair{ index, member, whole };
    pair.lead = d_kinship.lead_over(part, d_parts[member]);
    pair.distance = -part.box.channels.shared(whole.channels);
    // A weak part's edges are uncertain, and a preamble may spill less than the rest. The
    // gaps of keying explain a late start only if the member could cause them.
    const int slack = is_steady(d_parts[member]) ? part.edge_error : part.hold;
    pair.tolerance = std::min(slack, frames.size() / 4) + frames.size() / 20;
    pair.touches = claim_of(d_parts[member]).meets(claim_of(part));
    pair.is_within = lies_within(frames, whole.frames);
    pair.is_during =
        pair.is_within ||
        (pair.lead > sidelobe && d_kinship.is_only_during(index, times_of(member)));
    pair.lasts_as_long = pair.is_within && 2 * frames.size() > whole.frames.size();
    pair.has_own_edges = pair.is_within && frames.size() > brief_frames &&
                         !d_kinship.shares_an_edge(frames, whole.frames, pair.tolerance);
    pair.has_own_times = pair.has_own_edges && !pair.lasts_as_long;
    return pair;
}

// Skirts, sidelobes and clicks.
Tie Ties::by_shape(const Pair& pair) const
{
    const Part& part = d_parts[pair.part];
    const Part& other = d_parts[pair.member];
    const bool may_be_a_neighbour =
        pair.lead < regrowth && ((pair.has_own_edges && 2 * other.box.channels.size() >
                                                            part.box.channels.size()) ||
                                 !d_kinship.has_an_edge(pair.whole.frames));
    const bool is_skirt =
        pair.is_during &&
        pair.lead > (pair.lasts_as_long || pair.touches ? 1 : sidelobe) &&
        d_kinship.is_skirt(part, other) &&
        !(may_be_a_neighbour && d_kinship.stands_alone(part, other));
    // At a peak of its deviation, FM has all its power just outside its usual band.
    const int longest_peak = pair.touches ? brief_frames : click_frames;
    const bool is_a_peak = pair.is_within && part.box.frames.size() <= longest_peak &&
                           2 * pair.distance < pair.whole.channels.size() &&
                           2 * pair.lead > 1;
    return is_skirt || is_a_peak ? pair.as_weaker() : Tie::none;
}

// Spurs, and the other humps of a packet.
Tie Ties::by_timing(const Pair& pair) const
{
    const Part& part = d_parts[pair.part];
    const Part& other = d_parts[pair.member];
    const Span frames = part.box.frames;
    const Box& whole = pair.whole;
    if (pair.lead > spill) {
        const bool is_under_its_mask = pair.is_during && !pair.has_own_times &&
                                       d_kinship.has_an_edge(whole.frames) &&
                                       pair.distance < whole.channels.size();
        if ((is_under_its_mask ||
             d_kinship.shares_edges(frames, whole.frames, pair.tolerance)) &&
            !outlasts(pair)) {
            return Tie::echo;
        }
        if (pair.is_within && d_kinship.is_keyed_by(pair.part, pair.member) &&
            !outlasts(pair)) {
            return Tie::spill;
        }
    } else if (d_kinship.shares_edges(frames, whole.frames, 0)) {
        if (pair.lead > sidelobe) {
            return pair.as_weaker();
        }
        // A message that is shorter than a frame lifts the floor between its humps.
        const bool are_one_flash = frames.size() <= 2 && whole.frames.size() <= 3 &&
                                   frames.shared(whole.frames) > 0;
        if (d_has_sharp_edges && (pair.distance < 2 * whole.channels.size() ||
                                  are_one_flash || d_kinship.is_bridged(part, other))) {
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
Tie Ties::by_envelope(const Pair& pair) const
{
    const Part& part = d_parts[pair.part];
    const Part& other = d_parts[pair.member];
    const Kinship::Envelopes envelopes = d_kinship.envelopes(pair.part, pair.member);
    if (envelopes == Kinship::Envelopes::alternate) {
        const auto [weaker, stronger] = std::minmax(part.level, other.level);
        // That one starts as a distant other ends is a single coincidence.
        const bool is_once =
            part.box.frames.shared(other.box.frames) < brief_frames &&
            pair.distance > widths_of_sidebands * pair.whole.channels.size();
        return pair.is_core && !is_once && stronger < uneven_tones * weaker ? Tie::tone
                                                                            : Tie::none;
    }
    if (envelopes == Kinship::Envelopes::unrelated || !pair.is_during) {
        return Tie::none;
    }
    if (pair.distance > widths_of_sidebands * std::max(pair.whole.channels.size(),
                                                       part.box.channels.size())) {
        return pair.lead > sidelobe ? Tie::spill : Tie::none;
    }
    // What comes and goes by itself follows a core only by chance, unless it is spill.
    const double least_lead = pair.has_own_times && pair.is_core ? sidelobe : 0.5;
    return pair.lead > least_lead ? pair.as_weaker() : Tie::none;
}

} // namespace gr::sparsefft
