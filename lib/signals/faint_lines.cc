// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/faint_lines.h"

#include "algorithm/line.h"
#include "core/message.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

namespace gr::sparsefft {
namespace {

// Frames are just long enough to give the weakest line this SNR in its bin. Below it the
// span grows fast, and above it the bins leave less room for wander.
constexpr double wanted_bin_snr = 2;
// The floor needs several blocks of bins.
constexpr std::size_t shortest_frame = 1U << 10U;
// These two bound the memory, and the rounding of the sums.
constexpr std::size_t longest_frame = 1U << 20U;
constexpr std::size_t most_frames = 1U << 16U;
// With their overlap they make seven, enough to tell a line from a burst.
constexpr std::size_t head_frames = 4;

} // namespace

FaintLines::FaintLines(double min_snr_db, bool is_real) : d_is_real(is_real)
{
    require(std::isfinite(min_snr_db),
            "min_snr_db (",
            min_snr_db,
            ") must be a finite number");
    const double wanted_bins =
        wanted_bin_snr * WelchAverage::noise_bandwidth * std::pow(10, -min_snr_db / 10);
    d_frame_size = shortest_frame;
    while (d_frame_size < longest_frame &&
           static_cast<double>(floats_in(d_frame_size)) / 2 < wanted_bins) {
        d_frame_size *= 2;
    }
    d_frames = 2 * head_frames;
    while (d_frames < most_frames &&
           sensitivity_db(d_frame_size, d_frames) > min_snr_db) {
        d_frames += 1 + d_frames / 16;
    }
}

std::size_t FaintLines::floats_in(std::size_t samples) const
{
    return d_is_real ? samples : 2 * samples;
}

double FaintLines::sensitivity_db(std::size_t frame_size, std::size_t frames) const
{
    const std::size_t bins = floats_in(frame_size) / 2;
    return to_db(welch_sensitivity(frames, bins) * WelchAverage::noise_bandwidth /
                 static_cast<double>(bins));
}

double FaintLines::seconds_at(std::uint64_t sample) const
{
    return d_stretch->seconds + static_cast<double>(sample) / d_stretch->sample_rate;
}

void FaintLines::begin(const Stretch& stretch)
{
    finish();
    d_stretch = stretch;
}

void FaintLines::feed(const float* samples, std::size_t count)
{
    require(d_stretch.has_value(), "feed() needs a stretch from begin()");
    std::size_t held = 0;
    if (!d_average) {
        held = std::min<std::size_t>(count, head_frames * d_frame_size - d_fed);
        d_head.reserve(floats_in(head_frames * d_frame_size));
        d_head.insert(d_head.end(), samples, samples + floats_in(held));
        d_fed += held;
        if (d_fed < head_frames * d_frame_size) {
            return;
        }
        start_averaging(d_frame_size);
    }
    d_fed += count - held;
    average(samples + floats_in(held), count - held);
}

void FaintLines::finish()
{
    if (!d_average && d_fed >= head_frames * shortest_frame) {
        std::size_t frame_size = d_frame_size;
        while (head_frames * frame_size > d_fed) {
            frame_size /= 2;
        }
        start_averaging(frame_size);
    }
    if (d_average) {
        d_average->flush();
        search(true);
    }
    d_stretch.reset();
    d_average.reset();
    d_head.clear();
    d_reported.clear();
    d_fed = 0;
}

std::vector<Glimpse> FaintLines::glimpses() { return std::exchange(d_glimpses, {}); }

double FaintLines::settled_until() const
{
    if (!d_stretch) {
        return never;
    }
    const std::uint64_t oldest = d_average ? d_average->segments().front().start : 0;
    return seconds_at(oldest < d_frame_size / 2 ? 0 : oldest);
}

void FaintLines::start_averaging(std::size_t frame_size)
{
    d_average.emplace(frame_size, d_frames, d_is_real);
    average(std::exchange(d_head, {}).data(), d_fed);
}

void FaintLines::average(const float* samples, std::size_t count)
{
    for (std::size_t taken = 0; taken < count;) {
        taken += d_average->feed(samples + floats_in(taken), count - taken);
        if (d_average->has_new_segment()) {
            search(false);
        }
    }
}

void FaintLines::search(bool is_last)
{
    const std::deque<WelchSegment>& segments = d_average->segments();
    const std::size_t frame_size = d_average->frame_size();
    std::size_t frames = 0;
    for (const WelchSegment& segment : segments) {
        frames += segment.frames;
    }
    // A sum of very few frames would date a line by chance.
    if (frames < 2 * head_frames - 1) {
        return;
    }
    d_reached_snr_db = std::min(d_reached_snr_db, sensitivity_db(frame_size, frames));

    std::vector<Reported> reported;
    std::copy_if(d_reported.begin(),
                 d_reported.end(),
                 std::back_inserter(reported),
                 [&](const Reported& line) { return line.until > segments[0].start; });
    d_reported = reported;
    for (const WelchLine& line : find_welch_lines(segments, d_is_real)) {
        // No frame stands for the two ends of a stretch.
        std::uint64_t start = segments[line.first].start;
        start = start < frame_size / 2 ? 0 : start;
        const std::uint64_t end =
            is_last && line.end == segments.size() ? d_fed : segments[line.end - 1].end;

        const auto distance = [&](const Reported& other) {
            return std::abs(
                std::remainder(other.bin - line.bin, static_cast<double>(frame_size)));
        };
        const auto nearest = std::min_element(
            reported.begin(), reported.end(), [&](const auto& one, const auto& other) {
                return distance(one) < distance(other);
            });
        if (nearest != reported.end() && distance(*nearest) <= widest_line_bins / 2.0) {
            Reported& known =
                d_reported[static_cast<std::size_t>(nearest - reported.begin())];
            start = std::max(start, known.until);
            known = { line.bin, std::max(end, known.until) };
        } else {
            d_reported.push_back({ line.bin, end });
        }
        if (start < end) {
            d_glimpses.push_back(glimpse_of(line, start, end));
        }
    }
}

Glimpse FaintLines::glimpse_of(const WelchLine& line,
                               std::uint64_t start,
                               std::uint64_t end) const
{
    const std::deque<WelchSegment>& segments = d_average->segments();
    const auto size = static_cast<double>(d_average->frame_size());
    const double bin_hz = d_stretch->sample_rate / size;
    const double bin = d_is_real ? line.bin : std::remainder(line.bin, size);
    const auto seconds_of = [&](const WelchSegment& first, const WelchSegment& last) {
        return seconds_at(last.end) - seconds_at(first.start);
    };

    Glimpse glimpse;
    glimpse.start = seconds_at(start);
    glimpse.end = seconds_at(end);
    glimpse.frequency = d_stretch->hz_at(bin / size);
    glimpse.resolution = bin_hz;
    glimpse.power_db = to_db(line.power);
    glimpse.noise_density_db =
        to_db(line.bin_noise / (WelchAverage::noise_bandwidth * bin_hz));
    // The glimpses of one line share most of their frames. Together they must not claim
    // more precision than the sum has.
    const double shares = seconds_of(segments[line.first], segments[line.end - 1]) /
                          (glimpse.end - glimpse.start);
    glimpse.frequency_error = line.bin_error * bin_hz * std::sqrt(std::max(1.0, shares));
    glimpse.time_error = seconds_of(segments.front(), segments.front());
    // A fade of less than half the span cannot be told from the noise's own swings.
    glimpse.hold = seconds_of(segments.front(), segments.back()) / 2;
    if (!d_is_real && std::abs(bin) < 1) {
        glimpse.artefact = Artefact::dc;
    }
    return glimpse;
}

} // namespace gr::sparsefft
