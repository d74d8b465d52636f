# SPDX-License-Identifier: GPL-3.0-or-later
find_package(nlohmann_json 3.9 REQUIRED)

add_layer(signals USES algorithm cpu SOURCES
          assignment.cc
          canceller.cc
          chunk_glimpses.cc
          chunk_spectrum.cc
          chunk_tracker.cc
          config.cc
          detector.cc
          faint_lines.cc
          follower.cc
          frequency_filter.cc
          gating.cc
          log_file.cc
          log_record.cc
          log_rows.cc
          log_writer.cc
          rebuilt_lines.cc
          sigmf_annotations.cc
          sigmf_writer.cc
          track.cc
          track_sums.cc
          tracker.cc
          welch_average.cc
          welch_lines.cc)
target_link_libraries(sparsefft-signals-layer PRIVATE nlohmann_json::nlohmann_json)
# Lets its short sums be added up in vector registers.
set_source_files_properties(rebuilt_lines.cc PROPERTIES
                            COMPILE_OPTIONS "-fassociative-math;-fno-signed-zeros")
