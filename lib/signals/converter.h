// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

namespace gr::sparsefft {

// Learns the limits of the analogue-to-digital converter from the values that it gave.
class Converter
{
public:
    // Whether these values meet its full scale. `peak` is their largest magnitude.
    bool clips(const float* values, int count, float peak);
    void learn_step(const float* values, int count);

    // The least difference between two values. 0 if that is too fine to matter, or too
    // coarse to be a converter's.
    float step() const;

private:
    bool d_has_full_scale = true;
    float d_step = 1;
};

} // namespace gr::sparsefft
