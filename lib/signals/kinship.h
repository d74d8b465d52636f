// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/parts.h"

#include <vector>

// The tests of whether one part explains another, from their powers alone.
namespace gr::sparsefft {

class Kinship
{
public:
    Kinship(const Cells& cells, const std::vector<Part>& parts);

    // Parts go by their place in the list.
    enum class Envelopes { unrelated, alternate, follow };
    // The tones of FSK alternate. The sidebands and harmonics of keying follow.
    Envelopes envelopes(std::size_t one, std::size_t other) const;

    // It takes up, in the other's band, where that one leaves off: a fade, or a drift.
    bool continues(const Part& part, const Part& other) const;
    // It is off whenever these times are over.
    bool is_only_during(std::size_t part, const std::vector<Span>& times) const;
    // Both edges are the other's, and one of them at least was seen.
    bool shares_edges(Span frames, Span other, int tolerance) const;
    bool shares_an_edge(Span frames, Span other, int tolerance) const;
    bool has_an_edge(Span frames) const;
    // It lies on the slope that leads up to the other, and has no peak of its own.
    bool is_skirt(const Part& part, const Part& other) const;
    // The other's power during this part, over this part's own.
    double lead_over(const Part& part, const Part& other) const;

private:
    const Profile& envelope_of(std::size_t part) const;

    const Cells& d_cells;
    const std::vector<Part>& d_parts;
    mutable std::vector<Profile> d_envelopes;
};

} // namespace gr::sparsefft
