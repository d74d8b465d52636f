# SPDX-License-Identifier: GPL-3.0-or-later
install(FILES sparsefft_analyzer.block.yml
        DESTINATION ${CMAKE_INSTALL_DATADIR}/gnuradio/grc/blocks)
