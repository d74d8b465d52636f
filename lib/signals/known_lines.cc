// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/known_lines.h"

#include "algorithm/selection.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gr::sparsefft {
namespace {

// In chunk lengths. Patience is earned, so that a vowel which passed for a line once does
// not leave a notch for long.
constexpr double patience_earned = 16;
constexpr double most_patience = 128;
// A wanted signal in opposite phase can make a line seem off for a moment.
constexpr double patience_while_off = 3;

// The analyzer parts no lines that are closer than 1.75 bins.
constexpr double same_line_bins = 1.5;

bool is_wanted(const RebuiltLines::Line& line,
               const KnownLines::Report& report,
               std::size_t size)
{
    double frequency = line.oscillator.frequency_at(static_cast<double>(size) / 2);
    frequency -= std::abs(frequency) > 0.5 ? std::rint(frequency) : 0;
    const double power_db = 20 * std::log10(line.level);
    return is_searched(report.config.search_ranges,
                       report.center_freq + frequency * report.sample_rate) &&
           power_db >= report.config.min_power_db.value_or(power_db);
}

} // namespace

KnownLines::Report::Report(const ChunkSpectrum& chunk, CancellerConfig wanted)
    : center_freq(chunk.center_freq),
      sample_rate(chunk.sample_rate),
      config(std::move(wanted))
{
    for (const ChunkSpectrum::Line& line : chunk.lines) {
        lines.push_back({ { (line.frequency - center_freq) / sample_rate, 0 },
                          Phasor<double>{ line.amplitude.real(), line.amplitude.imag() },
                          std::abs(line.amplitude) });
    }
    if (!chunk.detections) {
        return;
    }
    const auto size = static_cast<double>(chunk.fft_size);
    for (const Detection& detection : *chunk.detections) {
        const double drift = detection.drift / sample_rate / sample_rate;
        const double middle = (detection.frequency - center_freq) / sample_rate;
        // Only a line has a drift, and none sweeps more than the whole band.
        if (drift == 0 || !(std::abs(drift) * size <= 1 && std::abs(middle) <= 1)) {
            continue;
        }
        const RebuiltLines::Line line{ { middle - drift * size / 2, drift },
                                       std::nullopt,
                                       std::pow(10, detection.power_db / 20) };
        // One that moves by under a bin is among the steady lines too.
        const auto steady = std::find_if(lines.begin(), lines.end(), [&](auto& other) {
            return bins_apart(line.oscillator, other.oscillator, chunk.fft_size) < 0.5;
        });
        (steady == lines.end() ? lines.emplace_back() : *steady) = line;
    }
}

std::vector<KnownLines::Known> KnownLines::carried_to(std::uint64_t start) const
{
    std::vector<Known> carried;
    const std::size_t offset = start - d_start;
    const double passed = static_cast<double>(offset) / static_cast<double>(d_chunk_size);
    for (std::size_t index = 0; index < d_patience.size(); ++index) {
        const RebuiltLines::Line line = d_rebuilt->continued(index, offset);
        const double earned =
            d_rebuilt->is_seen(index) ? patience_earned * std::min(passed, 1.0) : 0;
        const double patience =
            std::min(d_patience[index] + earned,
                     line.is_on ? most_patience : patience_while_off) -
            passed;
        if (patience > 0) {
            carried.push_back({ line, patience });
        }
    }
    return carried;
}

std::shared_ptr<RebuiltLines> KnownLines::rebuild(std::uint64_t start,
                                                  std::size_t size,
                                                  const std::optional<Report>& report,
                                                  bool is_real,
                                                  const RebuiltLines::Read& read)
{
    std::vector<Known> carried = carried_to(start);
    std::vector<RebuiltLines::Line> lines;
    if (report) {
        if (report->center_freq != d_center_freq ||
            report->sample_rate != d_sample_rate) {
            carried.clear();
        }
        d_center_freq = report->center_freq;
        d_sample_rate = report->sample_rate;
        d_chunk_size = size;
        lines = report->lines;
    }
    d_patience.assign(lines.size(), 0);
    const std::size_t reported = lines.size();
    for (Known& known : carried) {
        const auto within = [&](double bins, std::size_t count) {
            std::size_t index = 0;
            while (index < count &&
                   bins_apart(lines[index].oscillator, known.line.oscillator, size) >=
                       bins) {
                ++index;
            }
            return index;
        };
        // The neighbour may be this very line, off its course. So it has the first pick.
        if (within(RebuiltLines::neighbour_bins, reported) < reported) {
            known.line.amplitude = Phasor<double>{};
        }
        const std::size_t same = within(same_line_bins, lines.size());
        // In a chunk too crowded for a fit, nothing would show that it is still there.
        const bool has_room = lines.size() < size / RebuiltLines::fewest_samples_per_line;
        if (report && same < lines.size()) {
            d_patience[same] = std::max(d_patience[same], known.patience);
        } else if (!report || has_room) {
            lines.push_back(known.line);
            d_patience.push_back(known.patience);
        }
    }
    for (RebuiltLines::Line& line : lines) {
        line.is_wanted = report ? is_wanted(line, *report, size) : line.is_wanted;
    }
    auto rebuilt = std::make_shared<RebuiltLines>(lines, size, is_real, read);
    d_rebuilt = rebuilt;
    d_start = start;
    return rebuilt;
}

} // namespace gr::sparsefft
