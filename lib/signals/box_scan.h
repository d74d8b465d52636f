// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/cells.h"

#include <vector>

namespace gr::sparsefft {

// The mean power, over the floor, that noise reaches in one of 10^11 sums of so many
// looks.
double cfar_threshold(double looks);

struct Seed {
    // Its mean power over the floor.
    float density;
    Box box;
};

// A CFAR test of every box of two by two tiles, and then of the same with tiles that are
// twice as wide, twice as long, and so on. It keeps one row for each length, so all its
// work stays in the cache.
class BoxScan
{
public:
    struct Layout {
        // Of the smallest tile.
        int frames;
        int channels;
        // In tiles.
        int width;
        int widest;
        int longest;
    };

    explicit BoxScan(const Layout& layout);

    // The next tiles, each the mean power over the floor.
    void add(const float* tiles);
    // The densest box of each run of neighbours that passed.
    std::vector<Seed>& seeds() { return d_seeds; }

private:
    // The sums of pairs of tiles, for every width in turn, over one length of time.
    struct Scale {
        std::vector<float> last;
        std::vector<float> thresholds;
        int count = 0;
    };

    void add_seeds(const Scale& scale, int length);

    Layout d_layout;
    std::vector<Scale> d_scales;
    std::vector<float> d_row;
    std::vector<float> d_sums;
    std::vector<Seed> d_seeds;
};

} // namespace gr::sparsefft
