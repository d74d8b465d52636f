// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/findings.h"

#include "algorithm/gates.h"
#include "algorithm/sampling.h"
#include "algorithm/window.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gr::sparsefft {
namespace {

constexpr std::size_t usual_bands = 64;

// A line of real input this close to 0 or 0.5 is its own mirror image.
constexpr double own_mirror_bins = 0.3;

void begin(const Plan& plan, std::uint64_t pattern, SparseFFTResult& result)
{
    result.frequencies.clear();
    result.amplitudes.clear();
    result.snr_db.clear();
    result.indices.clear();
    result.values.clear();
    result.bands.clear();
    result.estimated_sparsity = 0;
    result.algorithm = plan.algorithm;
    result.samples_read = distinct_samples(plan, pattern);
    result.min_snr_db = plan.min_snr_db;
    result.min_burst = plan.min_burst;
}

// From here on a line's position is a frequency, in [-0.5, 0.5).
void to_frequency(const Plan& plan, Line& line)
{
    const double frequency = line.position / static_cast<double>(plan.frame_size);
    line.position = frequency - std::floor(frequency + 0.5);
}

// Makes a line of real input a cosine at its peak amplitude. False for a mirror image.
bool to_cosine(const Plan& plan, Line& line)
{
    const double edge = std::abs(line.position) < 0.25 ? 0 : 0.5;
    const double edge_bins =
        std::abs(std::abs(line.position) - edge) * static_cast<double>(plan.fft_size);
    if (edge_bins < own_mirror_bins) {
        line = { edge, line.amplitude.real() };
        return true;
    }
    if (line.position < 0) {
        // Only an image too close to its twin for both to be fitted stands in for it.
        if (edge_bins >= gate::closest_lines_bins / 2) {
            return false;
        }
        line = { -line.position, std::conj(line.amplitude) };
    }
    line.amplitude *= 2;
    return true;
}

void keep_strongest(const Plan& plan, std::vector<Line>& lines, SparseFFTResult& result)
{
    std::size_t count = 0;
    for (Line line : lines) {
        to_frequency(plan, line);
        if (!plan.real_input() || to_cosine(plan, line)) {
            lines[count++] = line;
        }
    }
    lines.resize(count);
    result.estimated_sparsity = count;
    std::sort(lines.begin(), lines.end(), [](const Line& one, const Line& other) {
        return std::norm(one.amplitude) > std::norm(other.amplitude);
    });
    lines.resize(std::min(count, plan.sparsity));
}

void add_line(const Plan& plan,
              const Line& line,
              const FloorCurve& floor_db,
              SparseFFTResult& result)
{
    const double frequency = line.position;
    const bool is_cosine = plan.real_input() && frequency != 0 && frequency != 0.5;
    const double share = is_cosine ? 0.5 : 1;
    const Channel bin = nearest_channel(frequency * static_cast<double>(plan.fft_size));
    result.frequencies.push_back(frequency);
    result.amplitudes.push_back(line.amplitude);
    result.snr_db.push_back(to_db(share * std::norm(line.amplitude)) -
                            interpolate(floor_db, frequency));
    result.indices.push_back(static_cast<std::int64_t>(wrapped(bin, plan.fft_size)));
    result.values.push_back(line.amplitude * (share * plan.value_scale));
}

} // namespace

double to_db(double power)
{
    constexpr double db_per_neper = 4.342944819032518;
    return power > 0 ? db_per_neper * std::log(power) : silence_db;
}

void reserve_for(const Plan& plan, SparseFFTResult& result)
{
    result.frequencies.reserve(plan.sparsity);
    result.amplitudes.reserve(plan.sparsity);
    result.snr_db.reserve(plan.sparsity);
    result.indices.reserve(plan.sparsity);
    result.values.reserve(plan.sparsity);
    result.bands.reserve(usual_bands);
}

void report(const Plan& plan,
            std::uint64_t pattern,
            Findings& findings,
            SparseFFTResult& result)
{
    begin(plan, pattern, result);

    const double to_white =
        static_cast<double>(plan.frame_size) / window::noise_bandwidth;
    result.noise_db = to_db(findings.mean_noise * to_white);
    FloorCurve floor_db;
    std::transform(findings.floor.begin(),
                   findings.floor.end(),
                   floor_db.begin(),
                   [=](double power) { return to_db(power * to_white); });
    const double lowest = plan.real_input() ? 0 : -0.5;
    const double step = (0.5 - lowest) / (floor_steps - 1);
    for (std::size_t index = 0; index < floor_steps; ++index) {
        result.floor_db[index] =
            interpolate(floor_db, lowest + step * static_cast<double>(index));
    }

    keep_strongest(plan, findings.lines, result);
    for (const Line& line : findings.lines) {
        add_line(plan, line, floor_db, result);
    }
    result.bands = findings.bands;
}

void report_unknown(const Plan& plan, std::uint64_t pattern, SparseFFTResult& result)
{
    begin(plan, pattern, result);
    result.noise_db = std::numeric_limits<double>::quiet_NaN();
    result.floor_db.fill(result.noise_db);
}

} // namespace gr::sparsefft
