// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/converter.h"

#include <algorithm>
#include <cmath>

namespace gr::sparsefft {
namespace {

constexpr float top_of_8_bits = 127.0F / 128;
constexpr float step_of_8_bits = 1.0F / 127;
constexpr float finest_step = 1.0F / (1 << 16);

} // namespace

bool Converter::clips(const float* values, int count, float peak)
{
    d_has_full_scale = d_has_full_scale && !(peak > 1);
    // A converter's limit is met again and again, and exactly.
    return d_has_full_scale && peak >= top_of_8_bits &&
           std::count_if(values, values + count, [peak](float value) {
               return std::abs(value) == peak;
           }) > 1;
}

void Converter::learn_step(const float* values, int count)
{
    constexpr int few = 16;
    for (int index = 2; index < std::min(count, few) && d_step >= finest_step; ++index) {
        const float change = std::abs(values[index] - values[index - 2]);
        d_step = change > 0 ? std::min(d_step, change) : d_step;
    }
}

float Converter::step() const
{
    return d_step >= finest_step && d_step <= step_of_8_bits ? d_step : 0;
}

} // namespace gr::sparsefft
