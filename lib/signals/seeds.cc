// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/seeds.h"

#include "core/vector_code.h"
#include "signals/row_sums.h"

#include <cmath>

namespace gr::sparsefft {
namespace {

constexpr int base_frames = 4;
constexpr int widest_brief_seed = 64;

struct Seed {
    float density;
    Box box;
};

Boxes densest_first(std::vector<Seed> seeds)
{
    std::sort(seeds.begin(), seeds.end(), [](const Seed& one, const Seed& other) {
        return one.density > other.density;
    });
    Boxes boxes(seeds.size());
    std::transform(seeds.begin(), seeds.end(), boxes.begin(), [](const Seed& seed) {
        return seed.box;
    });
    return boxes;
}

SPARSEFFT_VECTORISED void
multiply(const float* row, const float* weights, float scale, int count, float* out)
{
    SPARSEFFT_INDEPENDENT
    for (int index = 0; index < count; ++index) {
        out[index] = row[index] * weights[index] * scale;
    }
}

// Tests every box of two by two tiles, in rows of tiles that come one after another. It
// then does the same with tiles twice as wide, and so on.
class RowScan
{
public:
    // A tile's value is the sum of `channels` means over `frames` frames.
    RowScan(int width, int frames, int widest, std::vector<Seed>& seeds)
        : d_width(width),
          d_frames(frames),
          d_seeds(seeds),
          d_sums(2 * static_cast<std::size_t>(width))
    {
        for (int channels = 1; 2 * channels <= std::min(widest, width); channels *= 2) {
            d_thresholds.push_back(static_cast<float>(
                4 * channels * cfar_threshold(looks_in(2 * frames, 2 * channels))));
        }
    }

    void scan(const float* row, const float* next, int first_frame)
    {
        float* sums = d_sums.data();
        std::copy_n(row, d_width, sums);
        add_row(next, 1, d_width, sums);
        int count = d_width;
        int channels = 1;
        for (const float threshold : d_thresholds) {
            if (largest_pair(sums, count) > threshold) {
                add_seeds(sums, count, channels, threshold, first_frame);
            }
            add_pairs(sums, count / 2, sums + count);
            sums += count;
            count /= 2;
            channels *= 2;
        }
    }

private:
    // The densest box of each run of boxes that pass.
    void add_seeds(const float* sums, int count, int channels, float threshold, int frame)
    {
        float best = 0;
        int place = 0;
        for (int index = 0; index < count; ++index) {
            const float sum = index + 1 < count ? sums[index] + sums[index + 1] : 0;
            if (sum > threshold) {
                place = sum > best ? index : place;
                best = std::max(best, sum);
            } else if (best > 0) {
                d_seeds.push_back({ best / static_cast<float>(4 * channels),
                                    { { frame, frame + 2 * d_frames },
                                      { place * channels, (place + 2) * channels } } });
                best = 0;
            }
        }
    }

    int d_width;
    int d_frames;
    std::vector<Seed>& d_seeds;
    std::vector<float> d_sums;
    std::vector<float> d_thresholds;
};

} // namespace

double cfar_threshold(double looks)
{
    constexpr double deviations = 6.7;
    // No floor is known better than this, however long one looks.
    constexpr double floor_error = 1.15;
    // Wilson and Hilferty: the cube root of a gamma variable is nearly normal.
    const double root = 1 - 1 / (9 * looks) + deviations / (3 * std::sqrt(looks));
    return floor_error * root * root * root;
}

SeedFinder::SeedFinder(const Cells& cells)
    : d_cells(cells),
      d_inverse_shape(cells.width),
      d_base_rows(cells.frames().size() / base_frames)
{
    for (int channel = 0; channel < cells.width; ++channel) {
        d_inverse_shape[channel] = 1 / cells.shape[channel];
    }
    d_base.resize(static_cast<std::size_t>(d_base_rows) * cells.width);
    std::vector<float> sums(cells.width);
    for (int row = 0; row < d_base_rows; ++row) {
        std::fill(sums.begin(), sums.end(), 0.0F);
        for (int frame = row * base_frames; frame < (row + 1) * base_frames; ++frame) {
            add_row(cells.rows[frame], 1 / cells.level[frame], cells.width, sums.data());
        }
        multiply(sums.data(),
                 d_inverse_shape.data(),
                 1.0F / base_frames,
                 cells.width,
                 &d_base[static_cast<std::size_t>(row) * cells.width]);
    }
}

void SeedFinder::remove(const Box& box)
{
    const Box inside = d_cells.clipped(box);
    const int end = std::min((inside.frames.end - 1) / base_frames + 1, d_base_rows);
    for (int row = inside.frames.first / base_frames; row < end; ++row) {
        std::fill_n(&d_base[static_cast<std::size_t>(row) * d_cells.width +
                            inside.channels.first],
                    inside.channels.size(),
                    1.0F);
    }
}

Boxes SeedFinder::seeds() const
{
    const auto width = static_cast<std::size_t>(d_cells.width);
    std::vector<Seed> seeds;
    std::vector<float> halved;
    const float* tiles = d_base.data();
    for (int rows = d_base_rows, frames = base_frames; rows >= 2;
         rows /= 2, frames *= 2) {
        RowScan scan(d_cells.width, frames, d_cells.width / 2, seeds);
        for (int row = 0; row + 1 < rows; ++row) {
            scan.scan(tiles + row * width, tiles + (row + 1) * width, row * frames);
        }
        std::vector<float> means(rows / 2 * width);
        for (int row = 0; row < rows / 2 * 2; ++row) {
            add_row(tiles + row * width, 0.5F, d_cells.width, &means[row / 2 * width]);
        }
        halved = std::move(means);
        tiles = halved.data();
    }
    return densest_first(std::move(seeds));
}

Boxes SeedFinder::brief_seeds(const Boxes& taken) const
{
    const int width = d_cells.width;
    std::vector<Seed> seeds;
    RowScan scan(width, 1, widest_brief_seed, seeds);
    std::vector<float> row(width);
    std::vector<float> last(width);
    for (int frame = 0; frame < d_cells.frames().end; ++frame) {
        multiply(d_cells.rows[frame],
                 d_inverse_shape.data(),
                 1 / d_cells.level[frame],
                 width,
                 row.data());
        for (const Box& box : taken) {
            if (box.frames.first <= frame && frame < box.frames.end) {
                const Span channels = box.channels.within(d_cells.channels());
                std::fill_n(&row[channels.first], channels.size(), 1.0F);
            }
        }
        if (frame > 0) {
            scan.scan(last.data(), row.data(), frame - 1);
        }
        std::swap(row, last);
    }
    return densest_first(std::move(seeds));
}

} // namespace gr::sparsefft
