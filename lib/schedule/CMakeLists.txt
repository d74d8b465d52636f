# SPDX-License-Identifier: GPL-3.0-or-later
add_layer(schedule USES algorithm SOURCES
          arbiter.cc batcher.cc dealer.cc deployment.cc device_set.cc dispatcher.cc failover.cc
          gpu_offload.cc job_queue.cc performance_history.cc scheduler.cc task_tally.cc)
