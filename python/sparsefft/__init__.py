# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds the signals in arrays and recordings, and as `gnuradio.sparsefft` in flowgraphs."""

import importlib
from typing import Any

from . import sparsefft_python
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
from .spectrum import Spectrum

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
    "Spectrum",
    "Strategy",
    "StreamStats",
    "__version__",
]

# Built without GNU Radio, the package is `sparsefft`. Without FFTW too, it is only the engine.
_HAS_BLOCKS = __name__ == "gnuradio.sparsefft"
_HAS_DETECTOR = hasattr(sparsefft_python, "Detector")

if _HAS_DETECTOR:
    __all__ += ["analyze"]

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
    from .spectrum import spectra_from_tags, spectrum_from_message, spectrum_from_tag

    __all__ += [
        "LogFormat",
        "afc_c",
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
    if name in ("recordings", "analyze"):
        if not _HAS_DETECTOR:
            raise AttributeError(f"{__name__}, built without FFTW, has no attribute {name!r}")
        recordings = importlib.import_module(".recordings", __name__)
        return recordings.analyze if name == "analyze" else recordings
    if not _HAS_BLOCKS:
        raise AttributeError(f"{__name__}, built without GNU Radio, has no attribute {name!r}")
    if name == "display":
        from .qt import display

        return display
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
