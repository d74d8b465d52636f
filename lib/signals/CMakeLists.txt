# SPDX-License-Identifier: GPL-3.0-or-later
find_package(nlohmann_json 3.9 REQUIRED)

add_layer(signals USES algorithm cpu SOURCES
          afc.cc
          announcer.cc
          assignment.cc
          box_scan.cc
          burst_cutter.cc
          burst_edge.cc
          burst_marker.cc
          canceller.cc
          cell_floor.cc
          cells.cc
          chunk_glimpses.cc
          chunk_spectrum.cc
          chunk_tracker.cc
          closer_look.cc
          config.cc
          converter.cc
          correlation.cc
          crowds.cc
          cutout.cc
          detector.cc
          doubts.cc
          echoes.cc
          evidence.cc
          faint_lines.cc
          finding.cc
          floor_shape.cc
          follower.cc
          frame_blocks.cc
          frame_store.cc
          frame_sums.cc
          frequency_filter.cc
          gating.cc
          growth.cc
          handover.cc
          humps.cc
          joining.cc
          kinship.cc
          known_lines.cc
          lasting_lines.cc
          leveller.cc
          line_envelope.cc
          log_file.cc
          log_record.cc
          log_rows.cc
          log_writer.cc
          look_queue.cc
          magnifier.cc
          measured_spectrum.cc
          messages.cc
          occupancy.cc
          oscillator_bank.cc
          parts.cc
          quantile.cc
          rebuilt_lines.cc
          receiver_faults.cc
          recent_curve.cc
          row_sums.cc
          seeds.cc
          sidebands.cc
          sigmf_annotations.cc
          sigmf_writer.cc
          spectrogram.cc
          standing.cc
          subjects.cc
          survey.cc
          sweeper.cc
          ties.cc
          tiles.cc
          track.cc
          track_curve.cc
          track_meter.cc
          track_sums.cc
          tracker.cc
          welch_average.cc
          welch_lines.cc
          windows.cc)
target_link_libraries(sparsefft-signals-layer PRIVATE nlohmann_json::nlohmann_json)
# Lets their short sums be added up in vector registers.
set_source_files_properties(correlation.cc handover.cc leveller.cc line_envelope.cc
                            oscillator_bank.cc row_sums.cc PROPERTIES
                            COMPILE_OPTIONS "-fassociative-math;-fno-signed-zeros")
# Vectors pass only between functions that are inlined.
set_property(SOURCE box_scan.cc floor_shape.cc frame_blocks.cc frame_store.cc leveller.cc
             magnifier.cc row_sums.cc seeds.cc tiles.cc APPEND PROPERTY COMPILE_OPTIONS -Wno-psabi)
