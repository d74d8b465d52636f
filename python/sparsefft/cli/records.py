# SPDX-License-Identifier: GPL-3.0-or-later
"""Outputs that grow as the scan goes: JSON Lines of chunks, and CSV."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .. import Spectrum
from ..recordings.rows import Signal
from ..sparsefft_python import csv_header, csv_row
from .row_file import Rows


def _plain(value: Any) -> Any:
    """JSON has no NaN, as in a band's amplitude or a non-finite chunk's levels."""
    if isinstance(value, np.ndarray) and value.dtype.names:
        return [
            dict(zip(value.dtype.names, map(_plain, row), strict=True))
            for row in value.tolist()
        ]
    if isinstance(value, complex):
        return None if math.isnan(value.real) else [value.real, value.imag]
    if isinstance(value, np.ndarray):
        return [_plain(item) for item in value.tolist()]
    return value if isinstance(value, tuple) or math.isfinite(value) else None


class JsonLines:
    def __init__(self, out: Rows) -> None:
        self._out = out

    def write(self, spectrum: Spectrum) -> None:
        fields = dict(vars(spectrum))
        fields["phases"] = np.angle(fields.pop("amplitudes"))
        record = {key: _plain(value) for key, value in fields.items() if value is not None}
        self._out.write(json.dumps(record, separators=(",", ":")) + "\n")


class Csv:
    def __init__(self, out: Rows) -> None:
        self._out = out
        out.write(csv_header())

    def write(self, signal: Signal) -> None:
        self._out.write(csv_row(signal))


class NumberCsv:
    """Rows of numbers, with the digits of the signals' CSV: levels have two decimals."""

    def __init__(self, out: Rows, columns: Sequence[str]) -> None:
        self._out = out
        self._row = ",".join("{:.2f}" if one.endswith("_db") else "{:.13g}" for one in columns)
        out.write(",".join(columns) + "\n")

    def write(self, rows: Iterable[Sequence[float]]) -> None:
        self._out.write("".join(self._row.format(*row) + "\n" for row in rows))
