# SPDX-License-Identifier: GPL-3.0-or-later
id: sparsefft_burst_tagger
label: Sparse FFT Burst Tagger
category: '[Sparse FFT]'
flags: [python]

parameters:
- id: hold_seconds
  label: Hold (s)
  dtype: real
  default: '0.2'
- id: hold_chunks
  label: Hold (chunks)
  dtype: int
  default: '1'
  hide: part
- id: tolerance_hz
  label: Tolerance (Hz)
  dtype: real
  default: '0'
  hide: part

inputs:
- domain: stream
  dtype: complex

outputs:
- domain: stream
  dtype: complex

asserts:
- ${ hold_seconds >= 0 }
- ${ hold_chunks >= 0 }
- ${ tolerance_hz >= 0 }

templates:
  imports: from gnuradio import sparsefft
  make: |-
    sparsefft.burst_tagger_c(
        hold_seconds=${hold_seconds},
        hold_chunks=${hold_chunks},
        tolerance_hz=${tolerance_hz})
  callbacks:
  - set_hold_seconds(${hold_seconds})
  - set_hold_chunks(${hold_chunks})
  - set_tolerance_hz(${tolerance_hz})

documentation: |-
  Takes an analyzer's stream output, and adds the tags new_burst and gone_burst on each signal's first and last sample, which it finds in the samples themselves. Their keys are those of gr-fhss_utils and gr-iridium. It holds a chunk back, and while a signal fades it holds the stream until it knows whether that was the end.

  Hold: the longest fade that a signal rides out, in seconds or in chunks, whichever is longer. Lower it to keep close packets apart.

  Tolerance: how much further a signal may jump between chunks than its drift explains. A few bins are always allowed.

file_format: 1
