// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/gating.h"

#include "algorithm/line.h"
#include "signals/boxes.h"

namespace gr::sparsefft {
namespace {

// A band's 99% width changes by up to this with what it carries, and with its SNR.
constexpr double like_width_ratio = 3;
// Two signals in phase have this much more power than one.
constexpr double like_power_db = 6;
// Rayleigh fading goes deeper once in 1,000 times.
constexpr double deepest_fade_db = 30;

// The wider's over the narrower's, as the coarser of the two measurements would see them.
double width_ratio(const Glimpse& one, const Glimpse& other)
{
    const double least = 2 * std::max({ one.resolution,
                                        other.resolution,
                                        1 / box::seconds(one),
                                        1 / box::seconds(other) });
    const auto [narrower, wider] = std::minmax(one.bandwidth, other.bandwidth);
    return std::max(wider, least) / std::max(narrower, least);
}

// Of the distance between the two. However precise a measurement is, the signal may have
// moved within it by what its length resolves.
double distance_error(const Glimpse& expected, const Glimpse& glimpse)
{
    const double unseen = std::min(glimpse.resolution, 1 / box::seconds(glimpse));
    return std::sqrt(squared(expected.frequency_error) +
                     squared(glimpse.frequency_error) + squared(unseen));
}

// A step of gain, which lifts the noise as well, does not count.
bool outgrows(const Glimpse& glimpse, const Glimpse& expected, const TrackRules& rules)
{
    const double gain_db =
        std::max(glimpse.noise_density_db - expected.noise_density_db, 0.0);
    return rules.greatest_rise_db && !box::is_line(glimpse) && !box::is_line(expected) &&
           glimpse.power_db - expected.power_db - gain_db > *rules.greatest_rise_db;
}

// A first glimpse without measured times may hold only a signal's first moments, which
// makes it any amount too weak, and too wide.
bool may_be_an_onset(const Track& track)
{
    return track.latest().start == track.start() && track.latest().time_error == 0;
}

} // namespace

Glimpse predicted(const Track& track, double time, Link link)
{
    const FrequencyFilter& filter = track.filter();
    Glimpse expected = track.latest();
    Estimate frequency = filter.frequency_at(time);
    if (const double ahead = time - filter.time();
        link == Link::sequel &&
        (!box::is_line(expected) || ahead > 2 * box::seconds(expected))) {
        const Estimate drift = filter.drift();
        frequency = filter.frequency_at(filter.time());
        if (drift.is_significant()) {
            frequency = { frequency.value + drift.value * ahead,
                          std::hypot(frequency.error, drift.error * ahead) };
        } else if (box::is_line(expected)) {
            frequency.error =
                filter.frequency_at(filter.time() + 2 * box::seconds(expected)).error;
        }
    }
    expected.frequency = frequency.value;
    expected.power_db = track.level_db();
    expected.drift = filter.drift().value;
    expected.frequency_error = frequency.error;
    return expected;
}

Glimpse predicted(const Track& track, const Glimpse& glimpse, Link link)
{
    const double half = box::seconds(glimpse) / 2;
    const Estimate drift = drift_of(glimpse);
    Glimpse expected = predicted(track, glimpse.start, link);
    expected.frequency += drift.value * half;
    expected.frequency_error = std::hypot(expected.frequency_error, drift.error * half);
    // The track's own drift may tell better where the glimpse's middle lies.
    if (glimpse.drift_error * half > glimpse.resolution) {
        const Glimpse at_middle = predicted(track, glimpse.middle(), link);
        expected =
            at_middle.frequency_error < expected.frequency_error ? at_middle : expected;
    }
    if (link != Link::sequel && may_be_an_onset(track) &&
        glimpse.bandwidth < like_width_ratio * expected.bandwidth) {
        expected.power_db = std::max(expected.power_db, glimpse.power_db - like_power_db);
    }
    return expected;
}

// A signal keeps its width or its level. One that keeps only its level, as FM does
// through a pause in speech, must be unbroken. The wider view may also be the weaker: a
// click.
std::optional<double> mismatch(const Glimpse& expected,
                               const Glimpse& glimpse,
                               Link link,
                               const TrackRules& rules)
{
    const double ratio = width_ratio(expected, glimpse);
    const double step_db = glimpse.power_db - expected.power_db;
    double half_width = std::max(box::width(expected), box::width(glimpse)) / 2;
    if (ratio > like_width_ratio) {
        const double wider_db =
            glimpse.bandwidth > expected.bandwidth ? step_db : -step_db;
        if (link == Link::sequel || wider_db > like_power_db ||
            glimpse.artefact != expected.artefact ||
            (link == Link::overlap && wider_db < -2 * like_power_db)) {
            return std::nullopt;
        }
        // Without samples in common, only a common centre speaks for it.
        half_width /= link == Link::seam ? 2 : 1;
    } else if (std::abs(step_db) > deepest_fade_db ||
               outgrows(glimpse, expected, rules)) {
        return std::nullopt;
    }
    const double reach = half_width + gate_errors * distance_error(expected, glimpse) +
                         rules.tolerance_hz + expected.wander + glimpse.wander;
    const double distance = std::abs(glimpse.frequency - expected.frequency);
    if (!(distance <= reach)) {
        return std::nullopt;
    }
    // Beyond a point, a change of width or level is no less likely for being greater.
    constexpr double greatest_change = 2;
    return squared(gate_errors * distance / reach) / 2 + std::log(reach) +
           std::min(std::log(ratio), greatest_change) +
           std::min(2 * squared(step_db / like_power_db), greatest_change);
}

double line_reach_hz(const Glimpse& expected, const Glimpse& line, double tolerance_hz)
{
    return box::width(expected) + tolerance_hz + expected.wander + line.wander +
           gate_errors * 2 * line.resolution +
           std::abs(expected.drift) * box::seconds(line) +
           gate_errors * distance_error(expected, line);
}

bool miss_each_other(const Glimpse& one, const Glimpse& other, const TrackRules& rules)
{
    const auto leeway = [](const Glimpse& band) {
        return band.resolution + std::abs(band.drift) * box::seconds(band) / 2;
    };
    return !box::is_line(one) && !box::is_line(other) &&
           box::shared_seconds(one, other) > 0 &&
           -box::shared_hz(one, other) > leeway(one) + leeway(other) +
                                             rules.tolerance_hz +
                                             gate_errors * distance_error(one, other);
}

bool are_alike(const Glimpse& one, const Glimpse& other)
{
    return width_ratio(one, other) <= like_width_ratio &&
           std::abs(one.power_db - other.power_db) <= like_power_db &&
           std::abs(one.frequency - other.frequency) <=
               std::max(
                   { one.bandwidth, other.bandwidth, one.resolution, other.resolution }) /
                   2;
}

bool is_piece_of(const Glimpse& piece, const Glimpse& whole)
{
    return !box::is_line(piece) && piece.artefact == whole.artefact &&
           piece.bandwidth < like_width_ratio * whole.bandwidth &&
           box::are_nested(piece, whole) &&
           piece.power_db < whole.power_db + like_power_db;
}

bool is_blend_of(const Glimpse& glimpse, const Glimpse& lower, const Glimpse& upper)
{
    const double blur = blur_hz(glimpse);
    const double margin = 2 * blur + glimpse.bandwidth / 4;
    return box::low(glimpse) - blur <= box::high(lower) &&
           box::high(glimpse) + blur >= box::low(upper) &&
           box::low(glimpse) >= box::low(lower) - margin &&
           box::high(glimpse) <= box::high(upper) + margin &&
           glimpse.power_db <=
               std::max(lower.power_db, upper.power_db) + like_power_db + 1;
}

} // namespace gr::sparsefft
