// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "bindings.h"

#include "signals/track_point.h"

#include <vector>

namespace gr::sparsefft::python {

inline py::array_t<double> table_of(const std::vector<TrackPoint>& curve)
{
    py::array_t<double> table({ curve.size(), std::size_t{ 3 } });
    double* cell = table.mutable_data();
    for (const TrackPoint& point : curve) {
        *cell++ = point.time;
        *cell++ = point.frequency;
        *cell++ = point.power_db;
    }
    return table;
}

} // namespace gr::sparsefft::python
