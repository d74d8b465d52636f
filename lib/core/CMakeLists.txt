# SPDX-License-Identifier: GPL-3.0-or-later
add_layer(core SOURCES config.cc fork.cc planner_mutex.cc vector_code.cc)
target_link_libraries(sparsefft-core-layer PUBLIC Threads::Threads)
