# SPDX-License-Identifier: GPL-3.0-or-later
"""A row of the list of signals."""

from __future__ import annotations

from typing import NamedTuple, get_type_hints

import numpy as np
from numpy.typing import NDArray

# Few enough to take in at a glance.
LISTED_SIGNALS = 20


class Signal(NamedTuple):
    """Seconds from the file's first sample and Hz, or without a rate, samples and cycles.

    A value that the samples do not support is NaN.
    """

    id: int
    start: float
    duration: float
    frequency: float
    # What holds 99% of its power.
    bandwidth: float
    drift: float
    # The mean from its start to its end, in dBFS.
    power_db: float
    # All that it has covered.
    low: float
    high: float
    sample_start: int
    sample_count: int
    # Of its start, since 1970.
    utc_seconds: float
    # Over the noise within its bandwidth, or within one bin for a line.
    snr_db: float
    # "dc", "image" or "overload" if the receiver made it, and else empty.
    artefact: str


SIGNAL_DTYPE = np.dtype(list((get_type_hints(Signal) | {"artefact": "U8"}).items()))

# A signal's points in order of time, with a column for each field of TRACK_DTYPE.
Track = NDArray[np.float64]
TRACK_DTYPE = np.dtype([("time", float), ("frequency", float), ("power_db", float)])
SPECTRUM_DTYPE = np.dtype([("frequency", float), ("mean_db", float), ("max_db", float)])


def ranked(signals: list[Signal]) -> list[Signal]:
    """The strongest first, and artefacts last."""
    return sorted(signals, key=lambda signal: (bool(signal.artefact), -signal.power_db))


def strongest(signals: list[Signal], most: int) -> list[Signal]:
    """In order of time, and then of frequency. `most` 0 keeps all."""
    kept = ranked(signals)[: most or None]
    return sorted(kept, key=lambda signal: (signal.sample_start, signal.frequency))
