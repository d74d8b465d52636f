// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/plan.h"
#include "algorithm/split_chunk.h"
#include "algorithm/task.h"
#include "core/buffer.h"
#include "cpu/frame_transform.h"

#include <vector>

namespace gr::sparsefft::cpu {

// Transforms a chunk's frames, and averages their periodograms (Welch 1967).
template <class Real>
class Channeliser
{
public:
    explicit Channeliser(const Plan& plan);

    // Fills `frames`, and `power` for all the channels. `next` is as for Solver::solve().
    void run(const Task& task, const Task* next, const Frames<Real>& frames, Real* power);
    // Sets `power` as run() left it.
    void restore(const Frames<Real>& frames, Real* power);

    // Multiplies the frames by their gains, and sets `power` anew.
    void apply_gains(const Frames<Real>& frames, Real* power);

    // The same as run() in two steps, to the same bits: some runs, and then the mean of
    // all.
    void run_piece(const Task& task, SplitChunkOf<Real>& split);
    void average(const SplitChunkOf<Real>& split);

private:
    const void* samples_of(const Task* task, std::size_t frame) const;
    // Sets `sums` to the sum of their powers, unless it is null.
    void transform(const Task& task,
                   const Task* next,
                   const Frames<Real>& frames,
                   FrameRange range,
                   Real* sums);
    void set_lone_power(const Frames<Real>& frames, Real* power);
    // Of frames that have been transformed.
    const Real* sum_run(const Frames<Real>& frames, std::size_t run);
    template <class SumOf>
    void average_runs(const Frames<Real>& frames, Real* power, SumOf sum_of);

    Plan d_plan;
    std::vector<FrameRange> d_runs;
    FrameTransform<Real> d_transform;
    Buffer<Real> d_run_power;
};

} // namespace gr::sparsefft::cpu
