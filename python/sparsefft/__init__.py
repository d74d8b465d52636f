# SPDX-License-Identifier: GPL-3.0-or-later
"""Sparse FFT blocks for GNU Radio, and their engine for NumPy arrays."""

import importlib
from typing import Any

from .sparsefft_python import (
    MAX_FFT_SIZE,
    MAX_SPARSITY,
    MIN_FFT_SIZE,
    Algorithm,
    Backend,
    ChunkReport,
    ChunkStream,
    DeviceLoad,
    Distribution,
    GpuConfig,
    GPUDeviceInfo,
    GpuFftConfig,
    GpuMemoryConfig,
    MultiGPUConfig,
    MultiGPUSparseFFT,
    Normalization,
    PlanSummary,
    SchedulerMultiStreamOptions,
    SparseFFTConfig,
    SparseFFTResult,
    Strategy,
    StreamStats,
    __version__,
)

__all__ = [
    "MAX_FFT_SIZE",
    "MAX_SPARSITY",
    "MIN_FFT_SIZE",
    "Algorithm",
    "Backend",
    "ChunkReport",
    "ChunkStream",
    "DeviceLoad",
    "Distribution",
    "GPUDeviceInfo",
    "GpuConfig",
    "GpuFftConfig",
    "GpuMemoryConfig",
    "MultiGPUConfig",
    "MultiGPUSparseFFT",
    "Normalization",
    "PlanSummary",
    "SchedulerMultiStreamOptions",
    "SparseFFTConfig",
    "SparseFFTResult",
    "Strategy",
    "StreamStats",
    "__version__",
]

# Built without GNU Radio, the package is `sparsefft`, and holds only the engine.
_HAS_BLOCKS = __name__ == "gnuradio.sparsefft"

if _HAS_BLOCKS:
    from .sparsefft_python import (
        LogFormat,
        afc_c,
        analyzer_c,
        analyzer_f,
        burst_tagger_c,
        canceller_c,
        canceller_f,
        detector_c,
        detector_f,
        follower,
        logger,
        sweeper,
        tracker,
    )
    from .spectrum import Spectrum, spectra_from_tags, spectrum_from_message, spectrum_from_tag

    __all__ += [
        "LogFormat",
        "Spectrum",
        "afc_c",
        "analyze",
        "analyzer_c",
        "analyzer_f",
        "burst_tagger_c",
        "canceller_c",
        "canceller_f",
        "detector_c",
        "detector_f",
        "follower",
        "logger",
        "spectra_from_tags",
        "spectrum_from_message",
        "spectrum_from_tag",
        "sweeper",
        "tracker",
    ]


def __getattr__(name: str) -> Any:
    """What a flowgraph may never need, such as Qt, is imported when it is first asked for."""
    if not _HAS_BLOCKS:
        raise AttributeError(f"{__name__}, built without GNU Radio, has no attribute {name!r}")
    if name == "recordings":
        return importlib.import_module(".recordings", __name__)
    if name == "analyze":
        from .recordings import analyze

        return analyze
    if name == "display":
        from .qt import display

        return display
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
