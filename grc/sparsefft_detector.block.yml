# SPDX-License-Identifier: GPL-3.0-or-later
id: sparsefft_detector
label: Sparse FFT Detector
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
- id: sample_rate
  label: Sample Rate (Hz)
  dtype: real
  default: samp_rate
- id: center_freq
  label: Center Freq (Hz)
  dtype: real
  default: '0'

- id: hold
  label: Hold (s)
  category: Plan
  dtype: raw
  default: None
  hide: ${ 'part' if hold is None else 'none' }
- id: min_burst
  label: Shortest Burst (samples)
  category: Plan
  dtype: raw
  default: None
  hide: ${ 'part' if min_burst is None else 'none' }
- id: min_snr_db
  label: Weakest Line (dB)
  category: Plan
  dtype: real
  default: '-20'
  hide: part
- id: fft_size
  label: FFT Size
  category: Plan
  dtype: raw
  default: None
  hide: ${ 'part' if fft_size is None else 'none' }
- id: sparsity
  label: Most Lines
  category: Plan
  dtype: int
  default: '10'
  hide: part
- id: dynamic_range_db
  label: Dynamic Range (dB)
  category: Plan
  dtype: real
  default: '90'
  hide: part
- id: random_seed
  label: Random Seed
  category: Plan
  dtype: raw
  default: None
  hide: part

- id: max_burst_seconds
  label: Longest Burst (s)
  category: Bursts
  dtype: real
  default: '1'
  hide: part
- id: burst_bandwidth
  label: Burst Bandwidth (Hz)
  category: Bursts
  dtype: raw
  default: None
  hide: ${ 'part' if burst_bandwidth is None else 'none' }

- id: search_ranges
  label: Search Ranges (Hz)
  category: Ignore
  dtype: raw
  default: '[]'
  hide: ${ 'none' if search_ranges else 'part' }
- id: ignore_ranges
  label: Ignore Ranges (Hz)
  category: Ignore
  dtype: raw
  default: '[]'
  hide: ${ 'none' if ignore_ranges else 'part' }
- id: ignore_dc
  label: Ignore 0 Hz Spike
  category: Ignore
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: part
- id: min_power_db
  label: Lowest Level (dBFS)
  category: Ignore
  dtype: raw
  default: None
  hide: ${ 'part' if min_power_db is None else 'none' }

- id: ppm
  label: Oscillator Error (ppm)
  category: Receiver
  dtype: real
  default: '0'
  hide: ${ 'none' if ppm else 'part' }
- id: settle_seconds
  label: Settling Time (s)
  category: Receiver
  dtype: real
  default: '0'
  hide: ${ 'none' if settle_seconds else 'part' }
- id: use_stream_tags
  label: Use Stream Tags
  category: Receiver
  dtype: bool
  default: 'True'
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  hide: ${ 'part' if use_stream_tags else 'none' }

- id: backend
  label: Back End
  category: Devices
  dtype: enum
  default: auto
  options: [auto, cuda, cpu]
  option_labels: [Automatic, CUDA, CPU]
  hide: part
- id: max_devices
  label: Most Devices
  category: Devices
  dtype: int
  default: '0'
  hide: part
- id: device_ids
  label: Device IDs
  category: Devices
  dtype: raw
  default: '[]'
  hide: part

inputs:
- domain: stream
  dtype: ${ type }
- domain: message
  id: freq
  optional: true

outputs:
- domain: stream
  dtype: ${ type }
  optional: true
- domain: message
  id: events
  optional: true
- domain: message
  id: spectrum
  optional: true
- domain: message
  id: end
  optional: true
- domain: message
  id: stats
  optional: true
- domain: message
  id: bursts
  optional: true

asserts:
- ${ sample_rate > 0 }
- ${ hold is None or hold >= 0 }
- ${ min_burst is None or min_burst >= 0 }
- ${ fft_size is None or 16 <= fft_size <= 2**28 }
- ${ 1 <= sparsity <= 65536 }
- ${ dynamic_range_db > 0 }
- ${ abs(ppm) < 1e6 }
- ${ settle_seconds >= 0 }
- ${ max_devices >= 0 }
- ${ max_burst_seconds > 0 }
- ${ burst_bandwidth is None or burst_bandwidth > 0 }

templates:
  imports: from gnuradio import sparsefft
  make: |-
    sparsefft.detector_${type.suffix}(
        sample_rate=${sample_rate},
        center_freq=${center_freq},
        hold=${hold},
        min_burst=${min_burst},
        min_snr_db=${min_snr_db},
        fft_size=${fft_size},
        sparsity=${sparsity},
        dynamic_range_db=${dynamic_range_db},
        random_seed=${random_seed},
        max_burst_seconds=${max_burst_seconds},
        burst_bandwidth=${burst_bandwidth},
        search_ranges=${search_ranges},
        ignore_ranges=${ignore_ranges},
        ignore_dc=${ignore_dc},
        min_power_db=${min_power_db},
        ppm=${ppm},
        settle_seconds=${settle_seconds},
        use_stream_tags=${use_stream_tags},
        backend="${backend}",
        max_devices=${max_devices},
        device_ids=${device_ids})
  callbacks:
  - set_sparsity(${sparsity})
  - set_min_snr_db(${min_snr_db})
  - set_sample_rate(${sample_rate})
  - set_center_freq(${center_freq})
  - set_search_ranges(${search_ranges})
  - set_ignore_ranges(${ignore_ranges})
  - set_ignore_dc(${ignore_dc})
  - set_min_power_db(${min_power_db})
  - set_ppm(${ppm})
  - set_settle_seconds(${settle_seconds})
  - set_use_stream_tags(${use_stream_tags})
  - set_hold(${hold})
  - set_min_burst(${min_burst})
  - set_max_burst_seconds(${max_burst_seconds})
  - set_burst_bandwidth(${burst_bandwidth})

documentation: |-
  Lists each transmission in the stream: carriers, modulated signals and packets, with their start, duration, centre, 99% width, power and SNR. It needs only the sample rate. Connect events to a Sparse FFT Logger for a CSV or SigMF file.

  Sample Rate, Center Freq: turn frequencies into Hz. The source's rx_rate and rx_freq tags replace them, and so does a message on the freq port.

  Use Stream Tags: No ignores rx_rate and rx_freq. Choose it behind a decimating or translating filter, which passes the source's tags on unchanged.

  Hold: the longest silence within one transmission. At None it follows from the signal.

  Shortest Burst (min_burst): the shortest that must be seen. A long one lets the block skip samples, and None reads all.

  Weakest Line (min_snr_db): a lasting line's power over the whole stream's noise power. What one chunk cannot reach is summed over many, and so is reported later.

  FFT Size, Most Lines: the chunks in which lasting lines are measured, and how many each reports. At None a chunk lasts about 0.1 s. Events wait for their chunk.

  Dynamic Range (dynamic_range_db): how far a lasting line may stand over the noise in its channel without hiding a weak neighbour. At 60 or 45, a lighter window finds weaker lines.

  Random Seed: a whole number fixes which samples a chunk reads.

  Longest Burst: a PDU on the bursts port holds at most this much of a signal. A longer one is marked cut_short.

  Burst Bandwidth: the width that each PDU keeps. A number gives all PDUs one sample rate, which a stock demodulator needs. At None each has its signal's own.

  The Ignore tab leaves signals out. Ranges are in real Hz, such as [(433.05e6, 434.79e6)], and no search range means everywhere. Lowest Level is in dBFS, or None.

  Oscillator Error (ppm): the true centre and rate are the stated ones times 1 + ppm / 1e6. Results are in true Hz.

  Settling Time: how much of the stream is left out after each retune, while it may still come from the old frequency.

  Back End, Most Devices, Device IDs: where the chunks are computed, as in the Sparse FFT Analyzer. The search for packets runs on this block's own thread.

  Outputs, all optional:
  events: a dictionary when a signal has appeared, and when it has ended or is withdrawn as a part of another. It has id, event, start (s), duration (s), frequency (Hz), drift (Hz/s), bandwidth (Hz), power_db, snr_db and artefact.
  bursts: a PDU for each transmission, mixed to 0 Hz, filtered and decimated, with the keys of gr-fhss_utils.
  spectrum, end, stats, out: as the analyzer's. The spectrum messages also hold the measured mean and maximum.

file_format: 1
