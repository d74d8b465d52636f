# SPDX-License-Identifier: GPL-3.0-or-later
id: sparsefft_canceller
label: Sparse FFT Canceller
category: '[Sparse FFT]'
flags: [python]

parameters:
- id: type
  label: Type
  dtype: enum
  default: complex
  options: [complex, float]
  option_labels: [Complex, Float]
  option_attributes:
    suffix: [c, f]
  hide: part
- id: keep
  label: Lines
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: [Remove, Keep Alone]
- id: search_ranges
  label: Ranges (Hz)
  dtype: raw
  default: '[]'
  hide: ${ 'none' if search_ranges else 'part' }
- id: min_power_db
  label: Lowest Level (dBFS)
  dtype: raw
  default: None
  hide: ${ 'part' if min_power_db is None else 'none' }

inputs:
- domain: stream
  dtype: ${ type }

outputs:
- label: out
  domain: stream
  dtype: ${ type }
- label: original
  domain: stream
  dtype: ${ type }
  optional: true

templates:
  imports: from gnuradio import sparsefft
  make: |-
    sparsefft.canceller_${type.suffix}(
        keep=${keep},
        search_ranges=${search_ranges},
        min_power_db=${min_power_db})
  callbacks:
  - set_keep(${keep})
  - set_search_ranges(${search_ranges})
  - set_min_power_db(${min_power_db})

documentation: |-
  Takes an analyzer's stream output, rebuilds the steady and drifting lines that it has tagged, and either removes them or outputs them alone. Bands are left as they are. It holds a chunk back, to fit each line to all of its samples. Overlapping chunks are cross-faded.

  A line that the wanted signal hides from the analyzer is still removed. One that stops is subtracted only up to its end.

  Ranges: only lines in these, in real Hz, such as [(99.9e6, 100.1e6)]. Empty is everywhere.

  Lowest Level: only lines at least this strong. None is all.

  original: the input, aligned with out. Use it for a comparison, since a path around the analyzer would stall the flowgraph.

file_format: 1
