# SPDX-License-Identifier: GPL-3.0-or-later
"""The layout of samples that are in memory already."""

from __future__ import annotations

from typing import Any

from numpy.typing import NDArray

from .formats import SampleFormat
from .layout import Layout, Stretch

# No converter gives wider integers, so their full scale would be a guess.
_WIDEST_INTEGER_BYTES = 4


def array_layout(samples: NDArray[Any]) -> Layout:
    kind, size = samples.dtype.kind, samples.dtype.itemsize
    if not (kind in "cf" or (kind in "iu" and size <= _WIDEST_INTEGER_BYTES)):
        raise ValueError(
            f"the samples' type ({samples.dtype}) must be complex, float, or an integer of "
            "up to 32 bits, unless they are named by a path"
        )
    if samples.ndim != 1:
        raise ValueError(
            f"the array's shape {samples.shape} must have one dimension: choose a channel, "
            "or join I and Q as complex numbers"
        )
    part_type = f"f{4 * size}" if kind == "c" else f"{kind}{8 * size}"
    stored = SampleFormat(samples.dtype.name, part_type, is_complex=kind == "c")
    return Layout(stored, [Stretch([(0, len(samples))])], origin="the array")
