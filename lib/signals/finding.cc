// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/finding.h"

#include "algorithm/line.h"

#include <cmath>
#include <numeric>

namespace gr::sparsefft {
namespace {

// What is this narrow is a pulse of a slow code such as Morse. Its
// pauses are 7 pulses long, and under a second.
constexpr double slow_code_hz = 300;
constexpr double pulses_in_a_silence = 8;
constexpr double longest_hold_seconds = 1;

double mean_level(const Cells& cells)
{
    return std::accumulate(cells.level.begin(), cells.level.end(), 0.0) /
           cells.frames().size();
}

} // namespace

Finding::Patch patch_of(const Cells& cells, const Box& box, const Stretch& stretch)
{
    const Edges edges = edges_of(cells, box.frames);
    return { stretch.seconds_after(edges.start),
             stretch.seconds_after(edges.end),
             stretch.hz_at(cells.cycles_at(box.channels.first - 0.5)),
             stretch.hz_at(cells.cycles_at(box.channels.end - 0.5)) };
}

Finding finding_of(const Cells& cells,
                   const Subject& subject,
                   const Occupancy& found,
                   Edges edges,
                   const Stretch& stretch)
{
    const double rate = stretch.sample_rate;
    const double length = edges.end - edges.start;
    const bool is_bare =
        std::max(found.width, found.resolution / 2) < slow_code_hz / cells.nominal_rate;
    const double hold =
        std::max(subject.hold * cells.hop, is_bare ? pulses_in_a_silence * length : 0);

    Finding finding;
    Glimpse& glimpse = finding.glimpse;
    glimpse.start = stretch.seconds_after(edges.start);
    glimpse.end = stretch.seconds_after(edges.end);
    glimpse.frequency = stretch.hz_at(found.frequency);
    glimpse.drift = found.drift * rate * rate;
    glimpse.bandwidth = found.width * rate;
    glimpse.resolution = found.resolution * rate;
    glimpse.wander = (found.resolution + std::abs(found.drift) * length / 2) * rate;
    glimpse.power_db = to_db(found.power);
    glimpse.noise_density_db = to_db(found.noise_density / rate);
    glimpse.frequency_error = found.frequency_error * rate;
    glimpse.drift_error = found.drift_error * rate * rate;
    glimpse.bandwidth_error =
        found.width == 0 ? 0
                         : std::hypot(found.resolution, 2 * found.frequency_error) * rate;
    glimpse.time_error = cells.hop / 2 / rate;
    glimpse.hold = std::min(hold, longest_hold_seconds * cells.nominal_rate) / rate;
    glimpse.is_marginal = subject.is_marginal;
    glimpse.artefact = subject.artefact;

    finding.patches = { patch_of(
        cells, { subject.box.frames, found.channels }, stretch) };
    for (const Box& claim : subject.claims) {
        finding.patches.push_back(patch_of(cells, claim, stretch));
    }
    for (const Box& echo : subject.echoes) {
        finding.echoes.push_back(patch_of(cells, echo, stretch));
    }
    return finding;
}

Finding finding_of_offset(const Cells& cells, double power, const Stretch& stretch)
{
    const Finding::Patch all = patch_of(cells, { cells.frames(), {} }, stretch);
    Glimpse glimpse;
    glimpse.start = all.start;
    glimpse.end = all.end;
    glimpse.frequency = stretch.center_freq;
    glimpse.resolution = 1 / (all.end - all.start);
    glimpse.frequency_error = glimpse.resolution / 8;
    glimpse.power_db = to_db(power);
    glimpse.noise_density_db =
        to_db(mean_level(cells) * cells.shape[std::lround(cells.channel_at(0))] /
              (cells.spacing * stretch.sample_rate));
    glimpse.time_error = cells.hop / stretch.sample_rate;
    glimpse.hold = all.end - all.start;
    glimpse.artefact = Artefact::dc;
    return { glimpse, {}, {} };
}

double noise_db_of(const Cells& cells, bool is_real)
{
    return to_db(mean_level(cells) *
                 std::accumulate(cells.shape.begin(), cells.shape.end(), 0.0) /
                 (is_real ? 2 : 1));
}

} // namespace gr::sparsefft
