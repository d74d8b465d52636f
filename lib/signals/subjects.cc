// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/subjects.h"

#include "signals/messages.h"

namespace gr::sparsefft {
namespace {

constexpr double faint = 10;
constexpr double far_stronger = 100;
constexpr int widths_of_spill = 8;

// The other families' cells. Those that were found later, so are fainter, keep none of
// this family's box.
Boxes claims_of_others(const std::vector<Part>& parts, const Family& family)
{
    const std::size_t head =
        *std::min_element(family.members.begin(), family.members.end());
    std::vector<bool> is_member(parts.size());
    for (const std::size_t member : family.members) {
        is_member[member] = true;
    }
    const Box own{ family.box.frames.widened(1), family.box.channels };
    Boxes claims;
    for (std::size_t index = 0; index < parts.size(); ++index) {
        Box claim = claim_of(parts[index]);
        if (is_member[index] || claim.frames.shared(own.frames) <= 0) {
            continue;
        }
        // A faint carrier under it would only hide its flanks.
        const Part& other = parts[index];
        if (other.box.meets(own) && other.box.channels.size() <= own.channels.size() &&
            faint * other.level < parts[family.members[0]].level) {
            continue;
        }
        // Near a far stronger packet, all is spill for as long as that lasts.
        if (parts[index].level > far_stronger * parts[family.members[0]].level &&
            2 * claim.frames.shared(own.frames) < own.frames.size()) {
            claim.channels =
                claim.channels.widened(widths_of_spill * claim.channels.size());
        }
        for (const Box& piece :
             index < head ? Boxes{ claim } : remainder(claim, { own })) {
            claims.push_back(piece);
        }
        for (const Box& piece :
             remainder({ claim.frames, parts[index].skirts }, { claim, own })) {
            claims.push_back(piece);
        }
    }
    return claims;
}

// An echo or a click may well be another sender's, and far too strong to count in this
// one's width. Only the width of keying is made of its clicks.
bool may_widen(const std::vector<Part>& parts, const Family& family, std::size_t member)
{
    constexpr int much_longer = 8;
    const int frames = parts[member].box.frames.size();
    const bool is_click =
        frames <= click_frames && much_longer * frames < family.box.frames.size();
    const bool is_echo = std::find(family.echoes.begin(), family.echoes.end(), member) !=
                         family.echoes.end();
    return !is_echo && (!is_click || is_intermittent(parts[family.members[0]]));
}

} // namespace

Subject subject_of(const std::vector<Part>& parts, const Family& family)
{
    Subject subject;
    subject.box = family.box;
    subject.channels = family.box.channels;
    for (const std::size_t member : family.members) {
        subject.claims.push_back(
            Box{ parts[member].box.frames, parts[member].skirts }.widened(1));
        if (may_widen(parts, family, member)) {
            subject.channels = subject.channels.hull(parts[member].skirts);
        }
    }
    for (const std::size_t echo : family.echoes) {
        subject.echoes.push_back(claim_of(parts[echo]));
    }
    subject.others = claims_of_others(parts, family);
    subject.hold = parts[family.members[0]].hold;
    subject.is_marginal = parts[family.members[0]].is_marginal;
    subject.has_tones = family.has_tones;
    subject.is_keyed = parts[family.members[0]].is_keyed;
    subject.artefact = family.artefact;
    return subject;
}

std::vector<Subject> packets_of(const Cells& cells, const Subject& subject)
{
    constexpr double deepest_fade = 30;
    const Profile envelope = cells.along_time(subject.box, subject.others);
    const double least = level_in(envelope, envelope.span).excess / deepest_fade;
    std::vector<Span> packets;
    for (std::vector<Span> left{ envelope.span }; !left.empty();) {
        const Span span = left.back();
        left.pop_back();
        const Profile piece{ span,
                             { &envelope[span.first], &envelope[span.end - 1] + 1 } };
        const Level level = level_in(piece, span);
        if (!(level.excess > least)) {
            continue;
        }
        const Span frames = packets.emplace_back(message_at(piece, level, 0).frames);
        for (const Span side :
             { Span{ span.first, frames.first }, Span{ frames.end, span.end } }) {
            if (side.size() > 1) {
                left.push_back(side);
            }
        }
    }
    std::sort(packets.begin(), packets.end(), [](Span one, Span other) {
        return one.first < other.first;
    });
    std::vector<Subject> subjects;
    for (const Span& frames : packets) {
        if (subjects.empty() || frames.first > subjects.back().box.frames.end) {
            subjects.push_back(subject);
            subjects.back().box.frames = frames;
            subjects.back().hold = 0;
        }
        subjects.back().box.frames.end = frames.end;
    }
    return subjects;
}

} // namespace gr::sparsefft
