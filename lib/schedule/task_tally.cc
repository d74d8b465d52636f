// SPDX-License-Identifier: GPL-3.0-or-later
#include "schedule/task_tally.h"

#include <algorithm>

namespace gr::sparsefft {

// Smooth weighted round robin.
void TaskTally::deal(const std::vector<double>& shares)
{
    Counts* neediest = nullptr;
    for (std::size_t device = 0; device < d_counts.size(); ++device) {
        Counts& counts = d_counts[device];
        counts.credit += shares[device];
        if (shares[device] > 0 &&
            (neediest == nullptr || counts.credit > neediest->credit)) {
            neediest = &counts;
        }
    }
    if (neediest != nullptr) {
        neediest->credit -= 1;
        ++neediest->due;
    }
}

void TaskTally::collect(std::size_t taker, std::size_t tasks)
{
    const auto is_less_urgent = [](const Counts& one, const Counts& other) {
        return std::pair(one.due > 0 && one.running == 0, one.due) <
               std::pair(other.due > 0 && other.running == 0, other.due);
    };
    for (std::size_t task = 0; task < tasks; ++task) {
        --std::max_element(d_counts.begin(), d_counts.end(), is_less_urgent)->due;
    }
    d_counts[taker].due += tasks;
}

void TaskTally::forget_due()
{
    for (Counts& counts : d_counts) {
        counts.credit = 0;
        counts.due = 0;
    }
}

void TaskTally::start(std::size_t device, std::size_t tasks)
{
    d_counts[device].due -= tasks;
    d_counts[device].running += tasks;
}

void TaskTally::take_over(std::size_t taker,
                          std::size_t most,
                          const std::vector<double>& paces)
{
    // Backlogs and paces are in the taker's task times.
    const auto tasks_of = [](const Counts& counts) {
        return static_cast<double>(counts.due + counts.running);
    };
    Counts* busiest = nullptr;
    double longest = 0;
    double its_pace = 1;
    for (std::size_t device = 0; device < d_counts.size(); ++device) {
        Counts& counts = d_counts[device];
        const double pace =
            paces[device] > 0 && paces[taker] > 0 ? paces[device] / paces[taker] : 1;
        if (counts.due > 0 && tasks_of(counts) * pace > longest) {
            busiest = &counts;
            longest = tasks_of(counts) * pace;
            its_pace = pace;
        }
    }
    const double lead = longest - tasks_of(d_counts[taker]);
    if (busiest == nullptr || lead < 1) {
        return;
    }
    // So many that the two end together.
    const auto even = static_cast<std::size_t>(lead / (1 + its_pace));
    const std::size_t tasks =
        std::min({ std::max<std::size_t>(even, 1), most, busiest->due });
    busiest->due -= tasks;
    d_counts[taker].due += tasks;
}

} // namespace gr::sparsefft
