// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/solver.h"

#include "algorithm/findings.h"
#include "algorithm/passes.h"
#include "algorithm/selection.h"
#include "algorithm/split_chunk.h"
#include "algorithm/stages/series.h"
#include "core/clock.h"
#include "cpu/band_finder.h"
#include "cpu/burst_finder.h"
#include "cpu/cfar.h"
#include "cpu/channeliser.h"
#include "cpu/line_fitter.h"
#include "cpu/mirror.h"
#include "cpu/noise_floor.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

namespace gr::sparsefft::cpu {
namespace {

// A whole chunk takes the same steps as a split one, in this core's own memory.
template <class Real>
class StagedSolver : public Solver
{
public:
    explicit StagedSolver(const Plan& plan)
        : d_plan(plan),
          d_thresholds(thresholds_for(plan)),
          d_channeliser(plan),
          d_noise_floor(plan.frame_size, d_thresholds),
          d_fitter(d_plan, d_thresholds, d_own.fit_scratch)
    {
        d_own.frames = host_frames<Real>(plan);
        d_arrays(d_own.frames.values, plan.frame_count * d_own.frames.stride);
        d_own.lay_out(plan, std::ref(d_arrays));
        d_memory = d_own;
        if (plan.seeks_bursts) {
            d_burst_finder.emplace(d_thresholds, plan.frame_size);
        }
    }

    void solve(Task& task, const Task* next) override
    {
        const Clock::time_point start = Clock::now();
        d_task = &task;
        d_memory = d_own;
        if (task.step == Step::whole) {
            solve_whole(next);
        } else {
            take_step(static_cast<SplitChunkOf<Real>&>(*task.split));
        }
        task.report.result.computation_time = seconds_since(start);
    }

    // The stages, as run_passes() asks.

    bool open_pass(int pass)
    {
        if (pass == 1) {
            return begin_search();
        }
        mirror(d_memory.frames, d_memory.spectrum.power);
        const auto lower = [this] {
            return move_to_floor(
                d_plan, d_thresholds, d_search->floor, d_memory.spectrum);
        };
        if (!needs_another_pass(
                d_plan,
                d_thresholds.budget,
                pass,
                d_search->line_count,
                d_search->fits_spent,
                [this] { return remeasure_floor(); },
                lower)) {
            return false;
        }
        if (d_task->split) {
            d_channeliser.average(static_cast<SplitChunkOf<Real>&>(*d_task->split));
        } else {
            d_channeliser.restore(d_memory.frames, d_memory.spectrum.power);
        }
        return true;
    }

    void find_groups()
    {
        SearchState& search = *d_search;
        const Spectrum<Real>& spectrum = d_memory.spectrum;
        set_background(search.floor,
                       search.strongest,
                       d_plan.window,
                       d_thresholds,
                       spectrum,
                       d_memory.leaking_peaks);
        if (++search.passes == 1 && d_burst_finder) {
            d_burst_finder->find(d_memory.frames, spectrum, d_memory.bursts);
        }
        const List<ChannelRange> groups =
            cpu::find_groups(d_plan, d_thresholds, spectrum, d_memory.groups);
        search.group_count = groups.size;
        search.fits_per_channel = d_thresholds.budget.fits_per_channel(
            search.fits_spent, channels_in(Solo{}, groups));
        search.line_count = 0;
    }

    void fit() { fit_groups(0, d_search->group_count); }

    void report()
    {
        Task& task = *d_task;
        d_search->is_over = true;
        task.report.finite = std::isfinite(d_search->strongest);
        if (!task.report.finite) {
            report_unknown(d_plan, task.pattern, task.report.result);
            return;
        }
        const Spectrum<Real>& spectrum = d_memory.spectrum;
        Findings findings;
        findings.floor = d_search->floor;
        findings.lines = { d_memory.lines, d_search->line_count };
        findings.bands = find_bands(d_plan,
                                    d_thresholds,
                                    findings.floor,
                                    d_memory.frames,
                                    spectrum,
                                    findings.lines,
                                    d_memory.bursts,
                                    d_memory.cell_scores,
                                    d_memory.band_scratch,
                                    d_memory.bands);
        findings.mean_noise = mean_noise(spectrum, findings.floor);
        findings.strongest = d_search->strongest;
        findings.noise_scale = d_memory.frames.weights->to_mean_noise;
        findings.lines.filter(
            [this](Line& line) { return !line.sweeps() && to_reported(d_plan, line); });
        findings.lines_found = findings.lines.size;
        if (task.selection) {
            apply_selection(*task.selection, d_plan, findings);
        }
        sparsefft::report(d_plan, task.pattern, findings, task.report.result);
    }

private:
    void solve_whole(const Task* next)
    {
        if (d_task->with_samples([&] {
                d_channeliser.run(
                    *d_task, next, d_memory.frames, d_memory.spectrum.power);
            })) {
            d_search = &d_own_search;
            d_search->passes = 0;
            run_passes(*this);
        }
    }

    void take_step(SplitChunkOf<Real>& split)
    {
        d_search = &split.search;
        d_memory.frames = split.memory.frames;
        d_memory.groups = split.memory.groups;
        d_memory.lines = split.memory.lines;
        for_each_surveyed_array(d_plan, [&](auto array_of, std::size_t /*count*/) {
            array_of(d_memory) = array_of(split.memory);
        });
        if (d_task->step == Step::frames) {
            d_task->with_samples([&] { d_channeliser.run_piece(*d_task, split); });
            return;
        }
        if (d_task->step == Step::groups) {
            fit_groups(d_task->first, d_task->end);
            return;
        }
        if (d_search->passes == 0) {
            d_channeliser.average(split);
        }
        if (open_pass(d_search->passes + 1)) {
            find_groups();
        } else {
            report();
        }
    }

    // Returns whether the powers are finite.
    bool begin_search()
    {
        const Frames<Real>& frames = d_memory.frames;
        Real* power = d_memory.spectrum.power;
        set_frame_times(Solo{}, d_plan, d_task->pattern, frames);
        FloorLevel(Solo{}, d_plan, frames, power, d_memory.level_scratch).set_gains();
        if (frames.weights->are_uneven) {
            d_channeliser.apply_gains(frames, power);
        }
        const std::optional<Real> strongest = strongest_power(d_memory.spectrum);
        d_search->strongest = strongest.value_or(NAN);
        d_search->fits_spent = 0;
        if (strongest) {
            d_search->floor = d_noise_floor.measure(power);
        }
        return strongest.has_value();
    }

    void fit_groups(std::size_t first, std::size_t end)
    {
        d_search->fits_spent += d_fitter.fit(d_memory.frames,
                                             d_memory.spectrum,
                                             { d_memory.groups + first, end - first },
                                             d_search->fits_per_channel,
                                             d_memory.lines,
                                             d_search->line_count);
    }

    // Returns whether the floor has fallen enough to matter.
    bool remeasure_floor()
    {
        const FloorCurve before = d_search->floor;
        d_search->floor = d_noise_floor.measure(d_memory.spectrum.power);
        return !std::equal(
            before.begin(),
            before.end(),
            d_search->floor.begin(),
            [](double old_level, double level) { return !has_fallen(old_level, level); });
    }

    Plan d_plan;
    Thresholds d_thresholds;
    HostArrays d_arrays;
    ChunkMemory<Real> d_own;
    // What the stages work on: its own, with a split chunk's arrays in their places.
    ChunkMemory<Real> d_memory;
    SearchState d_own_search;
    // Of the present task.
    Task* d_task = nullptr;
    SearchState* d_search = nullptr;
    Channeliser<Real> d_channeliser;
    NoiseFloor<Real> d_noise_floor;
    LineFitter<Real> d_fitter;
    std::optional<BurstFinder<Real>> d_burst_finder;
};

} // namespace

std::unique_ptr<Solver> make_solver(const Plan& plan)
{
    if (plan.double_precision) {
        return std::make_unique<StagedSolver<double>>(plan);
    }
    return std::make_unique<StagedSolver<float>>(plan);
}

} // namespace gr::sparsefft::cpu
