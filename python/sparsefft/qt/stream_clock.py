# SPDX-License-Identifier: GPL-3.0-or-later
"""Turns sample numbers, which chunks and events share, into the waterfall's seconds."""

from __future__ import annotations

from collections import deque

import numpy as np

from .picture import Array, Picture

MOST_RATE_CHANGES = 256


class StreamClock:
    def __init__(self) -> None:
        self.now = 0.0  # The end of the newest chunk.
        self.restarts = 0
        self._end_sample: int | None = None
        # (sample, seconds, rate) where each rate began.
        self._rates: deque[tuple[float, float, float]] = deque(maxlen=MOST_RATE_CHANGES)

    def advance(self, picture: Picture) -> float:
        """Returns the seconds since the chunk before."""
        since = self._end_sample
        if since is None or picture.end_sample <= since:
            self.restarts += since is not None
            self._rates.clear()
            since = picture.end_sample - picture.fft_size
        if not self._rates or self._rates[-1][2] != picture.sample_rate:
            self._rates.append((float(since), self.now, picture.sample_rate))
        elapsed = (picture.end_sample - since) / picture.sample_rate
        self._end_sample = picture.end_sample
        self.now += elapsed
        return elapsed

    def seconds_at(self, samples: Array) -> Array:
        """Needs a chunk first."""
        firsts, seconds, rates = np.array(self._rates).T
        index = np.maximum(np.searchsorted(firsts, samples, side="right") - 1, 0)
        return np.asarray(seconds[index] + (samples - firsts[index]) / rates[index])
