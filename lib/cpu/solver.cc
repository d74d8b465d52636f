// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/solver.h"

#include "algorithm/findings.h"
#include "algorithm/stages/floor_median.h"
#include "cpu/band_finder.h"
#include "cpu/burst_finder.h"
#include "cpu/channeliser.h"
#include "cpu/detector.h"
#include "cpu/line_fitter.h"
#include "cpu/mirror.h"
#include "cpu/noise_floor.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <type_traits>

namespace gr::sparsefft::cpu {
namespace {

template <class Real>
class StagedSolver : public Solver
{
public:
    explicit StagedSolver(const Plan& plan)
        : d_plan(plan),
          d_thresholds(thresholds_for(plan)),
          d_channeliser(plan),
          d_noise_floor(plan.frame_size, d_thresholds),
          d_fitter(d_plan, d_thresholds, d_memory)
    {
        d_memory.frames = d_channeliser.frames();
        d_memory.lay_out(plan, [this](auto*& array, std::size_t count) {
            using Item = std::remove_reference_t<decltype(*array)>;
            array = reinterpret_cast<Item*>(
                d_storage.emplace_back(count * sizeof(Item)).data());
        });
        if (plan.seeks_bursts) {
            d_burst_finder.emplace(d_thresholds, d_memory);
        }
    }

    void solve(Task& task) override
    {
        const auto start = std::chrono::steady_clock::now();
        SparseFFTResult& result = task.report.result;

        d_channeliser.run(task, d_memory.spectrum.power);
        const std::optional<Real> strongest = strongest_power(d_memory.spectrum);
        task.report.finite = strongest.has_value();
        if (strongest) {
            find_lines(task.pattern, *strongest);
            d_findings.lines.filter(
                [this](Line& line) { return to_reported(d_plan, line); });
            d_findings.lines_found = d_findings.lines.size;
            find_bands(d_plan, d_thresholds, d_memory, d_findings);
            report(d_plan, task.pattern, d_findings, result);
        } else {
            report_unknown(d_plan, task.pattern, result);
        }
        result.computation_time =
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
                .count();
    }

private:
    void find_lines(std::uint64_t pattern, double strongest)
    {
        Real* power = d_memory.spectrum.power;
        d_fitter.begin_chunk(pattern);
        d_findings.floor = d_noise_floor.measure(power);
        for (int pass = 1;; ++pass) {
            set_background(d_findings.floor, strongest, d_thresholds, d_memory);
            if (pass == 1 && d_burst_finder) {
                d_burst_finder->find();
            }
            d_findings.lines = d_fitter.fit(find_groups(d_plan, d_thresholds, d_memory));
            mirror(d_memory.frames, power);
            if (!remeasure_floor() || pass == most_passes) {
                return;
            }
            d_channeliser.restore(power);
        }
    }

    // Returns whether the floor has fallen enough to look for lines again.
    bool remeasure_floor()
    {
        if (!lines_raise_floor(d_plan, d_findings.lines.size)) {
            return false;
        }
        const FloorCurve before = d_findings.floor;
        d_findings.floor = d_noise_floor.measure(d_memory.spectrum.power);
        return !std::equal(
            before.begin(),
            before.end(),
            d_findings.floor.begin(),
            [](double old_level, double level) { return !has_fallen(old_level, level); });
    }

    Plan d_plan;
    Thresholds d_thresholds;
    std::vector<Buffer<std::byte>> d_storage;
    ChunkMemory<Real> d_memory;
    Channeliser<Real> d_channeliser;
    NoiseFloor<Real> d_noise_floor;
    LineFitter<Real> d_fitter;
    std::optional<BurstFinder<Real>> d_burst_finder;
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
