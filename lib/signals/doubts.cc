// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/doubts.h"

#include "algorithm/line.h"
#include "signals/boxes.h"
#include "signals/frequency_filter.h"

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

bool may_explain(const Glimpse& whole,
                 const Glimpse& part,
                 const std::vector<Band>& ranges)
{
    const double reach = whole.power_db - part.power_db > skirt_db
                             ? std::max(part.bandwidth, whole.bandwidth / 2)
                             : 0;
    const double gap_hz = -box::shared_hz(whole, part);
    const bool is_near = gap_hz < reach || (gap_hz < whole.bandwidth / 4 &&
                                            share_a_range(whole, part, ranges));
    // A click is smeared over the frame that holds it.
    const double frame_seconds = 1 / std::max(whole.resolution, part.resolution);
    return is_near && box::shared_seconds(whole, part) >= -frame_seconds &&
           lead_db(whole, part) > (box::is_line(whole) ? swing_db : 0);
}

} // namespace

void doubt_parts(std::vector<Glimpse>& glimpses,
                 const std::vector<Glimpse>& earlier,
                 const std::vector<Band>& ranges)
{
    for (Glimpse& band : glimpses) {
        if (box::is_line(band)) {
            continue;
        }
        for (Glimpse& other : glimpses) {
            band.is_marginal |= may_explain(other, band, ranges);
            other.is_marginal |= may_explain(band, other, ranges);
        }
        for (const Glimpse& other : earlier) {
            band.is_marginal |= other.power_db > band.power_db + skirt_db &&
                                may_explain(other, band, ranges);
        }
    }
}

} // namespace gr::sparsefft
