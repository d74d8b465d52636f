// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <mutex>

namespace gr::sparsefft {

//! FFTW's planner is not thread-safe. A program that also plans elsewhere names its own
//! lock here, before its first transform. The blocks' library hands over GNU Radio's.
void set_planner_mutex(std::mutex& mutex);

//! The lock that the engine holds while it makes or destroys an FFTW plan.
std::mutex& planner_mutex();

} // namespace gr::sparsefft
