// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/device.h"
#include "algorithm/plan.h"
#include "algorithm/stages/spectrum.h"
#include "core/buffer.h"
#include "cpu/fft.h"

#include <memory>

namespace gr::sparsefft::cpu {

template <class Real>
struct WindowTable;

// Windows and transforms a chunk's frames, and averages their powers.
template <class Real>
class Channeliser
{
public:
    explicit Channeliser(const Plan& plan);

    // Fills frames(), and `power` for all the channels.
    void run(const Task& task, Real* power);
    // Sets `power` again from frames().
    void restore(Real* power);

    const Frames<Real>& frames() const { return d_frames; }

private:
    void transform(const Task& task, std::size_t frame);
    template <class Prepare>
    void average(Real* power, Prepare prepare_frame);

    Plan d_plan;
    std::shared_ptr<const WindowTable<Real>> d_window;
    std::shared_ptr<const Fft<Real>> d_fft;
    Frames<Real> d_frames;
    Buffer<Phasor<Real>> d_channels;
    Buffer<Real> d_windowed;
    Buffer<Real> d_partial_power;
};

} // namespace gr::sparsefft::cpu
