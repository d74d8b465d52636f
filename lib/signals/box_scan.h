// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/cells.h"
#include "signals/row_sums.h"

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

    // So many values past the end of a row are read, and count for nothing.
    static constexpr int overrun = 16;

    explicit BoxScan(const Layout& layout);

    // The next tiles, each the mean power over the floor.
    void add(const float* tiles);
    // The densest box of each run of neighbours that passed.
    std::vector<Seed>& seeds() { return d_seeds; }

private:
    // The sums of pairs of tiles, for every width in turn, over one length of time.
    struct Scale {
        float* last = nullptr;
        // One for each width.
        std::vector<float> thresholds;
        int count = 0;
    };

    void add_seeds(const Scale& scale, int length);

    Layout d_layout;
    std::vector<Scale> d_scales;
    Buffer<float> d_storage;
    float* d_row = nullptr;
    float* d_sums = nullptr;
    std::vector<Seed> d_seeds;
};

} // namespace gr::sparsefft
