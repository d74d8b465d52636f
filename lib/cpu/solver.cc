// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/solver.h"

#include "algorithm/findings.h"
#include "algorithm/thresholds.h"
#include "algorithm/window.h"
#include "cpu/band_finder.h"
#include "cpu/burst_finder.h"
#include "cpu/channeliser.h"
#include "cpu/coherent_fitter.h"
#include "cpu/dense_fitter.h"
#include "cpu/detector.h"
#include "cpu/noise_floor.h"

#include <algorithm>
#include <chrono>
#include <optional>

namespace gr::sparsefft::cpu {
namespace {

// Lines raise the median that they are detected against. Once they cover this share of
// the channels, the floor is measured again without them.
constexpr double crowded_share = 1.0 / 40;
// If it then falls by this factor anywhere, 1.5 dB, weak lines may have been missed.
constexpr double floor_fall = 1.4;
constexpr int most_passes = 4;

template <class Real>
class StagedSolver : public Solver
{
public:
    explicit StagedSolver(const Plan& plan)
        : d_plan(plan),
          d_thresholds(thresholds_for(plan)),
          d_spectrum(plan.frame_size),
          d_channeliser(plan),
          d_noise_floor(plan.frame_size, d_thresholds),
          d_fitter(make_fitter()),
          d_burst_finder(plan.seeks_bursts
                             ? std::make_optional<BurstFinder<Real>>(plan, d_thresholds)
                             : std::nullopt),
          d_band_finder(plan,
                        d_thresholds,
                        d_spectrum,
                        d_burst_finder ? &d_burst_finder->bursts() : nullptr)
    {
        d_groups.reserve(plan.frame_size / window::lobe_channels);
        d_findings.lines.reserve(plan.frame_size);
        d_findings.bands.reserve(plan.frame_size / window::reach);
    }

    void solve(Task& task) override
    {
        const auto start = std::chrono::steady_clock::now();
        SparseFFTResult& result = task.report.result;

        d_channeliser.run(task, d_spectrum.power.data());
        const std::optional<Real> strongest = strongest_power(d_spectrum);
        task.report.finite = strongest.has_value();
        if (strongest) {
            find_lines(task.pattern, *strongest);
            d_band_finder.find(d_findings);
            report(d_plan, task.pattern, d_findings, result);
        } else {
            report_unknown(d_plan, task.pattern, result);
        }
        result.computation_time =
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
                .count();
    }

private:
    std::unique_ptr<LineFitter> make_fitter()
    {
        const Frames<Real>& frames = d_channeliser.frames();
        if (d_plan.algorithm == Algorithm::dense) {
            return std::make_unique<DenseFitter<Real>>(
                d_plan, d_thresholds, frames, d_spectrum);
        }
        return std::make_unique<CoherentFitter<Real>>(
            d_plan, d_thresholds, frames, d_spectrum);
    }

    void find_lines(std::uint64_t pattern, double strongest)
    {
        d_fitter->begin_chunk(pattern);
        d_findings.floor = d_noise_floor.measure(d_spectrum.power.data());
        for (int pass = 1;; ++pass) {
            set_background(
                d_findings.floor, strongest, d_thresholds.rounding, d_spectrum);
            if (pass == 1 && d_burst_finder) {
                d_burst_finder->find(d_channeliser.frames(), d_spectrum);
            }
            find_groups(d_spectrum, d_thresholds.active, d_plan.real_input(), d_groups);
            d_fitter->fit(d_groups, d_findings.lines);
            if (d_plan.real_input()) {
                mirror(d_spectrum.power.data(), d_spectrum.size);
            }
            if (!remeasure_floor() || pass == most_passes) {
                return;
            }
            d_fitter->undo();
            if (d_plan.real_input()) {
                mirror(d_spectrum.power.data(), d_spectrum.size);
            }
        }
    }

    // Returns whether the floor has fallen enough to look for lines again.
    bool remeasure_floor()
    {
        const std::size_t covered = d_findings.lines.size() * window::lobe_channels *
                                    (d_plan.real_input() ? 2 : 1);
        if (static_cast<double>(covered) <
            crowded_share * static_cast<double>(d_spectrum.size)) {
            return false;
        }
        const FloorCurve before = d_findings.floor;
        d_findings.floor = d_noise_floor.measure(d_spectrum.power.data());
        return !std::equal(before.begin(),
                           before.end(),
                           d_findings.floor.begin(),
                           [](double old_level, double new_level) {
                               return old_level <= floor_fall * new_level;
                           });
    }

    Plan d_plan;
    Thresholds d_thresholds;
    Spectrum<Real> d_spectrum;
    Channeliser<Real> d_channeliser;
    NoiseFloor<Real> d_noise_floor;
    std::unique_ptr<LineFitter> d_fitter;
    std::optional<BurstFinder<Real>> d_burst_finder;
    BandFinder<Real> d_band_finder;
    std::vector<ChannelRange> d_groups;
    Findings d_findings;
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
