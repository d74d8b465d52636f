# SPDX-License-Identifier: GPL-3.0-or-later
id: sparsefft_display
label: Sparse FFT Display
category: '[Sparse FFT]'
flags: [python, need_qt_gui]

parameters:
- id: title
  label: Title
  dtype: string
  default: ''
  hide: ${ 'none' if title else 'part' }
- id: real_input
  label: Analyzer's Type
  dtype: enum
  default: 'False'
  options: ['False', 'True']
  option_labels: [Complex, Float]
  hide: part
- id: click_sends
  label: Click Sends
  dtype: enum
  default: frequency
  options: [frequency, offset, command]
  option_labels: [Frequency, Offset, Command]
- id: frequency_range
  label: Frequencies (Hz)
  dtype: raw
  default: None
  hide: part
- id: level_range_db
  label: Levels (dBFS)
  dtype: raw
  default: None
  hide: part
- id: history_seconds
  label: History (s)
  dtype: real
  default: '20'
- id: update_seconds
  label: Update Period (s)
  dtype: real
  default: '0.1'
  hide: part
- id: gui_hint
  label: GUI Hint
  dtype: gui_hint
  hide: part

inputs:
- domain: message
  id: spectrum
- domain: message
  id: events
  optional: true

outputs:
- domain: message
  id: freq
  optional: true

asserts:
- ${ frequency_range is None or len(frequency_range) == 2 and frequency_range[0] < frequency_range[1] }
- ${ level_range_db is None or len(level_range_db) == 2 and level_range_db[0] < level_range_db[1] }
- ${ 1e-6 <= history_seconds <= 1e6 }
- ${ 0.01 <= update_seconds <= 60 }

templates:
  imports: from gnuradio import sparsefft
  make: |-
    sparsefft.display(
        ${title},
        real_input=${real_input},
        click_sends="${click_sends}",
        frequency_range=${frequency_range},
        level_range_db=${level_range_db},
        history_seconds=${history_seconds},
        update_seconds=${update_seconds})
    ${gui_hint() % ('self.%s.widget()' % id)}
  callbacks:
  - set_title(${title})
  - set_frequency_range(${frequency_range})
  - set_level_range_db(${level_range_db})
  - set_history_seconds(${history_seconds})
  - set_update_seconds(${update_seconds})

documentation: |-
  Shows the spectrum messages of a Sparse FFT Analyzer or Detector, at any FFT Size: lines as labelled stems, bands as shaded ranges, the noise floor, and a waterfall. It drops messages that it has no time for, and never slows the stream.

  After a Sparse FFT Detector it also draws the measured spectrum: the mean of the newest chunk, and the maximum over the waterfall's history.

  Connect the events of one detector or tracker for a box around each transmission, and a table of them. A click on a heading sorts it. A click on a row or in a box sends that transmission's frequency. Dashed boxes are still on air, and grey dotted ones are the receiver's artefacts.

  The wheel zooms, a drag pans, and a right click resets the view. A left click sends a freq message. Near a line, it sends that line's frequency.

  Levels are what one bin of an FFT of that size would show. A label gives the whole power of its line or band.

  Analyzer's Type: choose Float after an analyzer of real samples, whose spectrum starts at its Center Freq.

  Click Sends:
  Frequency: the pair (freq . Hz), for the analyzer's freq port.
  Offset: the same less the centre frequency, for a Frequency Xlating FIR Filter.
  Command: a dictionary with the frequency, for a Soapy source's cmd port. Connect it to the analyzer's freq port too.

  Frequencies, Levels: (low, high). None follows the receiver's tuning and the signals' levels.

  History: the waterfall's length in the stream's own time. It holds at least 16 chunks.

file_format: 1
