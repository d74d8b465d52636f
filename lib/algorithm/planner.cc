// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/planner.h"

#include "algorithm/cost.h"
#include "algorithm/thresholds.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>

namespace gr::sparsefft {
namespace {

// With fewer frames, weak lines add up to false peaks through the pattern's sidelobes. 32
// would save little time, and part four lines in a channel, not five.
constexpr std::size_t fewest_frames = 48;
// A line's main lobe has to fit.
constexpr std::size_t smallest_pruned_frame = 16;
// Shorter frames save little, and blur bands and the floor.
constexpr std::size_t smallest_sampled_frame = 256;
// Channels for each line, in main lobes. Lines then cover under half of the channels, so
// the floor's median holds. A cosine also has its mirror image, for which the floor is
// measured twice.
constexpr std::size_t lobes_per_line = 2;
constexpr std::size_t lobes_per_cosine = 3;
// In channels during one frame. The model of a chirp's lobe holds to -40 dB up to this.
constexpr double fastest_sweep = 2;
// A dense plan fits no drift. Where lines may have one, it must be this much cheaper.
constexpr double worth_of_drift = 1.1;

class Planner
{
public:
    Planner(const MultiGPUConfig& config, std::size_t fft_size, SampleType type)
        : d_targets(config.base_config),
          d_size(fft_size),
          d_min_burst(
              d_targets.min_burst == 0
                  ? fft_size
                  : std::min(fft_size, static_cast<std::size_t>(d_targets.min_burst)))
    {
        d_common.fft_size = fft_size;
        d_common.sparsity = static_cast<std::size_t>(d_targets.sparsity);
        d_common.sample_type = type;
        d_common.double_precision = config.gpu.enable_double_precision;
        d_common.window = window_for(d_targets.dynamic_range_db);
        d_common.dynamic_range_db = d_common.window.dynamic_range_db();
        d_common.value_scale = value_scale(config.fft.normalization);
    }

    Plan choose()
    {
        // An algorithm with no plan for this size leaves the field to the next one down.
        const Algorithm asked = d_targets.algorithm;
        const bool any = asked == Algorithm::automatic;
        if (any || asked == Algorithm::sublinear) {
            add_sublinear_plans();
        }
        if (any || (asked != Algorithm::dense && d_candidates.empty())) {
            add_pruned_plans();
        }
        if (any || d_candidates.empty()) {
            add(Algorithm::dense, d_size, 1, d_size);
        }
        return *std::min_element(
            d_candidates.begin(), d_candidates.end(), [this](auto& one, auto& other) {
                return rank(one) < rank(other);
            });
    }

private:
    double value_scale(Normalization normalization) const
    {
        const auto size = static_cast<double>(d_size);
        if (normalization == Normalization::forward) {
            return 1;
        }
        return normalization == Normalization::ortho ? std::sqrt(size) : size;
    }

    // Beyond half, frames overlap enough to waste work. That still pays where a chunk's
    // frames would outgrow a core's cache under the other plans.
    double most_coverage() const
    {
        constexpr std::size_t cached_samples = 1U << 16U;
        return d_size < cached_samples ? 0.5 : 0.75;
    }

    void add_sublinear_plans()
    {
        for (std::size_t size = smallest_sampled_frame; 2 * size <= d_min_burst;
             size *= 2) {
            // A burst of two strata and a frame holds a whole frame wherever it falls.
            const std::size_t longest_stratum = (d_min_burst - size) / 2;
            const std::size_t frames =
                std::max(fewest_frames, divided_up(d_size, longest_stratum));
            if (static_cast<double>(frames * size) <=
                most_coverage() * static_cast<double>(d_size)) {
                add(Algorithm::sublinear,
                    size,
                    frames,
                    2 * divided_up(d_size, frames) + size);
            }
        }
    }

    void add_pruned_plans()
    {
        for (std::size_t size = smallest_pruned_frame; size < d_size; size *= 2) {
            const std::size_t frames = divided_up(d_size - size, size / 2) + 1;
            if (frames >= fewest_frames) {
                add(Algorithm::pruned, size, frames, 2 * size);
            }
        }
    }

    void add(Algorithm algorithm,
             std::size_t frame_size,
             std::size_t frame_count,
             std::size_t min_burst)
    {
        Plan plan = d_common;
        plan.algorithm = algorithm;
        plan.frame_size = frame_size;
        plan.frame_count = frame_count;
        plan.min_burst = min_burst;
        plan.seeks_bursts = frame_count > 1 && d_min_burst < d_size;
        plan.max_drift_bins = std::min(d_targets.max_drift_bins,
                                       fastest_sweep * squared(plan.bins_per_channel()));
        plan.min_snr_db = line_sensitivity_db(plan);
        plan.expected_seconds = expected_seconds(plan);
        d_candidates.push_back(plan);
    }

    // A long chunk gets more channels whatever `sparsity` says, since it is often chosen
    // to see more lines than are reported.
    std::size_t wanted_channels() const
    {
        const auto root =
            static_cast<std::size_t>(std::sqrt(static_cast<double>(d_size)));
        const std::size_t each =
            (d_common.real_input() ? lobes_per_cosine : lobes_per_line) * 2 *
            static_cast<std::size_t>(d_common.window.main_lobe);
        return std::max({ smallest_sampled_frame, each * d_common.sparsity, root });
    }

    // Shortfalls in their order of importance, then the cost. The least is best.
    std::tuple<std::size_t, std::size_t, double, double, double>
    rank(const Plan& plan) const
    {
        const auto beyond_target = [this](double level_db) {
            return std::max(0.0, level_db - d_targets.min_snr_db);
        };
        return { std::max(plan.min_burst, d_min_burst),
                 std::max(plan.frame_size, wanted_channels()) - plan.frame_size,
                 beyond_target(plan.min_snr_db),
                 plan.seeks_bursts ? beyond_target(prominent_sensitivity_db(plan)) : 0,
                 plan.expected_seconds *
                     (plan.algorithm == Algorithm::dense && plan.max_drift_bins > 0
                          ? worth_of_drift
                          : 1) };
    }

    SparseFFTConfig d_targets;
    std::size_t d_size;
    std::size_t d_min_burst;
    Plan d_common;
    std::vector<Plan> d_candidates;
};

} // namespace

Plan make_plan(const MultiGPUConfig& config, std::size_t fft_size, SampleType type)
{
    return Planner(config, fft_size, type).choose();
}

} // namespace gr::sparsefft
