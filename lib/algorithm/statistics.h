// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

namespace gr::sparsefft {

// The mean power of k independent noise values follows a gamma law of shape k.

// The z that a standard normal value exceeds with this probability.
double normal_quantile(double tail_probability);

// The median of a gamma law, over its mean. The shape is 1 or more.
double gamma_median(double shape);

// The level that a power of `shape` exceeds with this probability, as a multiple of a
// floor that was itself measured with the precision of `floor_shape`.
double power_ratio_quantile(double shape, double floor_shape, double tail_probability);

// Along unit-mean powers of `shape`, the running sum of (power - allowance) climbs past h
// with a probability of about exp(-rate * h). Returns that rate. The allowance exceeds 1.
double excursion_rate(double shape, double allowance);

} // namespace gr::sparsefft
