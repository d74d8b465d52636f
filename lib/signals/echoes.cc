// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/echoes.h"

#include "signals/boxes.h"

namespace gr::sparsefft {
namespace {

// A signal's level swings by less than this, and its spurs lie further down.
constexpr double swing_db = 10;

bool goes_on_as(const Glimpse& earlier, const Glimpse& next)
{
    return box::shared_seconds(earlier, next) > 0 && box::are_nested(earlier, next) &&
           std::abs(earlier.power_db - next.power_db) < swing_db;
}

bool is_echo(const Glimpse& glimpse, const Finding& source)
{
    const Glimpse& cause = source.glimpse;
    return glimpse.power_db < cause.power_db - swing_db &&
           glimpse.end <= cause.end + box::seconds(cause) / 10 + 4 * glimpse.time_error &&
           std::any_of(source.echoes.begin(), source.echoes.end(), [&](const auto& echo) {
               return echo.low <= glimpse.frequency && glimpse.frequency <= echo.high;
           });
}

} // namespace

void carry_echoes(const std::vector<Finding>& earlier, Survey& next)
{
    std::vector<Finding>& findings = next.findings;
    for (const Finding& before : earlier) {
        const auto found =
            std::find_if(findings.begin(), findings.end(), [&](const Finding& finding) {
                return goes_on_as(before.glimpse, finding.glimpse);
            });
        if (before.echoes.empty() || found == findings.end()) {
            continue;
        }
        Finding source = std::move(*found);
        findings.erase(found);
        for (Finding::Patch echo : before.echoes) {
            const auto holds_it = [&](const Finding::Patch& other) {
                return other.low <= (echo.low + echo.high) / 2 &&
                       (echo.low + echo.high) / 2 <= other.high;
            };
            const bool lasted = echo.end - echo.start > box::seconds(before.glimpse) / 2;
            if (lasted &&
                std::none_of(source.echoes.begin(), source.echoes.end(), holds_it)) {
                echo.start = source.glimpse.start;
                echo.end = source.glimpse.end;
                source.echoes.push_back(echo);
                source.patches.push_back(echo);
            }
        }
        findings.erase(std::remove_if(findings.begin(),
                                      findings.end(),
                                      [&](const Finding& finding) {
                                          return is_echo(finding.glimpse, source);
                                      }),
                       findings.end());
        findings.push_back(std::move(source));
    }
}

} // namespace gr::sparsefft
