// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/closer_look.h"

#include "signals/boxes.h"
#include "signals/burst_edge.h"

namespace gr::sparsefft {
namespace {

RoughEdge rough_edge(const Glimpse& glimpse,
                     bool is_end,
                     const Framing& framing,
                     const Stretch& stretch)
{
    const double rate = stretch.sample_rate;
    const double time = is_end ? glimpse.end : glimpse.start;
    // Half of a cosine lies at the negative frequency.
    const double share = framing.is_real ? 0.25 : 1;
    RoughEdge edge;
    edge.is_end = is_end;
    edge.sample = std::llround(stretch.sample_at(time));
    // It lies within half a stride, and some silence must be seen beyond that.
    edge.tolerance = edge.chunk_size = framing.hop * 3 / 4;
    edge.length = std::llround(box::seconds(glimpse) * rate);
    edge.frequency = (glimpse.frequency + glimpse.drift * (time - glimpse.middle()) -
                      stretch.center_freq) /
                     rate;
    edge.bandwidth = std::max(glimpse.bandwidth, glimpse.resolution) / rate;
    edge.power = share * box::power(glimpse);
    edge.noise_density = share * std::pow(10, glimpse.noise_density_db / 10) * rate;
    return edge;
}

} // namespace

void look_closer(Survey& survey,
                 const Framing& framing,
                 const Stretch& stretch,
                 std::uint64_t fed,
                 const LookBack& look_back)
{
    const auto time_of = [&](const RoughEdge& rough, double time) {
        const std::uint64_t first = std::max(rough.search_from(), stretch.first_sample);
        const std::uint64_t end =
            std::min(rough.search_until(), stretch.first_sample + fed);
        if (end <= first) {
            return time;
        }
        SampleRing samples(end - first, sizeof(std::complex<float>));
        samples.fill(
            first, end - first, [&](std::uint64_t from, std::size_t count, void* out) {
                look_back(from, count, static_cast<std::complex<float>*>(out));
            });
        const std::optional<ExactEdge> exact = exact_edge(rough, samples, first, end);
        return exact ? stretch.seconds_at(static_cast<double>(exact->sample)) : time;
    };
    for (Finding& finding : survey.findings) {
        Glimpse& glimpse = finding.glimpse;
        if (glimpse.is_marginal || glimpse.artefact != Artefact::none) {
            continue;
        }
        const Glimpse rough = glimpse;
        const double start =
            rough.start > survey.start
                ? time_of(rough_edge(rough, false, framing, stretch), rough.start)
                : rough.start;
        const double end =
            rough.end < survey.end
                ? time_of(rough_edge(rough, true, framing, stretch), rough.end)
                : rough.end;
        if (start < end) {
            glimpse.start = std::max(start, survey.start);
            glimpse.end = std::min(end, survey.end);
        }
    }
}

} // namespace gr::sparsefft
