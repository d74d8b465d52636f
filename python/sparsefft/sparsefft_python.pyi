# SPDX-License-Identifier: GPL-3.0-or-later
"""Types of the compiled module."""

from collections.abc import Sequence
from enum import Enum
from os import PathLike
from typing import Any, Protocol, overload

import numpy as np
from gnuradio import gr
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .recordings.rows import Signal

__version__: str
MIN_FFT_SIZE: int
MAX_FFT_SIZE: int
MAX_SPARSITY: int
DETECTION_DTYPE: np.dtype[np.void]

class Algorithm(str, Enum):
    auto = "auto"
    sublinear = "sublinear"
    pruned = "pruned"
    dense = "dense"

class Backend(str, Enum):
    auto = "auto"
    cuda = "cuda"
    cpu = "cpu"

class Normalization(str, Enum):
    none = "none"
    backward = "backward"
    forward = "forward"
    ortho = "ortho"

class Distribution(str, Enum):
    equal = "equal"
    memory_based = "memory_based"
    compute_based = "compute_based"
    manual = "manual"
    adaptive = "adaptive"

class Strategy(str, Enum):
    interleave = "interleave"
    sequential = "sequential"

class LogFormat(str, Enum):
    auto = "auto"
    csv = "csv"
    jsonl = "jsonl"
    sigmf = "sigmf"

class _Targets:
    sparsity: int
    algorithm: Algorithm | str
    min_snr_db: float
    min_burst: int
    max_drift_bins: float

class _Computing:
    backend: Backend | str
    enable_double_precision: bool
    random_seed: int | None
    threads_per_block: int
    use_fast_math: bool

class _Memory:
    max_memory_mb: int | None
    pool_size_mb: int
    enable_coalescing: bool
    use_unified_memory: bool

class _Transforms:
    normalization: Normalization | str
    tile_size: int
    batch_size: int
    use_shared_memory: bool

class _Queues:
    max_streams: int
    max_tasks: int
    strategy: Strategy | str

class _Keywords:
    def __init__(self, **options: Any) -> None: ...

class SparseFFTConfig(_Keywords, _Targets): ...
class GpuMemoryConfig(_Keywords, _Memory): ...
class GpuFftConfig(_Keywords, _Transforms): ...
class SchedulerMultiStreamOptions(_Keywords, _Queues): ...

class GpuConfig(_Keywords, _Computing):
    memory: GpuMemoryConfig

class MultiGPUConfig(_Keywords, _Targets, _Computing, _Memory, _Transforms, _Queues):
    base_config: SparseFFTConfig
    gpu: GpuConfig
    fft: GpuFftConfig
    scheduler: SchedulerMultiStreamOptions
    max_devices: int
    chunk_overlap: int
    distribution: Distribution | str
    manual_ratios: Sequence[float]
    device_ids: Sequence[int]
    min_signal_size: int
    enable_load_balancing: bool
    device_timeout_ms: int
    def validate(self, fft_size: int) -> None: ...

class GPUDeviceInfo:
    device_id: int
    backend: Backend
    device_name: str
    memory_total: int
    memory_free: int
    compute_capability: tuple[int, int]
    compute_units: int
    max_threads_per_block: int
    is_available: bool

class DeviceLoad:
    device_id: int
    chunks: int
    share: float
    busy_seconds: float
    faults: int
    is_available: bool

class StreamStats:
    devices: list[DeviceLoad]
    latency_seconds: float
    worst_latency_seconds: float
    queue_depth: int

class PlanSummary:
    algorithm: Algorithm
    frame_size: int
    frame_count: int
    min_snr_db: float
    min_burst: int

class SparseFFTResult:
    detections: NDArray[np.void]
    frequencies: NDArray[np.float64]
    amplitudes: NDArray[np.complex128]
    snr_db: NDArray[np.float64]
    indices: NDArray[np.int64]
    values: NDArray[np.complex128]
    bands: NDArray[np.float64]
    floor_db: NDArray[np.float64]
    estimated_sparsity: int
    noise_db: float
    algorithm: Algorithm
    samples_read: int
    min_snr_db: float
    min_burst: int
    computation_time: float
    frame_size: int

class ChunkReport:
    start: int
    finite: bool
    result: SparseFFTResult

class _OnDevices:
    def config(self) -> MultiGPUConfig: ...
    def get_devices(self) -> list[GPUDeviceInfo]: ...
    def get_selected_devices(self) -> list[GPUDeviceInfo]: ...
    def get_performance_stats(self) -> dict[int, list[float]]: ...
    def reset_performance_history(self) -> None: ...

class _SupportsDLPack(Protocol):
    def __dlpack__(self) -> Any: ...

class MultiGPUSparseFFT(_OnDevices):
    def __init__(self, config: MultiGPUConfig | None = ..., **options: Any) -> None: ...
    def initialize(self) -> None: ...
    def get_gpu_problems(self) -> list[str]: ...
    def plan(self, fft_size: int, dtype: DTypeLike = ...) -> PlanSummary: ...
    def sparse_fft(self, x: ArrayLike | _SupportsDLPack) -> SparseFFTResult: ...
    def sparse_fft_batch(self, rows: ArrayLike | _SupportsDLPack) -> list[SparseFFTResult]: ...

class SampleEncoding:
    def __init__(
        self,
        *,
        part_type: str,
        big_endian: bool,
        zero: float,
        full_scale: float,
        parts: int,
        real_part: int,
        imaginary_part: int | None,
        conjugate: bool,
        to_double: bool,
    ) -> None: ...
    stride_bytes: int
    dtype: np.dtype[Any]
    def decode(self, stored: bytes) -> NDArray[Any]: ...

class SampleFile:
    def __init__(
        self, descriptor: int, encoding: SampleEncoding, runs: Sequence[tuple[int, int]]
    ) -> None: ...
    def read(self, first: int, count: int) -> NDArray[Any]: ...

class Selection:
    def __init__(
        self,
        search_ranges: ArrayLike = ...,
        ignore_ranges: ArrayLike = ...,
        ignore_dc: bool = ...,
        min_power_db: float | None = ...,
    ) -> None: ...
    search_ranges: list[tuple[float, float]]
    ignore_ranges: list[tuple[float, float]]

class Detector:
    def __init__(self, is_real: bool, min_snr_db: float, selection: Selection) -> None: ...
    def configure(self, hold: float | None, min_burst: int | None) -> None: ...
    def finish(self) -> None: ...
    def ended_rows(self) -> list[tuple[Any, ...]]: ...
    def total_spectrum(self) -> tuple[list[float], list[float], list[float]]: ...
    def reached_snr_db(self) -> float: ...
    def shortest_burst(self) -> int | None: ...
    def clipped_frames(self) -> int: ...

class Stretch:
    def __init__(
        self,
        first_sample: int,
        sample_rate: float,
        center_freq: float,
        seconds: float,
        utc_seconds: float,
    ) -> None: ...

class StretchScan:
    def __init__(
        self,
        engine: MultiGPUSparseFFT,
        fft_size: int,
        dtype: np.dtype[Any],
        stretch: Stretch,
        selection: Selection,
        detector: Detector | None,
        skips: bool,
    ) -> None: ...
    def plan(self) -> PlanSummary: ...
    def samples_read(self) -> int: ...
    def first_nan(self) -> int | None: ...
    def feed(
        self, source: SampleFile | NDArray[Any], first: int, count: int
    ) -> list[ChunkReport]: ...
    def drain(self) -> list[ChunkReport]: ...
    def add_last_chunk(
        self, source: SampleFile | NDArray[Any], first: int
    ) -> list[ChunkReport]: ...

class Cutter:
    def __init__(
        self,
        signal: Signal,
        track: NDArray[np.float64],
        stretch: Stretch,
        is_real: bool,
        first: int,
        end: int,
        margin_seconds: float,
        follow: bool,
        bandwidth: float | None,
        max_samples: int | None,
    ) -> None: ...
    def needs_from(self) -> int: ...
    def needs_until(self) -> int: ...
    def feed(self, samples: NDArray[Any], first_sample: int) -> None: ...
    def finish(self) -> tuple[NDArray[np.complex64], float, float, float, bool]: ...

class TrackMeter:
    def __init__(
        self,
        signal: Signal,
        track: NDArray[np.float64],
        stretch: Stretch,
        is_real: bool,
        first: int,
        end: int,
        step_seconds: float,
    ) -> None: ...
    @staticmethod
    def can_improve(
        signal: Signal, track: NDArray[np.float64], step_seconds: float
    ) -> bool: ...
    def needs_from(self) -> int: ...
    def needs_until(self) -> int: ...
    def feed(self, samples: NDArray[Any], first_sample: int) -> None: ...
    def finish(self) -> NDArray[np.float64]: ...

def csv_header() -> str: ...
def csv_row(signal: Signal) -> str: ...
def sigmf_document(
    others: bytes, kept: Sequence[tuple[int, bytes]], signals: Sequence[Signal], generator: str
) -> bytes: ...

class ChunkStream:
    def __init__(
        self, engine: MultiGPUSparseFFT, fft_size: int, dtype: DTypeLike = ...
    ) -> None: ...
    def plan(self) -> PlanSummary: ...
    def stats(self) -> StreamStats: ...
    def feed(self, samples: ArrayLike) -> list[ChunkReport]: ...
    def feed_from(self, file: SampleFile, first: int, count: int) -> list[ChunkReport]: ...
    def finish(self) -> list[ChunkReport]: ...

class _Analyzer(_OnDevices, gr.basic_block):  # type: ignore[misc]
    @overload
    def __init__(
        self,
        fft_size: int,
        config: MultiGPUConfig,
        sample_rate: float = ...,
        center_freq: float = ...,
        **options: Any,
    ) -> None: ...
    @overload
    def __init__(
        self,
        fft_size: int,
        sparsity: int = ...,
        chunk_overlap: int = ...,
        sample_rate: float = ...,
        center_freq: float = ...,
        **options: Any,
    ) -> None: ...
    def fft_size(self) -> int: ...
    def plan(self) -> PlanSummary: ...
    def stats(self) -> StreamStats: ...
    def sparsity(self) -> int: ...
    def min_snr_db(self) -> float: ...
    def sample_rate(self) -> float: ...
    def center_freq(self) -> float: ...
    def set_sparsity(self, sparsity: int) -> None: ...
    def set_min_snr_db(self, min_snr_db: float) -> None: ...
    def set_sample_rate(self, sample_rate: float) -> None: ...
    def set_center_freq(self, center_freq: float) -> None: ...
    def search_ranges(self) -> list[tuple[float, float]]: ...
    def set_search_ranges(self, search_ranges: ArrayLike) -> None: ...
    def ignore_ranges(self) -> list[tuple[float, float]]: ...
    def set_ignore_ranges(self, ignore_ranges: ArrayLike) -> None: ...
    def ignore_dc(self) -> bool: ...
    def set_ignore_dc(self, ignore_dc: bool) -> None: ...
    def min_power_db(self) -> float | None: ...
    def set_min_power_db(self, min_power_db: float | None) -> None: ...
    def ppm(self) -> float: ...
    def set_ppm(self, ppm: float) -> None: ...
    def settle_seconds(self) -> float: ...
    def set_settle_seconds(self, settle_seconds: float) -> None: ...

class analyzer_c(_Analyzer): ...
class analyzer_f(_Analyzer): ...

class _Detector(_Analyzer):
    def __init__(
        self,
        sample_rate: float,
        center_freq: float = ...,
        *,
        fft_size: int | None = ...,
        **options: Any,
    ) -> None: ...
    def hold(self) -> float | None: ...
    def set_hold(self, hold: float | None) -> None: ...
    def min_burst(self) -> int | None: ...
    def set_min_burst(self, min_burst: int | None) -> None: ...
    def reached_snr_db(self) -> float: ...

class detector_c(_Detector): ...
class detector_f(_Detector): ...
class _Companion(_Keywords, gr.basic_block): ...  # type: ignore[misc]

class _Tracking(_Companion):
    def hold_seconds(self) -> float: ...
    def set_hold_seconds(self, hold_seconds: float) -> None: ...
    def hold_chunks(self) -> int: ...
    def set_hold_chunks(self, hold_chunks: int) -> None: ...
    def tolerance_hz(self) -> float: ...
    def set_tolerance_hz(self, tolerance_hz: float) -> None: ...

class tracker(_Tracking): ...
class burst_tagger_c(_Tracking): ...

class follower(_Companion):
    def search_ranges(self) -> list[tuple[float, float]]: ...
    def set_search_ranges(self, search_ranges: ArrayLike) -> None: ...
    def dead_band_hz(self) -> float: ...
    def set_dead_band_hz(self, dead_band_hz: float) -> None: ...
    def offset_hz(self) -> float | None: ...
    def set_offset_hz(self, offset_hz: float | None) -> None: ...
    def settle_seconds(self) -> float: ...
    def set_settle_seconds(self, settle_seconds: float) -> None: ...

class _Canceller(_Companion):
    def keep(self) -> bool: ...
    def set_keep(self, keep: bool) -> None: ...
    def search_ranges(self) -> list[tuple[float, float]]: ...
    def set_search_ranges(self, search_ranges: ArrayLike) -> None: ...
    def min_power_db(self) -> float | None: ...
    def set_min_power_db(self, min_power_db: float | None) -> None: ...

class canceller_c(_Canceller): ...
class canceller_f(_Canceller): ...

class logger(_Companion):
    def __init__(
        self,
        path: str | PathLike[str],
        format: LogFormat | str = ...,
        overwrite: bool = ...,
        datatype: str = ...,
        *,
        lines: bool = ...,
        bands: bool = ...,
    ) -> None: ...
    def error(self) -> str: ...
    def lines(self) -> bool: ...
    def set_lines(self, lines: bool) -> None: ...
    def bands(self) -> bool: ...
    def set_bands(self, bands: bool) -> None: ...
