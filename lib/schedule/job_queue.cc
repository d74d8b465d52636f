// SPDX-License-Identifier: GPL-3.0-or-later
#include "schedule/job_queue.h"

namespace gr::sparsefft {

bool JobQueue::is_oldest_done() const
{
    return d_size > 0 && d_oldest->state == Job::State::done;
}

void JobQueue::push(Job& job)
{
    job.state = Job::State::waiting;
    job.error = nullptr;
    job.moves = 0;
    job.is_in_trial = nullptr;
    job.next = nullptr;
    (d_size++ == 0 ? d_oldest : d_newest->next) = &job;
    d_newest = &job;
    ++d_unfinished;
    ++d_waiting;
    d_first_waiting = d_first_waiting != nullptr ? d_first_waiting : &job;
    d_first_undealt = d_first_undealt != nullptr ? d_first_undealt : &job;
}

void JobQueue::pop()
{
    d_oldest = d_oldest->next;
    --d_size;
}

void JobQueue::mark_all_undealt()
{
    d_first_undealt = d_first_waiting = waiting_from(d_oldest);
}

Job& JobQueue::start_next()
{
    if (!has_dealt()) {
        mark_dealt();
    }
    Job& job = *d_first_waiting;
    job.state = Job::State::running;
    --d_waiting;
    d_first_waiting = waiting_from(job.next);
    return job;
}

void JobQueue::put_back(Job& job)
{
    job.state = Job::State::waiting;
    ++d_waiting;
}

void JobQueue::end(Job& job, const std::exception_ptr& error)
{
    job.state = Job::State::done;
    job.error = error;
    --d_unfinished;
}

Job* JobQueue::waiting_from(Job* job)
{
    while (job != nullptr && job->state != Job::State::waiting) {
        job = job->next;
    }
    return job;
}

} // namespace gr::sparsefft
