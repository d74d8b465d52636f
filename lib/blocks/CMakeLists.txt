# SPDX-License-Identifier: GPL-3.0-or-later
add_layer(blocks USES engine signals SOURCES
          afc_impl.cc
          analyzer_impl.cc
          burst_sender.cc
          burst_tagger_impl.cc
          canceller_impl.cc
          detector_impl.cc
          event_message.cc
          follower_impl.cc
          holding_block.cc
          logger_impl.cc
          message_block.cc
          neighbours.cc
          pass_through.cc
          pdu_port.cc
          spectrum_message.cc
          spectrum_reader.cc
          stats_message.cc
          sweeper_impl.cc
          tracker_impl.cc
          tuning.cc)
target_link_libraries(sparsefft-blocks-layer
                      PUBLIC gnuradio::gnuradio-runtime gnuradio::gnuradio-fft)
# Most of each file's time goes into GNU Radio's headers.
set_target_properties(sparsefft-blocks-layer PROPERTIES UNITY_BUILD ${ENABLE_UNITY})
