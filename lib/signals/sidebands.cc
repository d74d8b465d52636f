// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/sidebands.h"

#include "algorithm/line.h"
#include "signals/boxes.h"

#include <numeric>

namespace gr::sparsefft {
namespace {

using Places = std::vector<std::size_t>;

constexpr double equal_db = 1;
// Test tones on a raster are all as strong, and Bessel's sidebands are not.
constexpr double unequal_db = 6;
// At full depth each sideband of AM is 6 dB under the carrier.
constexpr double carrier_db = 5.5;
constexpr std::size_t most_candidates = 8;

double tolerance_of(const Glimpse& one, const Glimpse& other)
{
    return 4 * std::hypot(one.frequency_error, other.frequency_error) +
           one.resolution / 20;
}

bool have_one_time(const Glimpse& one, const Glimpse& other)
{
    return box::shared_seconds(one, other) >
           0.9 * std::max(box::seconds(one), box::seconds(other));
}

// All that lie evenly about the middle of a pair, if they make a set.
Places
set_around(const std::vector<Glimpse>& lines, const Glimpse& one, const Glimpse& other)
{
    const double centre = (one.frequency + other.frequency) / 2;
    Places paired;
    const Glimpse* carrier = nullptr;
    for (std::size_t index = 0; index < lines.size(); ++index) {
        const Glimpse& line = lines[index];
        const auto mirror =
            std::find_if(lines.begin(), lines.end(), [&](const Glimpse& next) {
                return std::abs(line.frequency + next.frequency - 2 * centre) <
                           tolerance_of(line, next) + tolerance_of(one, other) &&
                       std::abs(line.power_db - next.power_db) < 2 * equal_db &&
                       have_one_time(next, one);
            });
        if (mirror != lines.end() && have_one_time(line, one)) {
            carrier = &*mirror == &line ? &line : carrier;
            paired.push_back(index);
        }
    }
    double tone = Glimpse::unknown;
    double weakest_db = one.power_db;
    double strongest_db = one.power_db;
    for (const std::size_t index : paired) {
        if (const Glimpse& line = lines[index]; &line != carrier) {
            tone = std::min(tone, std::abs(line.frequency - centre));
            weakest_db = std::min(weakest_db, line.power_db);
            strongest_db = std::max(strongest_db, line.power_db);
        }
    }
    const auto is_on_the_raster = [&](std::size_t index) {
        return std::abs(std::remainder(lines[index].frequency - centre, tone)) < tone / 8;
    };
    const bool is_a_set =
        (paired.size() >= 4 && strongest_db - weakest_db > unequal_db) ||
        (carrier != nullptr && carrier->power_db > strongest_db + carrier_db);
    return is_a_set && std::all_of(paired.begin(), paired.end(), is_on_the_raster)
               ? paired
               : Places{};
}

Finding joined(const std::vector<Finding>& members)
{
    constexpr double outside_its_width = 0.005;
    double total = 0;
    for (const Finding& member : members) {
        total += box::power(member.glimpse);
    }
    Finding whole = *std::max_element(
        members.begin(), members.end(), [](const Finding& one, const Finding& other) {
            return one.glimpse.power_db < other.glimpse.power_db;
        });
    // The members go up in frequency, in pairs about their centre.
    std::size_t outermost = 0;
    for (double below = 0; 2 * outermost + 3 < members.size(); ++outermost) {
        below += box::power(members[outermost].glimpse);
        if (below > outside_its_width * total) {
            break;
        }
    }
    const double low = members[outermost].glimpse.frequency;
    const double high = members[members.size() - 1 - outermost].glimpse.frequency;
    whole.glimpse.frequency = (low + high) / 2;
    whole.glimpse.bandwidth = high - low;
    whole.glimpse.power_db = to_db(total);
    whole.is_whole = true;
    whole.glimpse.artefact = Artefact::none;
    whole.patches = { { whole.glimpse.start,
                        whole.glimpse.end,
                        members.front().glimpse.frequency - whole.glimpse.wander,
                        members.back().glimpse.frequency + whole.glimpse.wander } };
    return whole;
}

} // namespace

Places sidebands_among(const std::vector<Glimpse>& lines, double center_freq)
{
    Places order(lines.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](std::size_t one, std::size_t other) {
        return lines[one].power_db > lines[other].power_db;
    });
    order.resize(std::min(order.size(), most_candidates));
    for (const std::size_t first : order) {
        for (const std::size_t second : order) {
            const Glimpse& one = lines[first];
            const Glimpse& other = lines[second];
            // The receiver's own spurs and images lie evenly about its centre.
            if (one.frequency < other.frequency &&
                std::abs(one.power_db - other.power_db) < equal_db &&
                have_one_time(one, other) &&
                std::abs(one.frequency + other.frequency - 2 * center_freq) >
                    2 * tolerance_of(one, other)) {
                if (Places set = set_around(lines, one, other); !set.empty()) {
                    return set;
                }
            }
        }
    }
    return {};
}

void join_sidebands(std::vector<Finding>& findings, double center_freq)
{
    for (;;) {
        std::vector<Glimpse> lines;
        Places homes;
        for (std::size_t index = 0; index < findings.size(); ++index) {
            if (const Glimpse& glimpse = findings[index].glimpse;
                glimpse.bandwidth < glimpse.resolution &&
                glimpse.artefact != Artefact::dc) {
                lines.push_back(glimpse);
                homes.push_back(index);
            }
        }
        const Places set = sidebands_among(lines, center_freq);
        if (set.empty()) {
            return;
        }
        std::vector<Finding> members;
        for (auto place = set.rbegin(); place != set.rend(); ++place) {
            const auto home =
                findings.begin() + static_cast<std::ptrdiff_t>(homes[*place]);
            members.push_back(std::move(*home));
            findings.erase(home);
        }
        std::sort(
            members.begin(), members.end(), [](const Finding& one, const Finding& other) {
                return one.glimpse.frequency < other.glimpse.frequency;
            });
        findings.push_back(joined(members));
    }
}

} // namespace gr::sparsefft
