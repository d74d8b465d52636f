# SPDX-License-Identifier: GPL-3.0-or-later
add_layer(schedule USES algorithm SOURCES
          arbiter.cc device_set.cc dealer.cc deployment.cc dispatcher.cc dispatcher_merit.cc
          performance_history.cc scheduler.cc)
