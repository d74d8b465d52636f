# SPDX-License-Identifier: GPL-3.0-or-later
"""Modulated signals around 0 Hz. Each takes a generator, a count of samples and their rate."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Samples = NDArray[Any]


def low_passed(samples: Samples, rate: float, cutoff_hz: float) -> Samples:
    ratios = np.fft.fftfreq(len(samples), 1 / rate) / cutoff_hz
    return np.fft.ifft(np.fft.fft(samples) * np.exp(-(ratios**4)))


def held(symbols: Samples, count: int, rate: float, baud: float) -> Samples:
    return np.asarray(symbols[(np.arange(count) * baud / rate).astype(int)])


def swept(hz: Samples, rate: float) -> Samples:
    return np.asarray(np.exp(2j * np.pi * np.cumsum(hz) / rate))


def carrier(rng: Generator, count: int, rate: float, drift: float = 0) -> Samples:
    """`drift` is in Hz a second."""
    return swept(drift * (np.arange(count) - count / 2) / rate, rate)


def fm(rng: Generator, count: int, rate: float, deviation_hz: float = 4e3) -> Samples:
    """By noise that is about as wide as its RMS deviation."""
    times = np.arange(count) * deviation_hz / rate
    audio = rng.normal(size=int(times[-1]) + 2)
    return swept(deviation_hz * np.interp(times, np.arange(len(audio)), audio), rate)


def fsk(
    rng: Generator,
    count: int,
    rate: float,
    baud: float,
    deviation_hz: float,
    cutoff_hz: float,
    preamble: int = 0,
) -> Samples:
    """The first `preamble` bits alternate."""
    bits = rng.choice((-1.0, 1.0), count)
    bits[:preamble] = (-1.0) ** np.arange(preamble)
    shape = low_passed(held(bits, count, rate, baud), rate, cutoff_hz).real
    return swept(deviation_hz * shape, rate)


def mfsk(
    rng: Generator, count: int, rate: float, baud: float = 6.25, tones: int = 8
) -> Samples:
    """Its tones are one baud rate apart. The defaults are those of FT8."""
    symbols = rng.integers(tones, size=count) - (tones - 1) / 2
    return swept(baud * low_passed(held(symbols, count, rate, baud), rate, 2 * baud).real, rate)


def qpsk(rng: Generator, count: int, rate: float, baud: float) -> Samples:
    symbols = 1j ** rng.integers(4, size=count)
    return low_passed(held(symbols, count, rate, baud), rate, 0.6 * baud)


def keyed(chips: Samples, rate: float, baud: float) -> Samples:
    """On-off keying by these zeros and ones."""
    return low_passed(held(chips, int(len(chips) * rate / baud), rate, baud), rate, baud)


def manchester(rng: Generator, count: int, rate: float, baud: float) -> Samples:
    bits = rng.integers(2, size=count)
    chips = np.column_stack([bits, 1 - bits]).ravel()
    return low_passed(held(chips, count, rate, baud), rate, baud)


def ofdm(rng: Generator, count: int, rate: float) -> Samples:
    """About a twentieth of the rate wide."""
    size, used, prefix = 2048, 96, 256
    cells = np.zeros((count // (size + prefix) + 1, size), complex)
    cells[:, np.arange(used) - used // 2] = 1j ** rng.integers(4, size=(len(cells), used))
    symbols = np.fft.ifft(cells)
    samples = np.hstack([symbols[:, -prefix:], symbols]).ravel()[:count]
    return low_passed(samples, rate, rate / 32)


def chirps(rng: Generator, count: int, rate: float, width_hz: float, chips: int) -> Samples:
    """Each symbol is a sweep that starts somewhere else, as in LoRa."""
    baud = width_hz / chips
    places = held(rng.random(count), count, rate, baud) + np.arange(count) * baud / rate
    return swept(width_hz * (places % 1 - 0.5), rate)
