// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/doubts.h"

#include "algorithm/line.h"
#include "signals/boxes.h"
#include "signals/frequency_filter.h"
#include "signals/gating.h"

namespace gr::sparsefft {
namespace {

// The first sidelobe of an unfiltered signal is 13 dB down, and the next ones 18.
constexpr double skirt_db = 17;
// A signal's own level swings by this, and what a line leaves is further down.
constexpr double swing_db = 6;

// At about one level, what lasts longer leads. But a narrow signal does not explain a
// wide one merely by lasting, unless that is too brief to be timed: a click.
double lead_db(const Glimpse& whole, const Glimpse& part)
{
    const double by_power = whole.power_db - part.power_db;
    if (std::abs(by_power) > swing_db) {
        return by_power;
    }
    const double by_energy = by_power + to_db(box::seconds(whole) / box::seconds(part));
    const bool is_click = box::seconds(part) < 2 * gate_errors * part.time_error;
    return whole.bandwidth > part.bandwidth || is_click ? by_energy
                                                        : std::min(by_power, by_energy);
}

// Whether the engine cut the two out of one range of active channels.
bool share_a_range(const Glimpse& one,
                   const Glimpse& other,
                   const std::vector<Band>& ranges)
{
    const auto [low, high] = std::minmax(one.frequency, other.frequency);
    return std::any_of(
        ranges.begin(), ranges.end(), [low = low, high = high](const Band& band) {
            return band.low <= low && high <= band.high;
        });
}

bool are_near(const Glimpse& whole, const Glimpse& part, const std::vector<Band>& ranges)
{
    // A band's edges are known to a channel. A sidelobe is no wider than its signal.
    const double reach = whole.power_db - part.power_db > skirt_db
                             ? std::max({ blur_hz(part),
                                          std::min(part.bandwidth, whole.bandwidth),
                                          whole.bandwidth / 2 })
                             : part.resolution;
    const double gap_hz = -box::shared_hz(whole, part);
    return gap_hz < reach ||
           (gap_hz < whole.bandwidth / 4 && share_a_range(whole, part, ranges));
}

// A click is smeared over the frame that holds it. A transform of the whole look joins
// its ends, so what is on at only one of them clicks at the other too.
bool meet_in_time(const Glimpse& whole, const Glimpse& part, const Look& look)
{
    const double frame_seconds = 1 / std::max(whole.resolution, part.resolution);
    const double around_the_ends =
        look.end - look.start -
        (std::max(whole.end, part.end) - std::min(whole.start, part.start));
    return box::shared_seconds(whole, part) >= -frame_seconds ||
           (std::abs(around_the_ends) < frame_seconds &&
            whole.power_db > part.power_db + swing_db &&
            part.bandwidth > whole.bandwidth);
}

} // namespace

void doubt_parts(Look& look,
                 const std::vector<Glimpse>& earlier,
                 const std::vector<Band>& ranges)
{
    const auto may_explain = [&](const Glimpse& whole, const Glimpse& part) {
        return are_near(whole, part, ranges) && meet_in_time(whole, part, look) &&
               lead_db(whole, part) > (box::is_line(whole) ? swing_db : 0);
    };
    for (Glimpse& band : look.glimpses) {
        if (box::is_line(band)) {
            continue;
        }
        for (Glimpse& other : look.glimpses) {
            band.is_marginal |= may_explain(other, band);
            other.is_marginal |= may_explain(band, other);
        }
        for (const Glimpse& other : earlier) {
            const double drop_db =
                box::shared_seconds(other, band) > 0 ? swing_db : skirt_db;
            band.is_marginal |=
                other.power_db > band.power_db + drop_db && may_explain(other, band);
        }
    }
}

} // namespace gr::sparsefft
