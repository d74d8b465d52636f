// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <array>

// The loops that pass over every cell of a spectrogram. No output may overlap an input.
namespace gr::sparsefft {

inline constexpr int largest_group_size = 64;

// sums += weight * row
void add_row(const float* row, float weight, int count, float* sums);
// out = scale * row * weights
void multiply(const float* row, const float* weights, float scale, int count, float* out);
void add_two(const float* row, const float* other, int count, float* out);
void add_rows(const float* const* rows, int row_count, int count, float* out);
// Adds `count` channels from `first` on, of each of the rows times its weight, to `sums`.
// The rows have `width`.
void add_weighted_rows(const float* const* rows,
                       const float* weights,
                       int row_count,
                       int width,
                       int first,
                       int count,
                       float* sums);
// Of `size` neighbours each, a power of two from 4.
void add_groups(const float* row, int size, int groups, float* out);

float weighted_sum(const float* row, const float* weights, int count);
// The same of two rows, in hardly more time.
std::array<float, 2>
weighted_sums(const float* row, const float* other, const float* weights, int count);
// The same of `count` channels from `first` on, in each of the rows, which have `width`.
void weighted_sums(const float* const* rows,
                   int row_count,
                   int width,
                   int first,
                   const float* weights,
                   int count,
                   float* out);
float largest_magnitude(const float* values, int count);
// The index of the first value that is above the limit, or `count`.
int first_above(const float* values, int count, float limit);

} // namespace gr::sparsefft
