// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/burst_edge.h"

#include "signals/ring_cutout.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace gr::sparsefft {
namespace {

// A change is believed at this log-likelihood ratio, which noise reaches once in e^12.
constexpr double sure_nats = 12;
// So that a click of another signal, which lasts a cell or two, is never believed.
constexpr double most_nats_a_cell = 4;
// What is this far under a burst, such as its filter's ringing, counts as silence.
constexpr double greatest_contrast = 16;
// The filter is widened to resolve this share of a burst, while its SNR stays over this.
constexpr double wanted_resolution = 0.005;
constexpr double least_snr = 4;
// A cutout's noise bandwidth, in widths.
constexpr double noise_widths = 1.65;

// How far the search goes away from the burst. A chunk may miss a part that is short, or
// be the only one that sees a weak one.
std::uint64_t outward(const RoughEdge& edge)
{
    return std::min(2 * edge.length + edge.tolerance, edge.chunk_size);
}

std::uint64_t inward(const RoughEdge& edge)
{
    return std::min(edge.length + edge.tolerance, edge.chunk_size);
}

// Each cell's log-likelihood ratio for the burst against silence, both taken as Gaussian.
std::vector<double>
scores_of(const Cutout& cutout, const RoughEdge& edge, double noise_width)
{
    const double on = edge.power + edge.noise_density * noise_width;
    const double off = std::max(edge.noise_density * noise_width, on / greatest_contrast);
    const double independent_share = std::min(noise_width * cutout.decimation, 1.0);
    const double slope = 1 / off - 1 / on;
    const double bias = std::log(on / off);
    std::vector<double> scores;
    scores.reserve(cutout.samples.size());
    for (const std::complex<float> sample : cutout.samples) {
        scores.push_back(independent_share *
                         std::min(slope * std::norm(sample) - bias, most_nats_a_cell));
    }
    return scores;
}

struct CellRun {
    std::size_t first = 0;
    std::size_t end = 0;
    // Otherwise the burst may have been on before the first cell.
    bool follows_silence = false;
};

// The first that goes on beyond `least_end`. A two-sided CUSUM (Page 1954): a run starts
// where the sum left 0, and ends at the peak from which the sum has surely fallen.
std::optional<CellRun> first_run(const std::vector<double>& scores, double least_end)
{
    CellRun run;
    double sum = 0;
    double peak = 0;
    double silence = 0;
    const auto is_wanted = [&] {
        return peak > sure_nats && static_cast<double>(run.end) > least_end;
    };
    for (std::size_t cell = 0; cell < scores.size(); ++cell) {
        sum += scores[cell];
        if (sum > peak) {
            peak = sum;
            run.end = cell + 1;
        } else if (sum <= 0 || peak - sum > sure_nats) {
            if (is_wanted()) {
                break;
            }
            silence += peak > sure_nats ? peak - sum : -sum;
            sum = peak = 0;
            run = { cell + 1, cell + 1, silence > sure_nats };
        }
    }
    return is_wanted() ? std::optional(run) : std::nullopt;
}

struct Sighted {
    ExactEdge edge;
    bool borders_silence;
};

// Searches the samples from `first` up to `end`, through a filter of this width.
std::optional<Sighted> search(const RoughEdge& rough,
                              const SampleRing& samples,
                              std::uint64_t first,
                              std::uint64_t end,
                              double width)
{
    TrackEvent searched;
    searched.frequency = rough.frequency;
    searched.sample_start = first;
    searched.sample_count = end - first;
    CutOptions options;
    options.bandwidth = width;
    Cutout cutout = cut_from_ring(
        { searched, {}, false, first, end, options }, samples, SampleType::complex64);

    // An end is a start, backwards.
    const double step = rough.is_end ? -cutout.decimation : cutout.decimation;
    auto origin = static_cast<double>(first);
    if (rough.is_end) {
        std::reverse(cutout.samples.begin(), cutout.samples.end());
        origin -= static_cast<double>(cutout.samples.size() - 1) * step;
    }
    const double noise_width = std::min(noise_widths * width, 1.0);
    const std::optional<CellRun> run =
        first_run(scores_of(cutout, rough, noise_width),
                  (static_cast<double>(rough.sample) - origin) / step -
                      static_cast<double>(rough.tolerance) / cutout.decimation);
    if (!run) {
        return std::nullopt;
    }
    double energy = 0;
    for (std::size_t cell = run->first; cell < run->end; ++cell) {
        energy += std::norm(cutout.samples[cell]);
    }
    const double sample =
        std::clamp(std::ceil(origin + (static_cast<double>(run->first) - 0.5) * step),
                   static_cast<double>(first),
                   static_cast<double>(end));
    return Sighted{ { static_cast<std::uint64_t>(sample),
                      energy / static_cast<double>(run->end - run->first) -
                          rough.noise_density * noise_width },
                    run->follows_silence };
}

// A wide filter times best, but may let in a neighbour that hides the silence.
std::optional<ExactEdge> search_narrowing(const RoughEdge& rough,
                                          const SampleRing& samples,
                                          std::uint64_t first,
                                          std::uint64_t end)
{
    // Nothing lies beyond the stream's own ends, so a burst needs no silence there.
    const bool meets_an_end = rough.is_end ? end < rough.search_until() : first == 0;
    const auto length = static_cast<double>(std::min(rough.length, rough.chunk_size));
    double width =
        std::min({ 1 / (wanted_resolution * length),
                   rough.power / (rough.noise_density * noise_widths * least_snr),
                   1.0 });
    std::optional<ExactEdge> at_an_end;
    while (const std::optional<Sighted> found =
               search(rough, samples, first, end, std::max(width, rough.bandwidth))) {
        if (found->borders_silence) {
            return found->edge;
        }
        if (meets_an_end && !at_an_end) {
            at_an_end = found->edge;
        }
        if (width <= rough.bandwidth) {
            break;
        }
        width /= 4;
    }
    return at_an_end;
}

} // namespace

std::uint64_t RoughEdge::search_from() const
{
    return sample - std::min(sample, is_end ? inward(*this) : outward(*this));
}

std::uint64_t RoughEdge::search_until() const
{
    return sample + (is_end ? outward(*this) : inward(*this));
}

std::optional<ExactEdge> exact_edge(const RoughEdge& rough,
                                    const SampleRing& samples,
                                    std::uint64_t first,
                                    std::uint64_t end)
{
    first = std::max(first, rough.search_from());
    end = std::min(end, rough.search_until());
    if (end <= first || !(rough.bandwidth > 0)) {
        return std::nullopt;
    }
    const std::optional<ExactEdge> found = search_narrowing(rough, samples, first, end);
    if (!found || found->power < 2 * rough.power) {
        return found;
    }
    // A chunk that holds only a part of a burst takes it for much weaker.
    RoughEdge stronger = rough;
    stronger.power = found->power;
    return search_narrowing(stronger, samples, first, end).value_or(*found);
}

} // namespace gr::sparsefft
