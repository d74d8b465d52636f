// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "schedule/job.h"

#include <cstddef>
#include <exception>

namespace gr::sparsefft {

// The jobs in flight, oldest first, linked through themselves so that nothing is
// allocated. Waiting jobs are dealt and started in that order.
class JobQueue
{
public:
    // Only push(), pop() and clear() change these two. oldest() needs a job.
    std::size_t size() const { return d_size; }
    Job* oldest() const { return d_oldest; }

    std::size_t unfinished() const { return d_unfinished; }
    std::size_t waiting() const { return d_waiting; }
    bool is_oldest_done() const;

    void push(Job& job);
    void pop();
    void clear() { *this = {}; }

    // Null if there is none.
    Job* first_waiting() const { return d_first_waiting; }
    Job* first_undealt() const { return d_first_undealt; }
    // Whether any waiting job has been dealt.
    bool has_dealt() const { return d_first_waiting != d_first_undealt; }
    // Marks first_undealt() as dealt.
    void mark_dealt() { d_first_undealt = waiting_from(d_first_undealt->next); }
    void mark_all_undealt();

    // Takes first_waiting(), dealt or not, and marks it as running.
    Job& start_next();
    // These two are for a running job. After putting jobs back, call mark_all_undealt().
    void put_back(Job& job);
    void end(Job& job, const std::exception_ptr& error = {});

private:
    static Job* waiting_from(Job* job);

    Job* d_oldest = nullptr;
    Job* d_newest = nullptr;
    Job* d_first_waiting = nullptr;
    Job* d_first_undealt = nullptr;
    std::size_t d_size = 0;
    std::size_t d_unfinished = 0;
    std::size_t d_waiting = 0;
};

} // namespace gr::sparsefft
