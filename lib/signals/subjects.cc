// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/subjects.h"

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

} // namespace

Subject subject_of(const std::vector<Part>& parts, const Family& family)
{
    Subject subject;
    subject.box = family.box;
    subject.channels = family.box.channels;
    for (const std::size_t member : family.members) {
        subject.claims.push_back(claim_of(parts[member]));
        subject.channels = subject.channels.hull(parts[member].box.channels);
    }
    for (const std::size_t echo : family.echoes) {
        subject.echoes.push_back(claim_of(parts[echo]));
    }
    subject.others = claims_of_others(parts, family);
    subject.hold = parts[family.members[0]].hold;
    subject.is_marginal = parts[family.members[0]].is_marginal;
    subject.artefact = family.artefact;
    return subject;
}

} // namespace gr::sparsefft
