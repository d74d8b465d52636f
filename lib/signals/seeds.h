// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/box_scan.h"

#include <vector>

namespace gr::sparsefft {

// Finds boxes that hold more than noise. Each list has the densest first. A signal gives
// many, and may hide others until it is removed.
class SeedFinder
{
public:
    explicit SeedFinder(const Cells& cells);

    // Leaves these cells out from now on.
    void remove(const Box& box);
    // Expects this signal from now on, and a good deal more, in these cells.
    void shade(const Box& box, const Profile& spectrum);

    // Among the smallest boxes alone, which is quick and finds all that is strong.
    // It looks again only where it last found some.
    Boxes strong_seeds();
    // Among boxes of every length and width.
    Boxes seeds() const;
    // Those that are too brief to stand out among more frames.
    Boxes brief_seeds(const Boxes& taken) const;

private:
    // Where the smallest boxes start that may still pass.
    struct Suspect {
        Span tiles;
        Span channels;
    };

    const Cells& d_cells;
    // Of a few frames each.
    Tiles d_tiles;
    std::vector<Suspect> d_suspects;
};

} // namespace gr::sparsefft
