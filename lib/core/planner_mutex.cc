// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/sparsefft/engine/planner_mutex.h>

#include <atomic>

namespace gr::sparsefft {
namespace {

std::mutex own_mutex;
std::atomic<std::mutex*> current_mutex{ &own_mutex };

} // namespace

void set_planner_mutex(std::mutex& mutex) { current_mutex = &mutex; }

std::mutex& planner_mutex() { return *current_mutex; }

} // namespace gr::sparsefft
