# SPDX-License-Identifier: GPL-3.0-or-later
# The first line has to name the interpreter that can import GNU Radio.
configure_file(gr_sparsefft.in ${PROJECT_BINARY_DIR}/bin/gr_sparsefft @ONLY)
install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/gr_sparsefft TYPE BIN)
