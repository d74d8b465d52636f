# SPDX-License-Identifier: GPL-3.0-or-later
id: sparsefft_analyzer
label: Sparse FFT Analyzer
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
- id: fft_size
  label: FFT Size
  dtype: int
  default: '65536'
- id: sample_rate
  label: Sample Rate (Hz)
  dtype: real
  default: samp_rate
- id: center_freq
  label: Center Freq (Hz)
  dtype: real
  default: '0'
- id: sparsity
  label: Most Lines
  dtype: int
  default: '10'
- id: min_snr_db
  label: Weakest Line (dB)
  dtype: real
  default: '-20'

- id: chunk_overlap
  label: Overlap (samples)
  category: Plan
  dtype: int
  default: '0'
  hide: ${ 'none' if chunk_overlap else 'part' }
- id: min_burst
  label: Shortest Burst (samples)
  category: Plan
  dtype: int
  default: '0'
  hide: ${ 'none' if min_burst else 'part' }
- id: max_drift_bins
  label: Most Drift (bins)
  category: Plan
  dtype: real
  default: '2048'
  hide: part
- id: dynamic_range_db
  label: Dynamic Range (dB)
  category: Plan
  dtype: real
  default: '90'
  hide: part
- id: algorithm
  label: Algorithm
  category: Plan
  dtype: enum
  default: auto
  options: [auto, sublinear, pruned, dense]
  option_labels: [Automatic, Sublinear, Pruned, Dense]
  hide: part
- id: random_seed
  label: Random Seed
  category: Plan
  dtype: raw
  default: None
  hide: part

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
- id: distribution
  label: Distribution
  category: Devices
  dtype: enum
  default: compute_based
  options: [equal, memory_based, compute_based, manual, adaptive]
  option_labels: [Equal, By Memory, By Compute Units, Manual, Adaptive]
  hide: part
- id: manual_ratios
  label: Manual Ratios
  category: Devices
  dtype: raw
  default: '[]'
  hide: ${ 'none' if distribution == 'manual' else 'all' }
- id: enable_load_balancing
  label: Load Balancing
  category: Devices
  dtype: bool
  default: 'True'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: part
- id: device_timeout_ms
  label: Timeout (ms)
  category: Devices
  dtype: int
  default: '5000'
  hide: part
- id: strategy
  label: Strategy
  category: Devices
  dtype: enum
  default: interleave
  options: [interleave, sequential]
  option_labels: [Interleave, Sequential]
  hide: part
- id: max_tasks
  label: Most Tasks
  category: Devices
  dtype: int
  default: '8'
  hide: part
- id: enable_double_precision
  label: Double Precision
  category: Devices
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: part
- id: batch_size
  label: Batch Size
  category: Devices
  dtype: int
  default: '8'
  hide: part

- id: max_streams
  label: Streams
  category: GPU
  dtype: int
  default: '4'
  hide: ${ 'all' if backend == 'cpu' else 'part' }
- id: max_memory_mb
  label: Most Memory (MiB)
  category: GPU
  dtype: raw
  default: None
  hide: ${ 'all' if backend == 'cpu' else 'part' }
- id: pool_size_mb
  label: Pool Size (MiB)
  category: GPU
  dtype: int
  default: '512'
  hide: ${ 'all' if backend == 'cpu' else 'part' }
- id: enable_coalescing
  label: Coalesce Transfers
  category: GPU
  dtype: bool
  default: 'True'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: ${ 'all' if backend == 'cpu' else 'part' }
- id: use_unified_memory
  label: Unified Memory
  category: GPU
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: ${ 'all' if backend == 'cpu' else 'part' }
- id: threads_per_block
  label: Threads per Block
  category: GPU
  dtype: int
  default: '256'
  hide: ${ 'all' if backend == 'cpu' else 'part' }
- id: tile_size
  label: Tile Size
  category: GPU
  dtype: int
  default: '256'
  hide: ${ 'all' if backend == 'cpu' else 'part' }
- id: use_shared_memory
  label: Shared Memory
  category: GPU
  dtype: bool
  default: 'True'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: ${ 'all' if backend == 'cpu' else 'part' }
- id: use_fast_math
  label: Fast Math
  category: GPU
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: ${ 'all' if backend == 'cpu' else 'part' }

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
  id: spectrum
  optional: true
- domain: message
  id: end
  optional: true
- domain: message
  id: stats
  optional: true

asserts:
- ${ 16 <= fft_size <= 2**28 }
- ${ 0 <= chunk_overlap < fft_size }
- ${ 1 <= sparsity <= 65536 }
- ${ sample_rate > 0 }
- ${ min_burst >= 0 }
- ${ max_drift_bins >= 0 }
- ${ dynamic_range_db > 0 }
- ${ abs(ppm) < 1e6 }
- ${ settle_seconds >= 0 }
- ${ max_devices >= 0 }
- ${ 1 <= batch_size <= 1024 }
- ${ 1 <= max_streams <= 64 }
- ${ 1 <= max_tasks <= 1024 }
- ${ device_timeout_ms >= 1 }
- ${ distribution != 'manual' or len(manual_ratios) > 0 }
- ${ 32 <= threads_per_block <= 1024 and threads_per_block % 32 == 0 }

templates:
  imports: from gnuradio import sparsefft
  make: |-
    sparsefft.analyzer_${type.suffix}(
        ${fft_size},
        sparsity=${sparsity},
        chunk_overlap=${chunk_overlap},
        sample_rate=${sample_rate},
        center_freq=${center_freq},
        min_snr_db=${min_snr_db},
        min_burst=${min_burst},
        max_drift_bins=${max_drift_bins},
        dynamic_range_db=${dynamic_range_db},
        algorithm="${algorithm}",
        random_seed=${random_seed},
        search_ranges=${search_ranges},
        ignore_ranges=${ignore_ranges},
        ignore_dc=${ignore_dc},
        min_power_db=${min_power_db},
        ppm=${ppm},
        settle_seconds=${settle_seconds},
        use_stream_tags=${use_stream_tags},
        backend="${backend}",
        max_devices=${max_devices},
        device_ids=${device_ids},
        distribution="${distribution}",
        manual_ratios=${manual_ratios if distribution == 'manual' else []},
        enable_load_balancing=${enable_load_balancing},
        device_timeout_ms=${device_timeout_ms},
        strategy="${strategy}",
        max_tasks=${max_tasks},
        enable_double_precision=${enable_double_precision},
        batch_size=${batch_size},
        max_streams=${max_streams},
        max_memory_mb=${max_memory_mb},
        pool_size_mb=${pool_size_mb},
        enable_coalescing=${enable_coalescing},
        use_unified_memory=${use_unified_memory},
        threads_per_block=${threads_per_block},
        tile_size=${tile_size},
        use_shared_memory=${use_shared_memory},
        use_fast_math=${use_fast_math})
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

documentation: |-
  Cuts the stream into chunks and reports the spectral lines (steady tones) and bands (everything else above the noise) of each. When it starts, it logs its plan, resolution, latency, weakest line and shortest burst.

  FFT Size: samples in a chunk, from 16 to 2^28. Lines about two bins (Sample Rate / FFT Size) apart are told apart. The longer the chunk, the greater the lead over a dense FFT.

  Sample Rate, Center Freq: turn frequencies into Hz. The source's rx_rate and rx_freq tags replace them, and so does a message on the freq port.

  Use Stream Tags: No ignores rx_rate and rx_freq. Choose it behind a decimating or translating filter, which passes the source's tags on unchanged.

  Most Lines (sparsity): the most lines reported. Weaker ones are only counted.

  Weakest Line (min_snr_db): its power over the whole stream's noise power. A lower level reads more samples and takes longer.

  Overlap: samples that consecutive chunks share.

  Shortest Burst (min_burst): at 0, signals are taken to last the chunk, and a shorter one can fall between the samples that are read.

  Most Drift (max_drift_bins): how far a line may move during a chunk. One that moves further is a band. At 0, lines are steady.

  Dynamic Range (dynamic_range_db): how far a signal may stand over the noise in its channel without hiding a weak neighbour. At 60 or 45, a lighter window finds weaker lines.

  Algorithm: Sublinear samples the chunk, Pruned reads all of it in short frames, and Dense takes one FFT. Automatic picks the cheapest that meets the targets above.

  Random Seed: a whole number gives the same results on every run.

  The Ignore tab leaves signals out, and those do not count towards Most Lines. Ranges are in real Hz, such as [(433.05e6, 434.79e6)], and no search range means everywhere. Lowest Level is in dBFS, or None.

  Oscillator Error (ppm): the true centre and rate are the stated ones times 1 + ppm / 1e6. Results are in true Hz.

  Settling Time: how much of the stream is left out after each retune, while it may still come from the old frequency.

  Back End: Automatic takes the GPUs, and else the CPU's cores. The command gr_sparsefft devices says why a GPU is missing.

  The Automatic back end shares the work between cores and GPUs by their measured speed. It keeps to the GPUs if you set a seed, or choose the devices or their shares below.

  Most Devices: how many GPUs or cores to use. 0 is all. Batch Size: the most chunks that go to one together.

  Device IDs: the devices to use, such as [0, 1000] for the first GPU and one core. The command gr_sparsefft devices lists them.

  Distribution: what sets each device's share. Adaptive follows measured times, and suits unequal devices. Manual takes one ratio for each device, such as [3, 1]. With Load Balancing, an idle device also takes work that waits for a busy one.

  Timeout: a chunk this late, beyond ten times its expected time, moves to another device, and the device is set aside. A fault on one GPU can spoil them all. The CPU then takes over, unless the back end is CUDA.

  Strategy, Most Tasks: Interleave serves a device's streams and blocks in turn. Sequential finishes up to Most Tasks chunks of one first. A busy GPU starts a further stream once Most Tasks chunks wait for it.

  The GPU tab tunes speed and memory. Over Most Memory, the batch shrinks. None allows half of what is free. The CUDA back end has not yet run on a real GPU.

  Outputs, all optional:
  spectrum: a dictionary for each chunk, with frequencies (Hz), amplitudes, power_db, snr_db, band_low, band_high, band_power_db, noise_db, floor_db and start.
  end: one message after the last spectrum of a stream that ends.
  stats: about once a second, each device's chunks, share, busy time and faults, with the latency and the queue's depth.
  out: the input unchanged, with that dictionary as the tag sparse_fft on each chunk's first sample. It holds a chunk back. If it meets the input again in one block, set the Min Output Buffer of the block before this one to twice the FFT Size.

file_format: 1
