# SPDX-License-Identifier: GPL-3.0-or-later
id: sparsefft_afc
label: Sparse FFT AFC
category: '[Sparse FFT]'
flags: [python]

parameters:
- id: search_ranges
  label: Ranges (Hz)
  dtype: raw
  default: '[]'

inputs:
- domain: stream
  dtype: complex

outputs:
- domain: stream
  dtype: complex

templates:
  imports: from gnuradio import sparsefft
  make: sparsefft.afc_c(search_ranges=${search_ranges})
  callbacks:
  - set_search_ranges(${search_ranges})

documentation: |-
  Takes an analyzer's stream output, and turns it so that the strongest signal stays at 0 Hz. That takes out a Doppler shift or an oscillator's drift. Each sample is turned by what was measured around that same sample, and the phase is continuous.

  Ranges: where to look, in real Hz, such as [(145.9e6, 146e6)]. Empty is everywhere. Another signal takes the followed one's place once it is 3 dB stronger.

  Tags pass unchanged, so they still describe the input.

file_format: 1
