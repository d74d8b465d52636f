# SPDX-License-Identifier: GPL-3.0-or-later
"""A made-up capture of a busy band, with what was sent in it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from .basebands import Samples, carrier, chirps, fm, fsk, manchester, ofdm, qpsk
from .capture import Capture

SAMPLE_RATE = 2.4e6
_SPIKE_DB = -40
# Each sender has a lane to itself, and none has the middle one.
_LANE_HZ = 170e3


def _drifting_carrier(rng: np.random.Generator, count: int, rate: float) -> Samples:
    return carrier(rng, count, rate, drift=rng.uniform(100, 300))


class _Sender(NamedTuple):
    baseband: Callable[[np.random.Generator, int, float], Samples]
    # Of each packet, and the mean pause. None for one that is always on.
    seconds: tuple[float, float] | None = None


_SENDERS = (
    _Sender(carrier),
    _Sender(_drifting_carrier),
    _Sender(fm),
    _Sender(fm, (0.7, 0.6)),
    _Sender(partial(fsk, baud=38.4e3, deviation_hz=12e3, cutoff_hz=25e3), (0.02, 0.5)),
    _Sender(partial(fsk, baud=5e3, deviation_hz=35e3, cutoff_hz=8e3), (0.08, 0.9)),
    _Sender(partial(qpsk, baud=50e3), (0.014, 0.45)),
    _Sender(partial(qpsk, baud=50e3), (1.2, 1.0)),
    _Sender(partial(manchester, baud=8e3), (0.06, 0.8)),
    _Sender(ofdm, (0.15, 0.7)),
    _Sender(partial(chirps, width_hz=62.5e3, chips=128), (0.25, 0.9)),
)


def _spans(rng: np.random.Generator, sender: _Sender, size: int) -> Iterator[tuple[int, int]]:
    """Each first sample, and the count."""
    if sender.seconds is None:
        yield 0, size
        return
    count, pause = (int(seconds * SAMPLE_RATE) for seconds in sender.seconds)
    first = int(rng.uniform(0.05, 0.8) * pause)
    while first + count <= size:
        yield first, count
        first += count + int(rng.uniform(0.5, 1.5) * pause)


def busy_scene(
    rng: np.random.Generator, seconds: float = 2.5, snr_db: tuple[float, float] = (12, 30)
) -> Capture:
    """Eleven senders, each within `snr_db` in its own width, and the spike at 0 Hz."""
    capture = Capture(rng, SAMPLE_RATE, seconds)
    capture.samples += 10 ** (_SPIKE_DB / 20)
    lanes = rng.permutation([lane for lane in range(-6, 7) if lane])
    for sender, lane in zip(_SENDERS, lanes, strict=False):
        hz, level_db = _LANE_HZ * (lane + rng.uniform(-0.1, 0.1)), rng.uniform(*snr_db)
        for first, count in _spans(rng, sender, len(capture.samples)):
            capture.add(sender.baseband(rng, count, SAMPLE_RATE), first, hz, level_db)
    capture.samples = capture.samples.astype(np.complex64)
    return capture
