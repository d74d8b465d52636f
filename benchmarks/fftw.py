# SPDX-License-Identifier: GPL-3.0-or-later
"""The dense peer: FFTW's float32 transform alone, with a measured plan, on one thread."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_FORWARD, _MEASURE = -1, 0
_ALIGNMENT_BYTES = 64


def aligned_empty(size: int) -> NDArray[np.complex64]:
    spare = np.empty(size + _ALIGNMENT_BYTES, np.complex64)
    return spare[-spare.ctypes.data % _ALIGNMENT_BYTES // spare.itemsize :][:size]


class Fftw:
    """Transforms arrays from `aligned_empty`. Measuring takes seconds, so plans are cached."""

    def __init__(self, size: int) -> None:
        cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "gr-sparsefft")
        cache.mkdir(parents=True, exist_ok=True)
        wisdom = bytes(cache / "benchmark.wisdom")
        self._library = library = ctypes.CDLL("libfftw3f.so.3")
        self._output = aligned_empty(size)

        library.fftwf_import_wisdom_from_filename(wisdom)
        library.fftwf_plan_dft_1d.restype = ctypes.c_void_p
        self._plan = ctypes.c_void_p(
            library.fftwf_plan_dft_1d(
                size, aligned_empty(size).ctypes, self._output.ctypes, _FORWARD, _MEASURE
            )
        )
        library.fftwf_export_wisdom_to_filename(wisdom)
        # The engine shares the library, and must not gain from what was measured here.
        library.fftwf_forget_wisdom()

    def bind(self, samples: NDArray[np.complex64]) -> Callable[[], object]:
        """A call that holds the arrays' addresses, which take microseconds to look up."""
        addresses = (ctypes.c_void_p(array.ctypes.data) for array in (samples, self._output))
        return partial(self._library.fftwf_execute_dft, self._plan, *addresses)
