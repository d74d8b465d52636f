# SPDX-License-Identifier: GPL-3.0-or-later
add_layer(algorithm USES core
          SOURCES cost.cc findings.cc planner.cc statistics.cc thresholds.cc)
