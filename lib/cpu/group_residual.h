// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/findings.h"
#include "algorithm/plan.h"
#include "core/buffer.h"
#include "cpu/series.h"
#include "cpu/spectrum.h"

#include <cstdint>
#include <vector>

namespace gr::sparsefft::cpu {

// One group's channels across the frames, less the lines subtracted so far. It works on
// a copy, made a channel at a time on first use, and keeps the spectrum's powers in step.
template <class Real>
class GroupResidual
{
public:
    GroupResidual(const Plan& plan, const Frames<Real>& frames, Spectrum<Real>& spectrum);

    void begin_chunk(std::uint64_t pattern);
    void begin_group();

    // Each frame's centre, in frames from the chunk's start.
    const double* times() const { return d_times.data(); }
    Series<Real> channel(Channel channel);

    // The least-squares line in the channel nearest `position`, which must be within half
    // a bin of it.
    Line fit(double position);
    void subtract(const Line& line) { add(line, -1); }
    void restore(const Line& line) { add(line, 1); }

    // Around a line that has been subtracted.
    gate::Scatter scatter(const Line& line, std::size_t segments);

private:
    void add(const Line& line, double sign);
    Series<Real> series_at(Real* storage) const;
    Series<Real> turning(double position);

    Plan d_plan;
    const Frames<Real>& d_frames;
    Spectrum<Real>& d_spectrum;
    Buffer<double> d_times;
    // The same in chunks, from the chunk's middle.
    Buffer<Real> d_offsets;

    Buffer<Real> d_rows;
    // For each channel its row, from 1, or 0 while it has none.
    std::vector<std::uint32_t> d_row_of;
    std::vector<std::size_t> d_loaded;

    // Fitting, subtracting and gating a line all ask for the same turning.
    Buffer<Real> d_turning;
    double d_turning_position = 0;
    Buffer<Real> d_unturned;
};

} // namespace gr::sparsefft::cpu
