// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/parts.h"

#include <vector>

namespace gr::sparsefft {

// The tests of whether one part explains another, from their powers alone. Parts go by
// their place in the list.
class Kinship
{
public:
    Kinship(const Cells& cells, const std::vector<Part>& parts);

    enum class Envelopes { unrelated, alternate, follow };
    // The tones of FSK alternate. The sidebands and harmonics of keying follow.
    Envelopes envelopes(std::size_t one, std::size_t other) const;

    // It takes up, in the other's band, where that one leaves off: a fade, or a drift.
    bool continues(std::size_t part, std::size_t other) const;
    // It starts or ends just as the other does the opposite, at the same power, and
    // within the reach of a sweep over `whole`.
    bool takes_over(const Part& part, const Part& other, const Box& whole) const;
    // It is off whenever these times are over.
    bool is_only_during(std::size_t part, const std::vector<Span>& times) const;
    // It comes and goes with one of the other's pulses.
    bool is_keyed_by(std::size_t part, std::size_t other) const;

    // It lies on the slope that leads up to the other, and has no peak of its own.
    bool is_skirt(const Part& part, const Part& other) const;
    // A gap between the two is wider and deeper than a null between sidelobes.
    bool lies_apart(const Part& part, const Part& other) const;
    // It is a hump of its own, and unlike a sidelobe.
    bool stands_alone(const Part& part, const Part& other) const;
    // The band's two ends meet, so they may be the halves of one signal.
    bool lie_at_opposite_ends(const Part& part, const Part& other) const;
    // The spectrum between the two stays well over the noise.
    bool is_bridged(const Part& part, const Part& other) const;
    // The other's power during this part, over this part's own.
    double lead_over(const Part& part, const Part& other) const;

    // An edge counts only where it was seen, and not where the cells end. `tolerance` is
    // in frames, beyond the window's own blur.
    bool has_an_edge(Span frames) const;
    bool shares_an_edge(Span frames, Span other, int tolerance) const;
    bool shares_edges(Span frames, Span other, int tolerance) const;

private:
    const Profile& envelope_of(std::size_t part) const;
    // Its power while it is on within these frames, in full scale.
    double level_of(std::size_t part, Span frames) const;
    std::vector<int> calm_frames(Span frames, double level) const;

    const Cells& d_cells;
    const std::vector<Part>& d_parts;
    mutable std::vector<Profile> d_envelopes;
};

} // namespace gr::sparsefft
