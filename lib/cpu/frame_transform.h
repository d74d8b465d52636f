// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/plan.h"
#include "core/buffer.h"
#include "cpu/fft.h"
#include "cpu/lane_fft.h"

#include <memory>

namespace gr::sparsefft::cpu {

template <class Real>
struct WindowTable;

// Turns one frame of a plan's samples into channels: by LaneFft where it can, and else by
// FFTW.
template <class Real>
class FrameTransform
{
public:
    explicit FrameTransform(const Plan& plan);

    // Also adds the channels' powers to `power_sums`, unless that is null. With
    // `starts_sums` they replace what it held. `upcoming` is the next frame, or null.
    void run(const void* samples,
             const void* upcoming,
             Phasor<Real>* channels,
             Real* power_sums,
             bool starts_sums);
    // It may round otherwise than run() does.
    void add_power(const Phasor<Real>* channels, Real* power_sums) const;

private:
    Plan d_plan;
    std::shared_ptr<const WindowTable<Real>> d_window;
    std::shared_ptr<const LaneFft> d_lane_fft;
    std::shared_ptr<const Fft<Real>> d_fft;
    Buffer<Real> d_scratch;
};

} // namespace gr::sparsefft::cpu
