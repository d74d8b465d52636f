# SPDX-License-Identifier: GPL-3.0-or-later
"""A made-up capture, which notes what is sent into it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .basebands import Samples
from .scenes import noise, tones

NOISE_DB = -38


class Box(NamedTuple):
    """A transmission, sent or listed: in seconds, and in Hz from the centre."""

    start: float
    duration: float
    frequency: float
    bandwidth: float

    def is_told_by(self, row: Box, line_hz: float) -> bool:
        """They share half of their time, and the width is right to a factor of two."""
        ends = (self.start + self.duration, row.start + row.duration)
        starts = (self.start, row.start)
        width = max(self.bandwidth, line_hz)
        return (
            min(ends) - max(starts) >= (max(ends) - min(starts)) / 2
            and abs(row.frequency - self.frequency) <= width / 4
            and width / 2 <= max(row.bandwidth, line_hz) <= 2 * width
        )


def boxes_of(signals: NDArray[np.void]) -> list[Box]:
    """The rows of `analyze` that it does not mark as artefacts."""
    return [Box(*row) for row in signals[signals["artefact"] == ""][list(Box._fields)].tolist()]


def _occupied(baseband: Samples) -> tuple[float, float]:
    """The edges that hold 99% of the power, in cycles per sample."""
    shares = np.cumsum(np.fft.fftshift(abs(np.fft.fft(baseband)) ** 2))
    places = np.searchsorted(shares, shares[-1] * np.array([0.005, 0.995]))
    low, high = (places - len(baseband) // 2) / len(baseband)
    return float(low), float(high)


class Capture:
    """It starts as white noise."""

    def __init__(self, rng: np.random.Generator, rate: float, seconds: float) -> None:
        self.rng = rng
        self.rate = rate
        # A row for a carrier may be this wide, and its SNR is that within this width.
        self.line_hz = rate / 1200
        self.samples: Samples = noise(rng, int(seconds * rate), NOISE_DB)
        self.sent: list[Box] = []

    def add(self, baseband: Samples, first: int, hz: float, snr_db: float) -> Box:
        """From sample `first` on. The SNR is that within its own width."""
        count = len(baseband)
        low, high = (edge * self.rate for edge in _occupied(baseband))
        power = 10 ** ((NOISE_DB + snr_db) / 10) * max(high - low, self.line_hz) / self.rate
        gain = np.sqrt(power / np.mean(abs(baseband) ** 2))
        self.samples[first : first + count] += baseband * tones(count, hz / self.rate, gain)
        box = Box(first / self.rate, count / self.rate, hz + (low + high) / 2, high - low)
        self.sent.append(box)
        return box

    def send(
        self,
        modulation: Callable[..., Samples],
        hz: float,
        snr_db: float,
        start: float = 0,
        seconds: float | None = None,
        **options: Any,
    ) -> Box:
        """One of `basebands`, with its options. Without `seconds` it lasts to the end."""
        first = int(start * self.rate)
        count = len(self.samples) - first if seconds is None else int(seconds * self.rate)
        return self.add(modulation(self.rng, count, self.rate, **options), first, hz, snr_db)

    def right_rows(self, rows: Iterable[Box]) -> int:
        """A second row for one transmission is a wrong one."""
        listed = list(rows)
        return sum(
            any(one.is_told_by(row, self.line_hz) for row in listed) for one in self.sent
        )
