// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/track_meter.h"

#include "algorithm/line.h"
#include "signals/cells.h"
#include "signals/quantile.h"
#include "signals/spectrogram.h"
#include "signals/track_curve.h"
#include "signals/track_sums.h"

#include <cmath>
#include <limits>
#include <numeric>

namespace gr::sparsefft {
namespace {

// A gap of so many steps is worth reading the samples again.
constexpr double steps_in_a_gap = 3;
constexpr std::size_t longest_window = std::size_t{ 1 } << 18U;
// Noise passes this many standard deviations in well under one step of a thousand.
constexpr double least_deviations = 5;
// What is so much stronger than the detector found is another signal that crosses it.
constexpr double most_gain = 10;
// In windows, which overlap by half. This keeps the points in order.
constexpr double most_delay = 0.2;
constexpr int centroid_rounds = 3;

double from_decibels(double level_db) { return std::pow(10, level_db / 10); }

double bounded_step(const TrackEvent& event, double step_seconds)
{
    return std::max(step_seconds, event.duration / TrackCurve::most_points);
}

// The longer of the times to a point's neighbours. The signal's ends act as mirrors.
double gap_at(const TrackEvent& event, std::size_t index)
{
    const std::vector<TrackPoint>& curve = event.curve;
    const double time = curve[index].time;
    return std::max(index > 0 ? time - curve[index - 1].time : 2 * (time - event.start),
                    index + 1 < curve.size() ? curve[index + 1].time - time
                                             : 2 * (event.start + event.duration - time));
}

CutOptions options_for(double half_width)
{
    CutOptions options;
    options.max_samples = std::numeric_limits<std::size_t>::max();
    options.follow = true;
    options.bandwidth = 2 * half_width;
    return options;
}

std::size_t power_of_two_from(std::size_t count)
{
    return std::size_t{ 1 } << static_cast<unsigned>(std::ceil(std::log2(count)));
}

// The curve as a Hann window of this length weighs it, which rounds its corners.
double mean_frequency(const std::vector<TrackPoint>& curve, double time, double seconds)
{
    constexpr int places = 16;
    const double middle = point_at(curve, time).frequency;
    double weights = 0;
    double shift = 0;
    for (int place = 1; place < places; ++place) {
        const double share = static_cast<double>(place) / places;
        const double weight = std::pow(std::sin(M_PI * share), 4);
        weights += weight;
        shift +=
            weight * (point_at(curve, time + (share - 0.5) * seconds).frequency - middle);
    }
    return middle + shift / weights;
}

// The strongest box of bins. Of those that hold all that is due, the nearest to the
// middle.
int best_box(const std::vector<double>& excess, int half_box, double due)
{
    std::vector<double> sums(excess.size() + 1);
    std::partial_sum(excess.begin(), excess.end(), sums.begin() + 1);
    const int middle = static_cast<int>(excess.size()) / 2;
    const auto score = [&](int centre) {
        return std::min(sums[centre + half_box + 1] - sums[centre - half_box], due);
    };
    int best = middle;
    for (int away = 1; away <= middle - half_box; ++away) {
        for (const int centre : { middle - away, middle + away }) {
            best = score(centre) > score(best) ? centre : best;
        }
    }
    return best;
}

} // namespace

bool TrackMeter::can_improve(const TrackEvent& event, double step_seconds)
{
    const double gap = steps_in_a_gap * bounded_step(event, step_seconds);
    for (std::size_t index = 0; index < event.curve.size(); ++index) {
        if (event.duration > gap && gap_at(event, index) > gap) {
            return true;
        }
    }
    return false;
}

// A fade moves a window's centroid towards one of its ends, by up to half of what the
// signal moves in the window. The curve's slope is then as wrong.
TrackMeter::Reach TrackMeter::reach_of(const TrackEvent& event, double step_seconds)
{
    // Hann's main lobe, for a window of two steps.
    const double lobe = 1 / step_seconds;
    double move = 0;
    double smear = 0;
    for (std::size_t index = 1; index < event.curve.size(); ++index) {
        const TrackPoint& one = event.curve[index - 1];
        const TrackPoint& next = event.curve[index];
        const double hz = std::abs(next.frequency - one.frequency) / 2;
        move = std::max(move, hz);
        smear = std::max(
            smear, hz * step_seconds / std::max(next.time - one.time, step_seconds));
    }
    const double scatter = 2 * centre_scatter * event.bandwidth;
    return { move + scatter + 4 * lobe, event.bandwidth / 2 + scatter + smear + lobe };
}

TrackMeter::TrackMeter(const TrackEvent& event,
                       const Stretch& stretch,
                       bool is_real,
                       std::uint64_t first,
                       std::uint64_t end,
                       double step_seconds)
    : d_event(event),
      d_step_seconds(bounded_step(event, step_seconds)),
      d_reach(reach_of(event, d_step_seconds)),
      d_cutter(event,
               stretch,
               is_real,
               std::max(first, event.sample_start),
               std::min(end, event.sample_start + event.sample_count),
               options_for(d_reach.centre + d_reach.signal)),
      d_hop(static_cast<std::size_t>(
          std::max(2.0, std::ceil(d_step_seconds * d_cutter.cutout().sample_rate)))),
      d_window(unit_hann(static_cast<int>(std::min(2 * d_hop, longest_window)))),
      d_input(power_of_two_from(d_window.size())),
      d_output(d_input.size()),
      d_fft(d_input.size(), cpu::FftInput::complex)
{
}

void TrackMeter::feed(SampleView samples, std::uint64_t first_sample)
{
    d_cutter.feed(samples, first_sample);
    measure_steps(d_cutter.take_samples());
}

void TrackMeter::measure_steps(const std::vector<std::complex<float>>& samples)
{
    d_held.insert(d_held.end(), samples.begin(), samples.end());
    const Cutout& cutout = d_cutter.cutout();
    const std::size_t length = d_window.size();
    for (; d_next_start + length <= d_held_from + d_held.size(); d_next_start += d_hop) {
        const std::size_t middle = d_next_start + length / 2;
        const double time =
            cutout.start + static_cast<double>(middle) / cutout.sample_rate;
        if (const auto point = measure(&d_held[d_next_start - d_held_from], time)) {
            d_points.push_back(*point);
        }
    }
    const std::size_t used = std::min(d_next_start - d_held_from, d_held.size());
    d_held.erase(d_held.begin(), d_held.begin() + static_cast<std::ptrdiff_t>(used));
    d_held_from += used;
}

// The bins around 0 Hz, in rising order, whose powers add up to the samples'. If
// `is_timed`, each sample is weighted by its time from the middle, in windows.
std::vector<std::complex<float>>
TrackMeter::transform(const std::complex<float>* samples, int half_bins, bool is_timed)
{
    const std::size_t size = d_input.size();
    const auto length = static_cast<float>(d_window.size());
    const float scale = std::sqrt(length / static_cast<float>(size));
    std::fill_n(d_input.data(), size, 0.0F);
    for (std::size_t index = 0; index < d_window.size(); ++index) {
        const float time = is_timed ? static_cast<float>(index) / length - 0.5F : 1;
        d_input[index] = samples[index] * (d_window[index] * scale * time);
    }
    d_fft.run(reinterpret_cast<float*>(d_input.data()), d_output.data());
    std::vector<std::complex<float>> bins(2 * half_bins + 1);
    for (std::size_t index = 0; index < bins.size(); ++index) {
        bins[index] = d_output[(index + size - half_bins) % size];
    }
    return bins;
}

std::optional<TrackPoint> TrackMeter::measure(const std::complex<float>* samples,
                                              double time)
{
    const auto size = static_cast<double>(d_input.size());
    const double bin_hz = d_cutter.cutout().sample_rate / size;
    const auto bins_in = [&](double hz) {
        return static_cast<int>(std::min(std::ceil(hz / bin_hz), size / 2 - 1));
    };
    const int half_bins = bins_in(d_reach.centre + d_reach.signal);
    const int half_box = bins_in(d_reach.signal);
    const auto bins = transform(samples, half_bins, false);
    const auto timed_bins = transform(samples, half_bins, true);
    std::vector<double> excess(bins.size());
    std::transform(bins.begin(), bins.end(), excess.begin(), [](std::complex<float> bin) {
        return std::norm(bin);
    });

    // The median is too high where a band fills the bins, and the event's figure where a
    // line's bin was wider than these.
    const double noise =
        std::min(quantile(excess, 0.5) / M_LN2,
                 from_decibels(d_event.power_db - d_event.snr_db) * bin_hz /
                     std::max(d_event.bandwidth, 1 / d_step_seconds));
    for (double& power : excess) {
        power -= noise;
    }

    const double due = from_decibels(point_at(d_event.curve, time).power_db);
    double centre = best_box(excess, half_box, due);
    double power = 0;
    double delay = 0;
    for (int round = 0; round < centroid_rounds; ++round) {
        const auto middle = static_cast<int>(std::lround(centre));
        double weights = 0;
        double moment = 0;
        power = delay = 0;
        for (int bin = std::max(middle - half_box, 0);
             bin <= std::min(middle + half_box, 2 * half_bins);
             ++bin) {
            // Most bins of noise then weigh nothing.
            const double weight = std::max(excess[bin] - 2 * noise, 0.0);
            weights += weight;
            moment += weight * bin;
            power += excess[bin];
            delay += (timed_bins[bin] * std::conj(bins[bin])).real();
        }
        centre = weights > 0 ? moment / weights : centre;
    }
    const double bins_per_look =
        channels_per_look * size / static_cast<double>(d_window.size());
    const double deviation = noise * std::sqrt((2 * half_box + 1) * bins_per_look);
    if (!(power > least_deviations * deviation && power < most_gain * due)) {
        return std::nullopt;
    }
    const double seconds =
        static_cast<double>(d_window.size()) / d_cutter.cutout().sample_rate;
    time += seconds * std::clamp(delay / power, -most_delay, most_delay);
    return TrackPoint{ time,
                       mean_frequency(d_event.curve, time, seconds) +
                           (centre - half_bins) * bin_hz,
                       to_db(power) };
}

std::vector<TrackPoint> TrackMeter::finish()
{
    measure_steps(d_cutter.finish().samples);
    const auto is_earlier = [](const TrackPoint& one, const TrackPoint& other) {
        return one.time < other.time;
    };
    std::vector<TrackPoint> curve = d_points;
    for (std::size_t index = 0; index < d_event.curve.size(); ++index) {
        const TrackPoint& point = d_event.curve[index];
        const double reach = std::max(gap_at(d_event, index) / 2, 0.75 * d_step_seconds);
        const auto next = std::lower_bound(d_points.begin(),
                                           d_points.end(),
                                           TrackPoint{ point.time - reach, 0, 0 },
                                           is_earlier);
        if (next == d_points.end() || next->time > point.time + reach) {
            curve.push_back(point);
        }
    }
    std::sort(curve.begin(), curve.end(), is_earlier);
    return curve;
}

} // namespace gr::sparsefft
