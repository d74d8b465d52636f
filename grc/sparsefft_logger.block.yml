# SPDX-License-Identifier: GPL-3.0-or-later
id: sparsefft_logger
label: Sparse FFT Logger
category: '[Sparse FFT]'
flags: [python]

parameters:
- id: path
  label: File
  dtype: file_save
  default: ''
- id: format
  label: Format
  dtype: enum
  default: auto
  options: [auto, csv, jsonl, sigmf]
  option_labels: [From the Name, CSV, JSON Lines, SigMF]
  hide: part
- id: lines
  label: Lines
  dtype: bool
  default: 'True'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: part
- id: bands
  label: Bands
  dtype: bool
  default: 'True'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: part
- id: overwrite
  label: Overwrite
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
- id: datatype
  label: SigMF Sample Type
  dtype: string
  default: cf32_le
  hide: ${ 'part' if format in ('auto', 'sigmf') else 'all' }

inputs:
- domain: message
  id: spectrum
  optional: true
- domain: message
  id: events
  optional: true

asserts:
- ${ len(path) > 0 }

templates:
  imports: from gnuradio import sparsefft
  make: |-
    sparsefft.logger(
        ${path},
        format="${format}",
        lines=${lines},
        bands=${bands},
        overwrite=${overwrite},
        datatype=${datatype})
  callbacks:
  - set_lines(${lines})
  - set_bands(${bands})

documentation: |-
  Writes an analyzer's lines and bands (spectrum), or a detector's or tracker's signals (events), with real frequency and UTC time. The time is the source's rx_time where that is UTC, and else this computer's. It writes as it goes, so a killed process leaves a readable file. A full disk is logged as an error.

  File: a name that ends in .csv, .jsonl or .sigmf-meta sets the format.

  Lines, Bands: which of a spectrum message's contents are written.

  Overwrite: without it, a file that has content stops the flowgraph from starting.

  SigMF Sample Type: that of the recording which the annotations are for, such as a File Sink's beside the analyzer.

file_format: 1
