// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/lasting_lines.h"

#include "signals/boxes.h"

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

// Whether the lines hold its power and span its width, in nearly all of its chunks.
bool are_all_of(const std::vector<Glimpse>& lines,
                const Glimpse& whole,
                const Window& window)
{
    double energy = 0;
    double seconds = 0;
    double strongest = 0;
    double until = -Glimpse::unknown;
    double low = Glimpse::unknown;
    double high = -Glimpse::unknown;
    for (const Glimpse& line : lines) {
        energy += box::power(line) * box::seconds(line);
        seconds += line.end > until ? box::seconds(line) : 0;
        strongest = std::max(strongest, box::power(line));
        until = std::max(until, line.end);
        low = std::min(low, line.frequency);
        high = std::max(high, line.frequency);
    }
    const double due =
        std::min(whole.end, window.own_end) - std::max(whole.start, window.own_start);
    const bool lasts = whole.start <= window.own_start || whole.end >= window.own_end;
    if (lines.empty() || (!lasts && box::seconds(whole) < box::seconds(lines[0])) ||
        seconds <= due - std::max(box::seconds(lines[0]), due / 5)) {
        return false;
    }
    // Keying makes lines too, so several count only in what is on throughout.
    if (!are_one(lines) &&
        (whole.start > window.own_start || whole.end < window.own_end)) {
        return false;
    }
    // A carrier has 89% of the power of AM by a voice, and half that of on-off keying.
    const double share = energy / seconds / box::power(whole);
    return whole.bandwidth < whole.resolution / 2
               ? share > 0.7
               : share > 0.9 && (high - low > whole.bandwidth / 2 ||
                                 strongest < 0.75 * energy / seconds);
}

// The finding knows better when they began and ended, and that they are unbroken.
void fit_times(std::vector<Glimpse>& lines, const Glimpse& whole)
{
    const double first = lines.front().start;
    const double last = lines.back().end;
    const bool is_alone = are_one(lines);
    for (Glimpse& line : lines) {
        const double middle = line.middle();
        line.start = line.start == first ? whole.start : line.start;
        line.end = line.end == last ? whole.end : line.end;
        line.frequency += line.drift * (line.middle() - middle);
        line.wander = is_alone ? whole.wander : 0;
        line.time_error = whole.time_error;
        line.hold = whole.hold;
        line.artefact = whole.artefact;
        line.is_marginal = false;
    }
}

} // namespace

std::vector<Glimpse> with_lines(const Window& window, const std::vector<Glimpse>& lines)
{
    const std::vector<Finding>& findings = window.survey.findings;
    std::vector<std::vector<Glimpse>> within(findings.size());
    std::vector<Glimpse> glimpses;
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
        if (home != nullptr) {
            if (box::are_simultaneous(line, home->glimpse) &&
                box::shared_hz(line, home->glimpse) > -home->glimpse.wander) {
                within[home - findings.data()].push_back(line);
            }
        } else if (window.own_start <= line.middle() && line.middle() < window.own_end) {
            glimpses.push_back(line);
        }
    }
    for (std::size_t index = 0; index < findings.size(); ++index) {
        const Glimpse& whole = findings[index].glimpse;
        if (are_all_of(within[index], whole, window)) {
            fit_times(within[index], whole);
            glimpses.insert(glimpses.end(), within[index].begin(), within[index].end());
        } else {
            glimpses.push_back(whole);
        }
    }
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

void mark_spike(std::vector<Glimpse>& glimpses, double center_freq)
{
    const auto is_marked = [](const Glimpse& glimpse) {
        return glimpse.artefact == Artefact::dc;
    };
    const auto marked = std::find_if(glimpses.begin(), glimpses.end(), is_marked);
    if (marked == glimpses.end()) {
        for (Glimpse& glimpse : glimpses) {
            if (box::is_line(glimpse) &&
                std::abs(glimpse.frequency - center_freq) < glimpse.resolution / 2) {
                glimpse.artefact = Artefact::dc;
            }
        }
        return;
    }
    // The offset wavers, and what that leaves is narrow and centred on it.
    const double offset_db = marked->power_db;
    const auto is_of_the_spike = [&](const Glimpse& glimpse) {
        constexpr double narrow = 16;
        const double distance = std::abs(glimpse.frequency - center_freq);
        return !is_marked(glimpse) &&
               (box::is_line(glimpse)
                    ? distance < glimpse.resolution
                    : distance < glimpse.bandwidth / 4 && glimpse.power_db < offset_db &&
                          glimpse.bandwidth < narrow * glimpse.resolution);
    };
    glimpses.erase(std::remove_if(glimpses.begin(), glimpses.end(), is_of_the_spike),
                   glimpses.end());
}

} // namespace gr::sparsefft
