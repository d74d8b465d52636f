// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/welch_lines.h"

#include "algorithm/portable.h"
#include "algorithm/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>

namespace gr::sparsefft {
namespace {

using Bin = std::ptrdiff_t;

// Of any false line in one search of all bins.
constexpr double false_alarm_probability = 1e-5;
constexpr double miss_probability = 0.01;
// That noise passes for clutter in one of some 100 distinct pairs of places around a
// line. The line then needs about 1 dB more in that search.
constexpr double false_clutter_probability = 1e-4;
// That noise stands over its shoulders. A line at the threshold does so with ease.
constexpr double false_peak_probability = 1e-5;

constexpr Bin block_bins = WelchSegment::block_bins;
constexpr std::array<Bin, 4> line_widths{ 1, 2, 4, widest_line_bins };
constexpr std::array<Bin, 3> band_widths{ 16, 32, 64 };
// Hann's main lobe reaches this far to each side.
constexpr Bin lobe_bins = 2;
// The median of this many bins passes over another line's lobe.
constexpr Bin clutter_bins = 4 * lobe_bins;
// Of a line half way between two bins, each has this share.
constexpr double scalloping = 0.72;
// Float32 rounding makes lines of its own this far under the strongest.
constexpr double rounding_level = 1e-12;

// Under Hann's window, the powers of neighbouring bins have correlations of (2/3)^2 and
// (1/6)^2. Those of frames that overlap by half have the second too.
constexpr double next_correlation = 4.0 / 9;
constexpr double second_correlation = 1.0 / 36;

double independent_bins(Bin width)
{
    const auto count = static_cast<double>(width);
    return squared(count) / (count + 2 * (count - 1) * next_correlation +
                             2 * std::max(0.0, count - 2) * second_correlation);
}

double independent_frames(double frames)
{
    return squared(frames) / (frames + 2 * (frames - 1) * second_correlation);
}

// A median is 2 / pi as efficient as a mean.
double median_shape(double bin_shape, Bin width)
{
    return bin_shape * independent_bins(width) * 2 / pi;
}

double cfar_ratio(double box_shape, double bin_shape, std::size_t bins)
{
    return power_ratio_quantile(box_shape,
                                median_shape(bin_shape, block_bins),
                                false_alarm_probability /
                                    static_cast<double>(bins * line_widths.size()));
}

template <class Values>
double median_of(Values values)
{
    const auto middle = values.begin() + static_cast<Bin>(values.size() / 2);
    std::nth_element(values.begin(), middle, values.end());
    return (*middle + (values.size() % 2 == 1
                           ? *middle
                           : *std::max_element(values.begin(), middle))) /
           2;
}

class WelchSearch
{
public:
    WelchSearch(const std::deque<WelchSegment>& segments, bool is_real)
        : d_segments(segments), d_is_real(is_real), d_sum(segments.front())
    {
        std::for_each(segments.begin() + 1, segments.end(), [this](const auto& segment) {
            d_sum.add(segment);
        });
    }

    std::vector<WelchLine> lines()
    {
        if (d_sum.frames < fewest_line_segments) {
            return {};
        }
        std::vector<Box> boxes = boxes_over_threshold();
        std::sort(boxes.begin(), boxes.end(), [](const Box& one, const Box& other) {
            return one.deflection > other.deflection;
        });
        std::vector<bool> is_taken(d_sum.power.size());
        std::vector<WelchLine> found;
        for (const Box& box : boxes) {
            bool is_free = true;
            for (Bin bin = box.first; bin < box.end(); ++bin) {
                is_free = is_free && !is_taken[index_of(bin)];
            }
            if (!is_free) {
                continue;
            }
            for (Bin bin = box.first - lobe_bins; bin < box.end() + lobe_bins; ++bin) {
                is_taken[index_of(bin)] = true;
            }
            if (is_part_of_band(box) || !stands_over_shoulders(box) ||
                !stands_over_clutter(box)) {
                continue;
            }
            if (const std::optional<WelchLine> line = line_in(box)) {
                found.push_back(*line);
            }
        }
        return found;
    }

private:
    struct Box {
        Bin end() const { return first + width; }

        Bin first;
        Bin width;
        double floor;
        // Its power above the floor, in units that are proportional to that one's error.
        double deflection;
    };

    Bin bins() const { return static_cast<Bin>(d_sum.power.size()); }

    // A complex spectrum is a circle, and a real one is mirrored at both ends.
    std::size_t index_of(Bin bin) const
    {
        if (d_is_real) {
            bin = std::min(std::abs(bin), 2 * bins() - 1 - bin);
        }
        return static_cast<std::size_t>(bin & (bins() - 1));
    }

    double sum_of(const WelchSegment& segment, Bin first, Bin width) const
    {
        double sum = 0;
        for (Bin bin = first; bin < first + width; ++bin) {
            sum += segment.power[index_of(bin)];
        }
        return sum;
    }

    // The mean noise in the bins from `first` on, by their median.
    template <Bin width = block_bins>
    double floor_of(const WelchSegment& segment, Bin first) const
    {
        std::array<float, width> powers{};
        std::generate(powers.begin(), powers.end(), [&] {
            return segment.power[index_of(first++)];
        });
        const auto frames = static_cast<double>(std::max<std::size_t>(segment.frames, 1));
        return median_of(powers) / gamma_median(independent_frames(frames));
    }

    double mean_of(const Box& box) const
    {
        return sum_of(d_sum, box.first, box.width) / static_cast<double>(box.width);
    }

    // Of the gamma law that the noise in one bin of the sum follows.
    double shape() const { return independent_frames(static_cast<double>(d_sum.frames)); }

    double steady_ratio(Bin width) const
    {
        return cfar_ratio(shape() * independent_bins(width), shape(), d_sum.power.size());
    }

    Box box_at(Bin first, Bin width, double floor) const
    {
        const double mean = sum_of(d_sum, first, width) / static_cast<double>(width);
        const double deflection = (mean - floor) * std::sqrt(independent_bins(width));
        return { first, width, floor, deflection };
    }

    // Where bursts hold most of the power, the sum is as rough as one of those few
    // frames (Satterthwaite), and a short burst's neighbouring bins are alike.
    double ratio_for(Bin block, Bin width) const
    {
        const auto steady_frames = static_cast<double>(d_sum.frames);
        const double frames = squared(sum_of(d_sum, block * block_bins, block_bins)) /
                              d_sum.block_squares[static_cast<std::size_t>(block)];
        // Noise alone takes 3% off.
        if (!(frames < 0.9 * steady_frames)) {
            return steady_ratio(width);
        }
        const double rough = independent_frames(std::max(1.0, frames));
        const double gain =
            1 + (independent_bins(width) - 1) * squared(frames / steady_frames);
        return cfar_ratio(rough * gain, rough, d_sum.power.size());
    }

    std::vector<Box> boxes_over_threshold() const
    {
        std::vector<double> floors(d_sum.block_squares.size());
        for (std::size_t block = 0; block < floors.size(); ++block) {
            floors[block] = floor_of(d_sum, static_cast<Bin>(block) * block_bins);
        }
        const double least_floor =
            rounding_level * *std::max_element(d_sum.power.begin(), d_sum.power.end());
        // The ends of a real spectrum have half as many degrees of freedom.
        const Bin margin = d_is_real ? lobe_bins : 0;

        std::vector<Box> boxes;
        for (const Bin width : line_widths) {
            const double least_ratio = steady_ratio(width);
            for (Bin block = 0; block < bins() / block_bins; ++block) {
                const Bin start = block * block_bins;
                // The greatest of three, or a passband's edge would pass for lines.
                const double floor =
                    std::max({ least_floor,
                               floors[index_of(start - 1) / block_bins],
                               floors[index_of(start) / block_bins],
                               floors[index_of(start + block_bins) / block_bins] });
                const double noise = floor * static_cast<double>(width);
                std::optional<double> ratio;
                for (Bin bin = std::max(start, margin);
                     bin < std::min(start + block_bins, bins() - margin);
                     ++bin) {
                    const Bin first = bin - width / 2;
                    const double sum = sum_of(d_sum, first, width);
                    if (sum <= least_ratio * noise) {
                        continue;
                    }
                    ratio = ratio ? *ratio : ratio_for(block, width);
                    if (sum > *ratio * noise) {
                        boxes.push_back(box_at(first, width, floor));
                    }
                }
            }
        }
        return boxes;
    }

    // A wider box matches better: this is a narrow band, or a stronger line's skirt.
    bool is_part_of_band(const Box& box) const
    {
        return std::any_of(band_widths.begin(), band_widths.end(), [&](Bin width) {
            const Bin first = box.first + (box.width - width) / 2;
            return box_at(first, width, box.floor).deflection > box.deflection;
        });
    }

    // On a low hump, noise needs less to pass the threshold. Its shoulders show that.
    bool stands_over_shoulders(const Box& box) const
    {
        const double shoulder =
            std::max(sum_of(d_sum, box.first - lobe_bins - clutter_bins, clutter_bins),
                     sum_of(d_sum, box.end() + lobe_bins, clutter_bins)) /
            clutter_bins;
        return mean_of(box) >
               shoulder * power_ratio_quantile(shape() * independent_bins(box.width),
                                               shape() * independent_bins(clutter_bins),
                                               false_peak_probability);
    }

    // A band narrower than a block, or a row of sidelobes, lifts the floor too little.
    // Where the bins nearby are less even than noise, their highest are the reference.
    bool stands_over_clutter(const Box& box) const
    {
        std::vector<double> levels;
        for (Bin gap = lobe_bins; gap + clutter_bins <= block_bins / 2; gap += 2) {
            levels.push_back(
                floor_of<clutter_bins>(d_sum, box.first - gap - clutter_bins));
            levels.push_back(floor_of<clutter_bins>(d_sum, box.end() + gap));
        }
        const auto [lowest, highest] = std::minmax_element(levels.begin(), levels.end());
        // A real modulation, such as BPSK, mirrors its bins, which halves their number.
        const double clutter_ratio = cfar_ratio(
            shape() * independent_bins(box.width) / 2, shape(), d_sum.power.size());
        const double level_shape = median_shape(shape(), clutter_bins);
        return *highest < *lowest * power_ratio_quantile(level_shape,
                                                         level_shape,
                                                         false_clutter_probability) ||
               mean_of(box) > *highest * clutter_ratio;
    }

    // The run of segments with the greatest deflection, unless a burst explains that.
    std::optional<WelchLine> line_in(const Box& box) const
    {
        std::vector<double> floors;
        std::vector<double> excesses;
        for (const WelchSegment& segment : d_segments) {
            floors.push_back(floor_of(segment, box.first + (box.width - block_bins) / 2));
            excesses.push_back(sum_of(segment, box.first, box.width) -
                               floors.back() * static_cast<double>(box.width));
        }
        WelchLine line;
        double best = 0;
        double level = 0;
        for (std::size_t first = 0; first < d_segments.size(); ++first) {
            double excess = 0;
            double frames = 0;
            for (std::size_t last = first; last < d_segments.size(); ++last) {
                excess += excesses[last];
                frames += static_cast<double>(d_segments[last].frames);
                if (d_segments[first].frames > 0 && excess > best * std::sqrt(frames)) {
                    best = excess / std::sqrt(frames);
                    level = excess / frames;
                    line.first = first;
                    line.end = last + 1;
                }
            }
        }
        // Bursts far apart make a long run too, most of which is empty.
        std::size_t present = 0;
        for (std::size_t index = line.first; index < line.end; ++index) {
            const auto frames = static_cast<double>(d_segments[index].frames);
            present += excesses[index] > level * frames / 4 ? 1 : 0;
        }
        if (present < fewest_line_segments || 2 * present <= line.end - line.first) {
            return std::nullopt;
        }
        measure(line, box, floors);
        return line.power > 0 ? std::optional(line) : std::nullopt;
    }

    void measure(WelchLine& line, const Box& box, const std::vector<double>& floors) const
    {
        // With a bin more on each side, the box holds 98% of the line or more.
        std::vector<double> powers(static_cast<std::size_t>(box.width) + 2);
        double frames = 0;
        for (std::size_t index = line.first; index < line.end; ++index) {
            frames += static_cast<double>(d_segments[index].frames);
            line.bin_noise += floors[index];
            Bin bin = box.first - 1;
            for (double& power : powers) {
                power += d_segments[index].power[index_of(bin++)] - floors[index];
            }
        }
        const double total = std::accumulate(powers.begin(), powers.end(), 0.0);
        double centroid = 0;
        for (std::size_t bin = 0; bin < powers.size(); ++bin) {
            centroid += static_cast<double>(bin) * powers[bin] / total;
        }
        double variance = 0;
        for (std::size_t bin = 0; bin < powers.size(); ++bin) {
            variance += squared((static_cast<double>(bin) - centroid) / total) *
                        line.bin_noise *
                        (line.bin_noise + 2 * std::max(0.0, powers[bin]));
        }
        // At any one time it may be anywhere in its box.
        const double wander = squared(static_cast<double>(box.width)) / 12;
        line.bin = static_cast<double>(box.first - 1) +
                   std::clamp(centroid, 0.0, static_cast<double>(box.width + 1));
        line.bin_error = std::sqrt(variance / independent_frames(frames) + wander);
        line.power = total / frames / WelchAverage::noise_bandwidth;
        line.bin_noise /= frames;
    }

    const std::deque<WelchSegment>& d_segments;
    const bool d_is_real;
    WelchSegment d_sum;
};

} // namespace

std::vector<WelchLine> find_welch_lines(const std::deque<WelchSegment>& segments,
                                        bool is_real)
{
    return WelchSearch(segments, is_real).lines();
}

double welch_sensitivity(std::size_t frames, std::size_t bins)
{
    // The worst place is between two bins, where the box of two finds it.
    const double shape = independent_frames(static_cast<double>(frames));
    const double box_shape = shape * independent_bins(2);
    // The greatest of three normal values has a mean of 0.85.
    const double ratio = cfar_ratio(box_shape, shape, bins) *
                         (1 + 0.85 / std::sqrt(median_shape(shape, block_bins)));
    // Solves 1 + snr - margin * sqrt(1 / box_shape + 2 snr / shape) = ratio.
    const double margin = normal_quantile(miss_probability);
    const double spread = squared(margin) / shape;
    const double snr =
        ratio - 1 + spread +
        std::sqrt(spread * (2 * (ratio - 1) + spread) + squared(margin) / box_shape);
    return snr / scalloping;
}

} // namespace gr::sparsefft
