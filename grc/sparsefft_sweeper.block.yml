# SPDX-License-Identifier: GPL-3.0-or-later
id: sparsefft_sweeper
label: Sparse FFT Sweeper
category: '[Sparse FFT]'
flags: [python]

parameters:
- id: ranges
  label: Ranges (Hz)
  dtype: raw
  default: '[(430e6, 440e6)]'
- id: dwell_seconds
  label: Dwell (s)
  dtype: real
  default: '1'
- id: overlap
  label: Overlap
  dtype: real
  default: '0.25'
  hide: part
- id: settle_seconds
  label: Settle Time (s)
  dtype: real
  default: '0.1'
  hide: part

inputs:
- domain: message
  id: spectrum

outputs:
- domain: message
  id: cmd
  optional: true
- domain: message
  id: freq

asserts:
- ${ len(ranges) > 0 }
- ${ dwell_seconds >= 0 }
- ${ 0 <= overlap < 1 }
- ${ settle_seconds >= 0 }

templates:
  imports: from gnuradio import sparsefft
  make: |-
    sparsefft.sweeper(
        ranges=${ranges},
        dwell_seconds=${dwell_seconds},
        overlap=${overlap},
        settle_seconds=${settle_seconds})
  callbacks:
  - set_ranges(${ranges})
  - set_dwell_seconds(${dwell_seconds})
  - set_overlap(${overlap})
  - set_settle_seconds(${settle_seconds})

documentation: |-
  Steps a source over ranges that are wider than its sample rate, again and again.

  spectrum: from the Sparse FFT Detector or Analyzer behind the source. It gives the rate and the time.
  cmd: to the command port of a Soapy or UHD source.
  freq: back to that detector's freq port. It tells the new centre, and how much to leave out.

  Ranges: what is swept, in real Hz, such as [(430e6, 440e6), (863e6, 870e6)].

  Dwell: how much of the stream is analysed at each tuning, rounded up to whole chunks.

  Overlap: the least share of a tuning's width that the next one covers too. Above 0.5, a neighbour also sees what the spike at a tuning's centre hides.

  Settle Time: how much of the stream is left out after a retune. It must cover the source's buffers and its oscillator, or a signal is listed a second time, one step too high.

file_format: 1
