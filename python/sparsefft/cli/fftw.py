# SPDX-License-Identifier: GPL-3.0-or-later
"""The dense peer: FFTW's float32 transform alone, with a measured plan, on one thread."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import sparsefft_python

_FORWARD, _MEASURE, _NO_TIME_LIMIT = -1, 0, -1.0
_ALIGNMENT_BYTES = 64


def aligned_empty(size: int, dtype: DTypeLike = np.complex64) -> NDArray[Any]:
    spare = np.empty(size + _ALIGNMENT_BYTES, dtype)
    return spare[-spare.ctypes.data % _ALIGNMENT_BYTES // spare.itemsize :][:size]


class Fftw:
    """Transforms arrays from `aligned_empty`. No other thread may plan while one is made."""

    def __init__(
        self,
        size: int,
        real: bool = False,
        wisdom: Path | None = None,
        planning_seconds: float = _NO_TIME_LIMIT,
    ) -> None:
        # The engine's own FFTW, which has another name in a wheel.
        library = ctypes.CDLL(sparsefft_python.__file__)
        self._output = aligned_empty(size)
        arrays = aligned_empty(size).ctypes, self._output.ctypes
        make_plan = library.fftwf_plan_dft_r2c_1d if real else library.fftwf_plan_dft_1d
        make_plan.restype = ctypes.c_void_p
        self._execute = library.fftwf_execute_dft_r2c if real else library.fftwf_execute_dft

        if wisdom:
            library.fftwf_import_wisdom_from_filename(bytes(wisdom))
        library.fftwf_set_timelimit(ctypes.c_double(planning_seconds))
        direction = () if real else (_FORWARD,)
        self._plan = ctypes.c_void_p(make_plan(size, *arrays, *direction, _MEASURE))
        if wisdom:
            library.fftwf_export_wisdom_to_filename(bytes(wisdom))
        # The engine shares the library, and must not gain from what was measured here.
        library.fftwf_set_timelimit(ctypes.c_double(_NO_TIME_LIMIT))
        library.fftwf_forget_wisdom()

    def bind(self, samples: NDArray[Any]) -> Callable[[], object]:
        """A call that holds the arrays' addresses, which take microseconds to look up."""
        addresses = (ctypes.c_void_p(array.ctypes.data) for array in (samples, self._output))
        return partial(self._execute, self._plan, *addresses)
