// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/cells.h"

#include <vector>

namespace gr::sparsefft {

// The mean power, over the floor, that noise reaches in one of 10^11 sums of so many
// looks.
double cfar_threshold(double looks);

// Finds boxes that hold more than noise, among boxes of every length and width.
class SeedFinder
{
public:
    explicit SeedFinder(const Cells& cells);

    // Leaves these cells out from now on.
    void remove(const Box& box);
    // The densest first. A signal gives many, and may hide others until it is removed.
    Boxes seeds() const;
    // Those that are too brief to stand out among more frames.
    Boxes brief_seeds(const Boxes& taken) const;

private:
    const Cells& d_cells;
    std::vector<float> d_inverse_shape;
    // Means over the floor, of a few frames each.
    std::vector<float> d_base;
    int d_base_rows;
};

} // namespace gr::sparsefft
