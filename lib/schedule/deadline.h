// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

namespace gr::sparsefft {

// How long one batch may take. It has no clock, and is told how much time has passed.
class Deadline
{
public:
    // One that never passes.
    Deadline() = default;

    // A chunk that is slow by nature gets twice as long after each move, or it would
    // bring down every device in turn.
    Deadline(std::int64_t device_timeout_ms, double expected_seconds, int moves)
        : d_allowed_seconds(std::ldexp(1e-3 * static_cast<double>(device_timeout_ms) +
                                           expected_time_factor * expected_seconds,
                                       moves))
    {
    }

    // No time counts in between.
    void pause() { d_is_paused = true; }
    void resume() { d_is_paused = false; }

    // Counts that much more time, and returns whether the batch is late. Waiting for the
    // device and running on it are timed apart, each from when it is first seen.
    bool is_passed_after(double seconds, bool is_running)
    {
        if (d_is_paused) {
            return false;
        }
        d_age = d_seen_running == is_running ? d_age + seconds : 0;
        d_seen_running = is_running;
        return d_age > d_allowed_seconds;
    }
    bool was_seen_running() const { return d_seen_running == true; }

private:
    // A batch is late once it is `device_timeout_ms` past this many times its expected
    // time.
    static constexpr double expected_time_factor = 10;

    double d_allowed_seconds = std::numeric_limits<double>::infinity();
    double d_age = 0;
    std::optional<bool> d_seen_running;
    bool d_is_paused = false;
};

} // namespace gr::sparsefft
