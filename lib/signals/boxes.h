// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/look.h"

#include <algorithm>
#include <cmath>

// A glimpse as a box in time and frequency.
namespace gr::sparsefft::box {

inline bool is_line(const Glimpse& glimpse) { return glimpse.bandwidth == 0; }
inline double seconds(const Glimpse& glimpse) { return glimpse.end - glimpse.start; }
inline double power(const Glimpse& glimpse)
{
    return std::pow(10, glimpse.power_db / 10);
}

// A line is one `resolution` wide.
inline double width(const Glimpse& glimpse)
{
    return is_line(glimpse) ? glimpse.resolution : glimpse.bandwidth;
}

inline double low(const Glimpse& glimpse)
{
    return glimpse.frequency - width(glimpse) / 2;
}
inline double high(const Glimpse& glimpse)
{
    return glimpse.frequency + width(glimpse) / 2;
}

// Both are negative across a gap.
inline double shared_seconds(const Glimpse& one, const Glimpse& other)
{
    return std::min(one.end, other.end) - std::max(one.start, other.start);
}

inline double shared_hz(const Glimpse& one, const Glimpse& other)
{
    return std::min(high(one), high(other)) - std::max(low(one), low(other));
}

// Whether they share most of the shorter one's time.
inline bool are_simultaneous(const Glimpse& one, const Glimpse& other)
{
    return shared_seconds(one, other) > std::min(seconds(one), seconds(other)) / 2;
}

// Whether they share most of the narrower one's band.
inline bool are_nested(const Glimpse& one, const Glimpse& other)
{
    return shared_hz(one, other) > std::min(width(one), width(other)) / 2;
}

} // namespace gr::sparsefft::box
