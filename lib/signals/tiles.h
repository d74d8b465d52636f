// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/cells.h"

#include <cstddef>
#include <memory>

namespace gr::sparsefft {

// Mean powers over the floor, in rows. Beyond the last column and the last row lies minus
// infinity, so vector code may run past both, and no sum that does passes a threshold.
class Tiles
{
public:
    // Rows may be read in batches of so many.
    static constexpr int batch_rows = 8;
    // Twice the widest vector.
    static constexpr int overrun = 32;

    // The tiles themselves are left unset.
    Tiles(int rows, int width);

    // Sets those of these rows and columns that it has.
    void fill(Span rows, Span columns, float value);

    int rows() const { return d_rows; }
    int width() const { return d_width; }
    std::ptrdiff_t stride() const { return d_stride; }
    float* row(int index) { return d_values + index * d_stride; }
    const float* row(int index) const { return d_values + index * d_stride; }

private:
    int d_rows;
    int d_width;
    std::ptrdiff_t d_stride;
    // Aligned here, since the allocator is slow at that and a scan makes dozens.
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would set every value
    std::unique_ptr<float[]> d_storage;
    float* d_values;
};

} // namespace gr::sparsefft
