// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// The loops that pass over every cell of a spectrogram.
namespace gr::sparsefft {

// sums += weight * row
void add_row(const float* row, float weight, int count, float* sums);
float weighted_sum(const float* row, const float* weights, int count);
// out[i] = row[2 i] + row[2 i + 1]. `out` may not overlap `row`.
void add_pairs(const float* row, int pairs, float* out);
// The largest sum of two neighbours.
float largest_pair(const float* row, int count);
float largest_magnitude(const float* values, int count);

} // namespace gr::sparsefft
