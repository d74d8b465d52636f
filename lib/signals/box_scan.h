// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/cells.h"
#include "signals/row_sums.h"
#include "signals/tiles.h"

#include <vector>

namespace gr::sparsefft {

// The mean power, over the floor, that noise reaches in one of 10^11 sums of so many
// looks.
double cfar_threshold(double looks);

// Calls visit(run, peak) for each run of values over the threshold.
template <class Visit>
void for_each_peak(const float* values, int count, float threshold, Visit visit)
{
    for (int end = 0; end < count;) {
        const int first = end + first_above(values + end, count - end, threshold);
        int peak = first;
        for (end = first; end < count && values[end] > threshold; ++end) {
            peak = values[end] > values[peak] ? end : peak;
        }
        if (first < count) {
            visit(Span{ first, end }, peak);
        }
    }
}

struct Seed {
    // Its mean power over the floor.
    float density;
    Box box;
};

struct BoxSizes {
    // Of one tile.
    int frames;
    int channels;
    // Of a box, in tiles.
    int widest;
    int longest;
};

// A CFAR test of every box of two by two tiles, and then of the same with tiles that are
// twice as wide, twice as long, and so on. Returns the densest box of each run of
// neighbours that passed.
std::vector<Seed> scan_boxes(const Tiles& tiles, const BoxSizes& sizes);

} // namespace gr::sparsefft
