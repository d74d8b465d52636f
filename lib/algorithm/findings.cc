// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/findings.h"

#include "algorithm/sampling.h"
#include "algorithm/window.h"
#include "core/message.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <utility>

namespace gr::sparsefft {
namespace {

constexpr std::size_t usual_bands = 64;

void begin(const Plan& plan, std::uint64_t pattern, SparseFFTResult& result)
{
    result.frequencies.clear();
    result.amplitudes.clear();
    result.snr_db.clear();
    result.indices.clear();
    result.values.clear();
    result.bands.clear();
    result.detections.clear();
    result.estimated_sparsity = 0;
    result.algorithm = plan.algorithm;
    result.samples_read = distinct_samples(plan, pattern);
    result.min_snr_db = plan.min_snr_db;
    result.min_burst = plan.min_burst;
    result.frame_size = plan.frame_size;
    result.dynamic_range_db = plan.dynamic_range_db;
    result.exceeds_dynamic_range = false;
}

// The amplitude of the steady tone that fits a line best: the mean of its chirp.
std::complex<double> steady_amplitude(const Line& line)
{
    const std::complex amplitude(line.amplitude.re, line.amplitude.im);
    if (line.drift_bins == 0) {
        return amplitude;
    }
    // Fresnel's integral as a series, to rounding for a drift under one bin.
    const std::complex<double> phase(0, pi * line.drift_bins / 4);
    std::complex<double> mean;
    std::complex<double> term = 1;
    for (int order = 0; order < 16; ++order) {
        mean += term / (2.0 * order + 1);
        term *= phase / (order + 1.0);
    }
    return amplitude * mean * std::exp(-phase);
}

void keep_strongest(const Plan& plan, List<Line>& lines)
{
    const auto power_of = [](const Line& line) {
        return line.drift_bins == 0 ? line.amplitude.power()
                                    : std::norm(steady_amplitude(line));
    };
    const auto is_stronger = [&](const Line& one, const Line& other) {
        return std::pair(power_of(one), one.position) >
               std::pair(power_of(other), other.position);
    };
    if (lines.size > plan.sparsity) {
        std::partial_sort(
            lines.begin(), lines.begin() + plan.sparsity, lines.end(), is_stronger);
        lines.size = plan.sparsity;
    } else {
        std::sort(lines.begin(), lines.end(), is_stronger);
    }
}

// Half of a cosine's power is in its mirror image.
bool is_cosine(const Plan& plan, double frequency)
{
    return plan.real_input() && frequency != 0 && frequency != 0.5;
}

void set_snr(const Plan& plan, const FloorCurve& floor_db, Detection& detection)
{
    constexpr double half_db = 3.010299956639812;
    detection.snr_db = detection.power_db -
                       (is_cosine(plan, detection.frequency) ? half_db : 0) -
                       interpolate(floor_db, detection.frequency);
}

void add_band_row(const Plan& plan,
                  const BandRow& row,
                  const FloorCurve& floor_db,
                  SparseFFTResult& result)
{
    Detection& detection = result.detections.emplace_back(row.detection);
    if (!plan.real_input()) {
        detection.frequency -= std::floor(detection.frequency + 0.5);
    }
    set_snr(plan, floor_db, detection);
}

void add_line(const Plan& plan,
              const Line& line,
              const FloorCurve& floor_db,
              SparseFFTResult& result)
{
    const double frequency = line.position;
    const double share = is_cosine(plan, frequency) ? 0.5 : 1;
    Detection& whole = result.detections.emplace_back();
    describe(plan, line, whole);
    set_snr(plan, floor_db, whole);
    const Channel bin = nearest_channel(frequency * static_cast<double>(plan.fft_size));
    result.frequencies.push_back(frequency);
    const std::complex<double> amplitude = steady_amplitude(line);
    result.amplitudes.push_back(amplitude);
    const bool is_pure = line.drift_bins == 0 && line.modulation == 0;
    result.snr_db.push_back(whole.snr_db +
                            (is_pure ? 0 : to_db(std::norm(amplitude)) - whole.power_db));
    result.indices.push_back(static_cast<std::int64_t>(wrapped(bin, plan.fft_size)));
    result.values.push_back(amplitude * (share * plan.value_scale));
}

} // namespace

BandParts::BandParts(const Plan& plan, List<BandRow> rows)
{
    const auto length = static_cast<double>(plan.fft_size);
    const auto half_width = [=](const Detection& signal) {
        // Two standard errors more, so that the edges hold the signal.
        return (signal.bandwidth + std::abs(signal.drift) * length) / 2 +
               2 * signal.frequency_error;
    };
    double low = std::numeric_limits<double>::infinity();
    double high = -low;
    for (const BandRow& row : rows) {
        const double centre = row.detection.frequency;
        const double middle = row.skirts_middle - std::round(row.skirts_middle - centre);
        const bool has_skirts = row.skirts_width > 0;
        low = std::min({ low,
                         centre - half_width(row.detection),
                         has_skirts ? middle - row.skirts_width / 2 : centre });
        high = std::max({ high,
                          centre + half_width(row.detection),
                          has_skirts ? middle + row.skirts_width / 2 : centre });
    }

    // Real input has no signal outside its one part.
    const double turn = plan.real_input() ? 0 : std::floor(low + 0.5);
    const double seam = plan.real_input() ? high : turn + 0.5;
    std::array<double, 2> powers{};
    for (const BandRow& row : rows) {
        const Detection& signal = row.detection;
        const double power = std::pow(10, signal.power_db / 10) *
                             static_cast<double>(signal.end - signal.start) / length;
        const double beyond =
            clamped(0.5 + (signal.frequency - seam) / (2 * half_width(signal)), 0.0, 1.0);
        powers[0] += power * (1 - beyond);
        powers[1] += power * beyond;
    }
    if (powers[0] > 0) {
        parts[count++] = { std::max(low - turn, plan.real_input() ? 0 : -0.5),
                           std::min(high - turn, 0.5),
                           to_db(powers[0]) };
    }
    if (const double rest = std::min(high - 1, low) - turn;
        powers[1] > 0 && rest > -0.5 && !plan.real_input()) {
        parts[count++] = { -0.5, rest, to_db(powers[1]) };
    }
}

void reserve_for(const Plan& plan, SparseFFTResult& result)
{
    result.frequencies.reserve(plan.sparsity);
    result.amplitudes.reserve(plan.sparsity);
    result.snr_db.reserve(plan.sparsity);
    result.indices.reserve(plan.sparsity);
    result.values.reserve(plan.sparsity);
    result.bands.reserve(usual_bands);
    result.detections.reserve(plan.sparsity + usual_bands);
}

void report(const Plan& plan,
            std::uint64_t pattern,
            Findings& findings,
            SparseFFTResult& result)
{
    begin(plan, pattern, result);

    const double to_white = findings.noise_scale * static_cast<double>(plan.frame_size) /
                            plan.window.noise_bandwidth;
    result.noise_db = to_db(findings.mean_noise * to_white);
    result.exceeds_dynamic_range =
        findings.strongest * plan.window.highest_sidelobe > findings.mean_noise;
    const FloorCurve floor_db = in_db(findings.floor, to_white);
    resample(floor_db, plan.real_input() ? 0 : -0.5, result.floor_db);

    result.estimated_sparsity = findings.lines_found;
    keep_strongest(plan, findings.lines);
    for (const Line& line : findings.lines) {
        add_line(plan, line, floor_db, result);
    }
    for_each_band(findings.bands, [&](List<BandRow> rows) {
        for (const BandRow& row : rows) {
            add_band_row(plan, row, floor_db, result);
        }
        const BandParts band(plan, rows);
        result.bands.insert(result.bands.end(), band.begin(), band.end());
    });
    const auto is_stronger = [](const Detection& one, const Detection& other) {
        return std::tuple(one.power_db, one.frequency, one.start) >
               std::tuple(other.power_db, other.frequency, other.start);
    };
    // Steady lines alone are in order already.
    if (!std::is_sorted(
            result.detections.begin(), result.detections.end(), is_stronger)) {
        std::sort(result.detections.begin(), result.detections.end(), is_stronger);
    }
    std::sort(result.bands.begin(), result.bands.end(), [](auto& one, auto& other) {
        return std::pair(one.low, one.high) < std::pair(other.low, other.high);
    });
}

std::optional<std::string> dynamic_range_warning(const SparseFFTResult& result)
{
    if (!result.exceeds_dynamic_range ||
        result.dynamic_range_db >= max_dynamic_range_db) {
        return std::nullopt;
    }
    return message("a signal exceeds the dynamic range of ",
                   result.dynamic_range_db,
                   " dB, and may hide weak ones beside it: raise dynamic_range_db");
}

void report_unknown(const Plan& plan, std::uint64_t pattern, SparseFFTResult& result)
{
    begin(plan, pattern, result);
    result.noise_db = std::numeric_limits<double>::quiet_NaN();
    result.floor_db.fill(result.noise_db);
}

} // namespace gr::sparsefft
