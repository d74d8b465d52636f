// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/planted_looks.h"

#include "support/testing.h"

#include <algorithm>
#include <set>

namespace gr::sparsefft::test {

Glimpse planted_band(double start, double end, double frequency, double bandwidth)
{
    Glimpse glimpse;
    glimpse.start = start;
    glimpse.end = end;
    glimpse.frequency = frequency;
    glimpse.bandwidth = bandwidth;
    glimpse.resolution = 100;
    glimpse.power_db = -20;
    glimpse.noise_density_db = -100;
    glimpse.frequency_error = 10;
    glimpse.time_error = 1e-3;
    return glimpse;
}

Glimpse planted_line(double start, double end, double frequency)
{
    Glimpse glimpse = planted_band(start, end, frequency, 0);
    glimpse.resolution = 1;
    glimpse.frequency_error = 0.01;
    glimpse.time_error = 0;
    glimpse.hold = 1;
    return glimpse;
}

Look planted_look(int index, const Sight& see)
{
    Look look;
    look.stretch.sample_rate = planted_rate;
    look.start = 0.75 * index;
    look.end = look.start + 1;
    look.settled_until = look.start + 0.75;
    for (Glimpse glimpse : see(index, look.start, look.end)) {
        const double middle = glimpse.middle();
        glimpse.start = std::max(glimpse.start, look.start);
        glimpse.end = std::min(glimpse.end, look.end);
        glimpse.frequency += glimpse.drift * (glimpse.middle() - middle);
        if (glimpse.start < glimpse.end) {
            look.glimpses.push_back(glimpse);
        }
    }
    return look;
}

std::vector<TrackEvent> rows_of(int looks, const Sight& see, const TrackRules& rules)
{
    Tracker tracker;
    std::vector<TrackEvent> rows;
    std::set<std::uint64_t> known;
    std::set<std::uint64_t> open;
    for (int index = 0; index <= looks; ++index) {
        for (const TrackEvent& event :
             index < looks ? tracker.update(planted_look(index, see), rules)
                           : tracker.finish()) {
            if (event.has_ended || event.is_withdrawn) {
                CHECK(open.erase(event.id) == 1);
            } else {
                CHECK(known.insert(event.id).second && open.insert(event.id).second);
            }
            if (event.has_ended) {
                rows.push_back(event);
            }
        }
    }
    CHECK(open.empty());
    std::sort(rows.begin(), rows.end(), [](const auto& one, const auto& other) {
        return std::pair(one.start, one.frequency) <
               std::pair(other.start, other.frequency);
    });
    return rows;
}

std::vector<TrackEvent>
rows_of(int looks, const std::vector<Glimpse>& sent, const TrackRules& rules)
{
    return rows_of(
        looks, [&](int, double, double) { return sent; }, rules);
}

} // namespace gr::sparsefft::test
