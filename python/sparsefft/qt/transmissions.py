# SPDX-License-Identifier: GPL-3.0-or-later
"""The list of transmissions, kept from `events` messages in bounded memory."""

from __future__ import annotations

import math
import threading
from typing import Any, NamedTuple

import numpy as np
import pmt
from numpy.typing import NDArray

from .settings import LARGEST_HZ

Rows = NDArray[np.void]

# Of those that have ended, and of those on air. It is 40 s of 100 packets a second.
MOST_KEPT = 4096

_NEEDED = ("start", "duration", "frequency", "bandwidth", "low", "high", "center_freq")
_MAY_BE_UNKNOWN = ("power_db", "snr_db", "drift")
_COUNTS = ("id", "sample_start", "sample_count")
ROW_DTYPE = np.dtype(
    [(name, "u8") for name in _COUNTS]
    + [(name, "f8") for name in _NEEDED + _MAY_BE_UNKNOWN]
    + [("artefact", "U12"), ("is_on_air", "?"), ("arrival", "u8")]
)
_KEYS = {
    name: pmt.intern(name)
    for name in (*_COUNTS, *_NEEDED, *_MAY_BE_UNKNOWN, "event", "artefact")
}


class Event(NamedTuple):
    kind: str
    id: int
    fields: tuple[Any, ...]  # Those of ROW_DTYPE, up to the artefact.


class Listing(NamedTuple):
    rows: Rows
    total: int  # With those that were let go.
    version: int  # Rises with each change.


def read_event(message: Any) -> Event:
    """Raises ValueError for anything but a detector's or a tracker's event."""
    kind = _value(message, "event", pmt.symbol_to_string)
    if kind not in ("appeared", "ended", "withdrawn"):
        raise ValueError(f"event ({kind}) must be appeared, ended or withdrawn")
    counts = [_value(message, name, pmt.to_uint64) for name in _COUNTS]
    needed = [_value(message, name, pmt.to_double) for name in _NEEDED]
    for name, value in zip(_NEEDED, needed, strict=True):
        if not abs(value) <= 2 * LARGEST_HZ:
            raise ValueError(f"{name} ({value}) must be a number up to {2 * LARGEST_HZ:g}")
    others = [_value(message, name, pmt.to_double, math.nan) for name in _MAY_BE_UNKNOWN]
    artefact = _value(message, "artefact", pmt.symbol_to_string, "")
    return Event(kind, counts[0], (*counts, *needed, *others, artefact))


def _value(message: Any, name: str, convert: Any, default: Any = None) -> Any:
    try:
        value = pmt.dict_ref(message, _KEYS[name], pmt.PMT_NIL)
        return default if default is not None and pmt.is_null(value) else convert(value)
    except (ValueError, TypeError, RuntimeError) as error:
        raise ValueError(f"the message is not an event: it has no valid {name}") from error


class Transmissions:
    """Written by the block's thread, and read by Qt's. No packet displaces one on air."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._on_air: dict[int, tuple[Any, ...]] = {}
        self._ended = np.zeros(MOST_KEPT, ROW_DTYPE)  # A ring.
        self._ended_count = 0
        self._version = 0

    def put(self, event: Event) -> None:
        with self._lock:
            self._version += 1
            self._on_air.pop(event.id, None)
            row = (*event.fields, event.kind == "appeared", self._version)
            if event.kind == "ended":
                self._append(row)
            elif event.kind == "appeared":
                self._on_air[event.id] = row
                if len(self._on_air) > MOST_KEPT:
                    del self._on_air[next(iter(self._on_air))]

    def forget_those_on_air(self) -> None:
        """For when their ends may have been lost. Each comes back if its end does arrive."""
        with self._lock:
            self._version += 1
            self._on_air.clear()

    def forget_until(self, version: int) -> None:
        with self._lock:
            self._version += 1
            self._on_air = {key: row for key, row in self._on_air.items() if row[-1] > version}
            ended = self._ended[: self._ended_count]
            self._ended_count = 0
            for row in np.sort(ended[ended["arrival"] > version], order="arrival"):
                self._append(row)

    def listing(self, known: Listing | None = None) -> Listing:
        """Returns `known` itself if nothing has changed since."""
        with self._lock:
            if known is not None and known.version == self._version:
                return known
            on_air = np.array(list(self._on_air.values()), ROW_DTYPE)
            rows = np.concatenate([self._ended[: self._ended_count], on_air])
            return Listing(rows, self._ended_count + len(on_air), self._version)

    def _append(self, row: Any) -> None:
        self._ended[self._ended_count % MOST_KEPT] = row
        self._ended_count += 1
