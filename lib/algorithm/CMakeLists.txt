# SPDX-License-Identifier: GPL-3.0-or-later
add_layer(algorithm USES core
          SOURCES cost.cc findings.cc fit_budget.cc floor_curve.cc health.cc
                  lobe_least_squares.cc planner.cc selection.cc statistics.cc thresholds.cc)
