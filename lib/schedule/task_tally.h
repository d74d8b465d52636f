// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace gr::sparsefft {

// Counts how many of the waiting tasks each device is to take. It does not say which: a
// device always takes the oldest, so that reports are held up least.
class TaskTally
{
public:
    explicit TaskTally(std::size_t devices) : d_counts(devices) {}

    std::size_t due(std::size_t device) const { return d_counts[device].due; }
    std::size_t running(std::size_t device) const { return d_counts[device].running; }

    // Deals one task, to the device that is furthest behind its share. The counts then
    // follow the shares to about one task, at every moment.
    void deal(const std::vector<double>& shares);
    // Deals one outside the shares.
    void give(std::size_t device) { ++d_counts[device].due; }
    void move_due(std::size_t from, std::size_t to)
    {
        d_counts[to].due += std::exchange(d_counts[from].due, 0);
    }
    // Moves that many to a device, first from those that stand idle, and each from the
    // one with the most due.
    void collect(std::size_t taker, std::size_t tasks);
    // Every task is to be dealt again.
    void forget_due();

    // Tasks go from due to running, and then end.
    void start(std::size_t device, std::size_t tasks);
    void end(std::size_t device, std::size_t tasks) { d_counts[device].running -= tasks; }

    // Moves up to `most` tasks to a device from the one with the longest backlog, but
    // none that would then end later. A pace of 0 is unknown.
    void take_over(std::size_t taker, std::size_t most, const std::vector<double>& paces);

private:
    struct Counts {
        // How far it is behind its share, in tasks.
        double credit = 0;
        std::size_t due = 0;
        std::size_t running = 0;
    };

    std::vector<Counts> d_counts;
};

} // namespace gr::sparsefft
