// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/lasting_lines.h"

#include "algorithm/line.h"
#include "signals/boxes.h"
#include "signals/sidebands.h"

namespace gr::sparsefft {
namespace {

bool lies_in(const Glimpse& line, const Finding& finding)
{
    return std::any_of(
        finding.patches.begin(), finding.patches.end(), [&](const Finding::Patch& patch) {
            return patch.low <= line.frequency && line.frequency <= patch.high &&
                   patch.start < line.end && line.start < patch.end;
        });
}

// No chunk has two of them.
bool are_one(const std::vector<Glimpse>& lines)
{
    return std::adjacent_find(
               lines.begin(), lines.end(), [](const auto& one, const auto& next) {
                   return one.start == next.start;
               }) == lines.end();
}

// The lines' mean power together, and the time in which there were any.
struct Sum {
    explicit Sum(const std::vector<Glimpse>& lines)
    {
        double until = -Glimpse::unknown;
        for (const Glimpse& line : lines) {
            power += box::power(line) * box::seconds(line);
            seconds += line.end > until ? box::seconds(line) : 0;
            until = std::max(until, line.end);
        }
        power /= seconds;
    }

    double power = 0;
    double seconds = 0;
};

// Whether the lines hold its power, in nearly all of its chunks.
bool are_all_of(const std::vector<Glimpse>& lines,
                const Glimpse& whole,
                const Window& window)
{
    if (lines.empty()) {
        return false;
    }
    const Sum sum(lines);
    const double chunk = box::seconds(lines[0]);
    const double due =
        std::min(whole.end, window.own_end) - std::max(whole.start, window.own_start);
    const bool was_on = whole.start <= window.own_start;
    const bool stays_on = whole.end >= window.own_end;
    if ((!was_on && !stays_on && box::seconds(whole) < chunk) ||
        sum.seconds <= due - std::max(chunk, due / 5)) {
        return false;
    }
    // A carrier has 89% of the power of AM by a voice, and half that of on-off keying. So
    // have the lines of FSK.
    constexpr double most = 0.7;
    constexpr double all = 0.9;
    const double share = sum.power / box::power(whole);
    // They also hold the carrier of some packet on top of it.
    if (share > 2) {
        return false;
    }
    const auto by = [&](double Glimpse::*field) {
        const auto [low, high] = std::minmax_element(
            lines.begin(), lines.end(), [=](const auto& one, const auto& other) {
                return one.*field < other.*field;
            });
        return std::pair((*low).*field, (*high).*field);
    };
    const auto [low, high] = by(&Glimpse::frequency);
    // In chunks too short to resolve it, slow FSK is one line at a time.
    const bool span_it = share > all && high - low > whole.bandwidth / 2 &&
                         lines[0].resolution < whole.resolution;
    if (are_one(lines)) {
        return span_it || (share > most && whole.bandwidth < whole.resolution / 2);
    }
    // Keying makes lines too, so several count only in what is on throughout.
    const bool are_close_peers =
        std::pow(10, by(&Glimpse::power_db).second / 10) < all * sum.power &&
        high - low < whole.resolution;
    return was_on && stays_on && (span_it || (share > most && are_close_peers)) &&
           sidebands_among(lines, window.survey.center_freq).empty();
}

// The finding knows better when they began and ended, and that they are unbroken.
void fit_times(std::vector<Glimpse>& lines, const Glimpse& whole, const Window& window)
{
    const double first = lines.front().start;
    const double last = lines.back().end;
    // It has also read every sample.
    const double correction_db = whole.power_db - to_db(Sum(lines).power);
    const bool is_alone = are_one(lines);
    const double longest_miss = 3 * box::seconds(lines.front());
    for (Glimpse& line : lines) {
        const double middle = line.middle();
        const bool is_last = line.end == last;
        line.start = line.start == first ? whole.start : line.start;
        line.end = is_last ? whole.end : line.end;
        line.frequency += line.drift * (line.middle() - middle);
        line.power_db += std::clamp(correction_db, -1.5, 1.5);
        line.wander = is_alone ? whole.wander : 0;
        line.time_error = whole.time_error;
        // A chunk that lacks it, within the finding, is no silence.
        line.hold = is_last && whole.end < window.own_end
                        ? whole.hold
                        : std::max(whole.hold, longest_miss);
        // A line knows better whether it lies at the very centre.
        line.artefact = whole.artefact == Artefact::dc ? line.artefact : whole.artefact;
        line.is_marginal = false;
    }
}

// A steady carrier's skirts are only the short frames' leakage, which the engine sees
// through. So the lines there are signals, unless they come in pairs as its sidebands do.
void add_neighbours(const std::vector<Glimpse>& beside,
                    const Glimpse& carrier,
                    std::vector<Glimpse>& glimpses)
{
    constexpr double twin_db = 6;
    for (const Glimpse& line : beside) {
        const auto is_its_twin = [&](const Glimpse& other) {
            return std::abs(line.frequency + other.frequency - 2 * carrier.frequency) <
                       carrier.resolution / 2 &&
                   std::abs(line.power_db - other.power_db) < twin_db;
        };
        if (std::none_of(beside.begin(), beside.end(), is_its_twin)) {
            glimpses.push_back(line);
        }
    }
}

} // namespace

std::vector<Glimpse> with_lines(const Window& window, const std::vector<Glimpse>& lines)
{
    const std::vector<Finding>& findings = window.survey.findings;
    std::vector<std::vector<Glimpse>> within(findings.size());
    std::vector<std::vector<Glimpse>> beside(findings.size());
    std::vector<Glimpse> alone;
    for (const Glimpse& line : lines) {
        // The narrowest, as a carrier may go on under a packet.
        const Finding* home = nullptr;
        for (const Finding& finding : findings) {
            if (lies_in(line, finding) &&
                (home == nullptr ||
                 finding.glimpse.bandwidth < home->glimpse.bandwidth)) {
                home = &finding;
            }
        }
        if (home != nullptr && box::are_simultaneous(line, home->glimpse) &&
            box::shared_hz(line, home->glimpse) > -home->glimpse.wander) {
            within[home - findings.data()].push_back(line);
        } else if (window.own_start <= line.middle() && line.middle() < window.own_end &&
                   line.power_db >
                       window.survey.noise_db_in(line.frequency, line.resolution)) {
            (home != nullptr ? beside[home - findings.data()] : alone).push_back(line);
        }
    }
    std::vector<Glimpse> glimpses;
    for (std::size_t index = 0; index < findings.size(); ++index) {
        const Glimpse& whole = findings[index].glimpse;
        if (!findings[index].is_whole && are_all_of(within[index], whole, window)) {
            fit_times(within[index], whole, window);
            glimpses.insert(glimpses.end(), within[index].begin(), within[index].end());
            add_neighbours(beside[index], whole, glimpses);
        } else {
            glimpses.push_back(whole);
        }
    }
    glimpses.insert(glimpses.end(), alone.begin(), alone.end());
    return glimpses;
}

void add_where_alone(const std::vector<Glimpse>& faint_lines,
                     const std::vector<Finding>& findings,
                     std::vector<Glimpse>& glimpses)
{
    const auto known = static_cast<std::ptrdiff_t>(glimpses.size());
    for (const Glimpse& line : faint_lines) {
        const auto holds_it = [&](const Finding& finding) {
            return lies_in(line, finding) &&
                   box::are_simultaneous(line, finding.glimpse) &&
                   2 * box::seconds(finding.glimpse) > box::seconds(line);
        };
        const auto is_it = [&](const Glimpse& other) {
            return box::is_line(other) && box::shared_hz(line, other) > -other.resolution;
        };
        if (std::none_of(findings.begin(), findings.end(), holds_it) &&
            std::none_of(glimpses.begin(), glimpses.begin() + known, is_it)) {
            glimpses.push_back(line);
        }
    }
}

void mark_spike(std::vector<Glimpse>& lines, double center_freq)
{
    for (Glimpse& line : lines) {
        if (box::is_line(line) &&
            std::abs(line.frequency - center_freq) < line.resolution / 2) {
            line.artefact = Artefact::dc;
        }
    }
}

void keep_one_spike(std::vector<Glimpse>& glimpses)
{
    const auto is_marked = [](const Glimpse& glimpse) {
        return glimpse.artefact == Artefact::dc;
    };
    const auto first = std::find_if(glimpses.begin(), glimpses.end(), is_marked);
    if (first == glimpses.end()) {
        return;
    }
    const Glimpse spike = *first;
    const auto repeats_it = [&](const Glimpse& glimpse) {
        const bool is_its_jitter =
            box::is_line(glimpse) && glimpse.power_db < spike.power_db &&
            std::abs(glimpse.frequency - spike.frequency) < glimpse.resolution;
        return (is_marked(glimpse) || is_its_jitter) &&
               box::are_simultaneous(glimpse, spike);
    };
    glimpses.erase(std::remove_if(first + 1, glimpses.end(), repeats_it), glimpses.end());
}

} // namespace gr::sparsefft
