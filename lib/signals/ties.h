// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/kinship.h"

#include <vector>

namespace gr::sparsefft {

// What lies 17 dB under a transmitter may be its own spill, and is outside its 99%.
inline constexpr double spill = 50;
// An amplifier regrows a filtered signal's sidelobes to 23 dB under it, at most.
inline constexpr double regrowth = 200;
// The first sidelobe of hard keying, the strongest there is, lies 13 dB down.
inline constexpr double sidelobe = 10;

// A sideband widens a transmission, and a sequel or a tone may also lengthen it. Spill
// does neither, and nor does an echo, which is spill that only its timing gives away.
enum class Tie { none, spill, echo, sideband, sequel, tone };

inline bool is_spill(Tie tie) { return tie == Tie::spill || tie == Tie::echo; }

// Nearly all of them, and to within the window's blur.
inline bool lies_within(Span frames, Span other)
{
    return 10 * frames.shared(other.widened(edge_blur)) >= 9 * frames.size();
}

// Weighs the tests of Kinship, to say how one part belongs to another.
class Ties
{
public:
    Ties(const Cells& cells, const std::vector<Part>& parts);

    // Of a part to a member of the family whose box is `whole`. Only a member of its
    // core, which a sideband is not, can have a sequel or another tone.
    Tie
    between(std::size_t index, std::size_t member, bool is_core, const Box& whole) const;

    const Kinship& kinship() const { return d_kinship; }
    // Whether frames are so short that equal times are evidence.
    bool has_sharp_edges() const { return d_has_sharp_edges; }

private:
    struct Pair;

    std::vector<Span> times_of(std::size_t member) const;
    bool outlasts(const Pair& pair) const;
    Pair pair_of(std::size_t index, std::size_t member, const Box& whole) const;
    Tie by_shape(const Pair& pair) const;
    Tie by_timing(const Pair& pair) const;
    Tie by_envelope(const Pair& pair) const;

    const std::vector<Part>& d_parts;
    Kinship d_kinship;
    bool d_has_sharp_edges;
};

} // namespace gr::sparsefft
