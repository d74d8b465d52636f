# SPDX-License-Identifier: GPL-3.0-or-later
"""A made-up capture of a busy band, with what was sent in it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .scenes import noise, tones

SAMPLE_RATE = 2.4e6
_NOISE_DB = -38
_SPIKE_DB = -40
# Each sender has a lane to itself, and none has the middle one.
_LANE_HZ = 170e3
# A row for a carrier may be this wide, and its level is set against the noise in this width.
_LINE_HZ = 2e3

Samples = NDArray[Any]


class Box(NamedTuple):
    """A transmission, sent or listed: in seconds, and in Hz from the centre."""

    start: float
    duration: float
    frequency: float
    bandwidth: float

    def is_told_by(self, row: Box) -> bool:
        """They share half of their time, and the width is right to a factor of two."""
        ends = (self.start + self.duration, row.start + row.duration)
        starts = (self.start, row.start)
        width = max(self.bandwidth, _LINE_HZ)
        return (
            min(ends) - max(starts) >= (max(ends) - min(starts)) / 2
            and abs(row.frequency - self.frequency) <= width / 4
            and width / 2 <= max(row.bandwidth, _LINE_HZ) <= 2 * width
        )


@dataclass(frozen=True)
class BusyScene:
    samples: NDArray[np.complex64]
    sent: list[Box]

    def right_rows(self, rows: Iterable[Box]) -> int:
        """A second row for one transmission is a wrong one."""
        listed = list(rows)
        return sum(any(map(one.is_told_by, listed)) for one in self.sent)


def boxes_of(signals: NDArray[np.void]) -> list[Box]:
    """The rows of `analyze` that it does not mark as artefacts."""
    return [Box(*row) for row in signals[signals["artefact"] == ""][list(Box._fields)].tolist()]


def _low_passed(samples: Samples, cutoff_hz: float) -> Samples:
    ratios = np.fft.fftfreq(len(samples), 1 / SAMPLE_RATE) / cutoff_hz
    return np.fft.ifft(np.fft.fft(samples) * np.exp(-(ratios**4)))


def _held(symbols: Samples, baud: float, count: int) -> Samples:
    return np.asarray(symbols[(np.arange(count) * baud / SAMPLE_RATE).astype(int)])


def _swept(hz: Samples) -> Samples:
    return np.asarray(np.exp(2j * np.pi * np.cumsum(hz) / SAMPLE_RATE))


def _carrier(rng: np.random.Generator, count: int) -> Samples:
    return np.ones(count)


def _drifting_carrier(rng: np.random.Generator, count: int) -> Samples:
    return _swept(rng.uniform(100, 300) * (np.arange(count) - count / 2) / SAMPLE_RATE)


def _fm(rng: np.random.Generator, count: int) -> Samples:
    times = np.arange(count) * 4e3 / SAMPLE_RATE
    audio = rng.normal(size=int(times[-1]) + 2)
    return _swept(4e3 * np.interp(times, np.arange(len(audio)), audio))


def _gfsk(rng: np.random.Generator, count: int) -> Samples:
    bits = _held(rng.choice((-1.0, 1.0), count), 38.4e3, count)
    return _swept(12e3 * _low_passed(bits, 25e3).real)


def _wide_fsk(rng: np.random.Generator, count: int) -> Samples:
    return _swept(
        35e3 * _low_passed(_held(rng.choice((-1.0, 1.0), count), 5e3, count), 8e3).real
    )


def _qpsk(rng: np.random.Generator, count: int) -> Samples:
    return _low_passed(_held(1j ** rng.integers(4, size=count), 50e3, count), 30e3)


def _ook(rng: np.random.Generator, count: int) -> Samples:
    """Manchester coded."""
    bits = rng.integers(2, size=count)
    return _low_passed(_held(np.column_stack([bits, 1 - bits]).ravel(), 8e3, count), 8e3)


def _ofdm(rng: np.random.Generator, count: int) -> Samples:
    size, used, prefix = 2048, 96, 256
    cells = np.zeros((count // (size + prefix) + 1, size), complex)
    cells[:, np.arange(used) - used // 2] = 1j ** rng.integers(4, size=(len(cells), used))
    symbols = np.fft.ifft(cells)
    return _low_passed(np.hstack([symbols[:, -prefix:], symbols]).ravel()[:count], 75e3)


def _chirps(rng: np.random.Generator, count: int) -> Samples:
    """Each symbol is a sweep of 62.5 kHz that starts somewhere else, as in LoRa."""
    baud = 62.5e3 / 128
    places = _held(rng.random(count), baud, count) + np.arange(count) * baud / SAMPLE_RATE
    return _swept(62.5e3 * (places % 1 - 0.5))


class _Sender(NamedTuple):
    baseband: Callable[[np.random.Generator, int], Samples]
    # Of each packet, and the mean pause. None for one that is always on.
    seconds: tuple[float, float] | None = None


_SENDERS = (
    _Sender(_carrier),
    _Sender(_drifting_carrier),
    _Sender(_fm),
    _Sender(_fm, (0.7, 0.6)),
    _Sender(_gfsk, (0.02, 0.5)),
    _Sender(_wide_fsk, (0.08, 0.9)),
    _Sender(_qpsk, (0.014, 0.45)),
    _Sender(_qpsk, (1.2, 1.0)),
    _Sender(_ook, (0.06, 0.8)),
    _Sender(_ofdm, (0.15, 0.7)),
    _Sender(_chirps, (0.25, 0.9)),
)


def _spans(rng: np.random.Generator, sender: _Sender, size: int) -> Iterator[slice]:
    if sender.seconds is None:
        yield slice(0, size)
        return
    count, pause = (int(seconds * SAMPLE_RATE) for seconds in sender.seconds)
    first = int(rng.uniform(0.05, 0.8) * pause)
    while first + count <= size:
        yield slice(first, first + count)
        first += count + int(rng.uniform(0.5, 1.5) * pause)


def _occupied_hz(baseband: Samples) -> tuple[float, float]:
    """The edges that hold 99% of the power."""
    shares = np.cumsum(np.fft.fftshift(abs(np.fft.fft(baseband)) ** 2))
    places = np.searchsorted(shares, shares[-1] * np.array([0.005, 0.995]))
    low, high = (places - len(baseband) // 2) * SAMPLE_RATE / len(baseband)
    return float(low), float(high)


def busy_scene(
    rng: np.random.Generator, seconds: float = 2.5, snr_db: tuple[float, float] = (12, 30)
) -> BusyScene:
    """Eleven senders, each within `snr_db` in its own width, and the spike at 0 Hz."""
    size = int(seconds * SAMPLE_RATE)
    samples = noise(rng, size, _NOISE_DB) + 10 ** (_SPIKE_DB / 20)
    lanes = rng.permutation([lane for lane in range(-6, 7) if lane])
    sent = []
    for sender, lane in zip(_SENDERS, lanes, strict=False):
        hz, level_db = _LANE_HZ * (lane + rng.uniform(-0.1, 0.1)), rng.uniform(*snr_db)
        for span in _spans(rng, sender, size):
            count = span.stop - span.start
            baseband = sender.baseband(rng, count)
            low, high = _occupied_hz(baseband)
            power = (
                10 ** ((_NOISE_DB + level_db) / 10) * max(high - low, _LINE_HZ) / SAMPLE_RATE
            )
            gain = np.sqrt(power / np.mean(abs(baseband) ** 2))
            samples[span] += baseband * tones(count, hz / SAMPLE_RATE, gain)
            times = (span.start / SAMPLE_RATE, count / SAMPLE_RATE)
            sent.append(Box(*times, hz + (low + high) / 2, high - low))
    return BusyScene(samples.astype(np.complex64), sent)
