// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/subjects.h"

#include "signals/extents.h"

namespace gr::sparsefft {
namespace {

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
        const Box claim = claim_of(parts[index]);
        if (is_member[index] || claim.frames.shared(own.frames) <= 0) {
            continue;
        }
        for (const Box& piece :
             index < head ? Boxes{ claim } : remainder(claim, { own })) {
            claims.push_back(piece);
        }
    }
    return claims;
}

// The power in a family's tones, without the noise between them.
Profile envelope_of_tones(const Cells& cells,
                          const std::vector<Part>& parts,
                          const Family& family,
                          Boxes left_out)
{
    const double least = parts[family.members[0]].level / 100;
    Boxes tones;
    for (const std::size_t member : family.members) {
        if (parts[member].level > least) {
            tones.push_back({ family.box.frames, parts[member].box.channels });
        }
    }
    for (const Box& between : remainder(family.box, tones)) {
        left_out.push_back(between);
    }
    return cells.along_time(family.box, left_out);
}

} // namespace

std::vector<Subject>
subjects_of(const Cells& cells, const std::vector<Part>& parts, const Family& family)
{
    const Part& head = parts[family.members[0]];
    Subject subject{ family.box,
                     family.box.channels,
                     claims_of_others(parts, family),
                     head.hold,
                     head.is_marginal };
    for (const std::size_t member : family.members) {
        subject.channels = subject.channels.hull(parts[member].box.channels);
    }
    if (!family.has_tones) {
        return { subject };
    }
    const Profile envelope = envelope_of_tones(cells, parts, family, subject.others);
    const double least = level_in(envelope, family.box.frames).excess / 8;
    std::vector<Subject> packets;
    for (std::vector<Span> left{ family.box.frames }; !left.empty();) {
        const Span span = left.back();
        left.pop_back();
        const Profile piece{ span,
                             { &envelope[span.first], &envelope[span.end - 1] + 1 } };
        const Level level = level_in(piece, span);
        if (!(level.excess > least)) {
            continue;
        }
        const Message message = message_at(piece, level, 0);
        subject.box.frames = message.frames;
        subject.hold = message.hold;
        packets.push_back(subject);
        for (const Span side : { Span{ span.first, message.frames.first - 1 },
                                 Span{ message.frames.end + 1, span.end } }) {
            if (side.size() > 2) {
                left.push_back(side);
            }
        }
    }
    return packets;
}

} // namespace gr::sparsefft
