# SPDX-License-Identifier: GPL-3.0-or-later
add_layer(schedule USES algorithm SOURCES deployment.cc performance_history.cc scheduler.cc)
