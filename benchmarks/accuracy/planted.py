# SPDX-License-Identifier: GPL-3.0-or-later
"""Lone lines in white noise, around the level that a plan states."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from gnuradio import sparsefft
from numpy.typing import NDArray

from ..scenes import noise, tones

LINES_PER_CHUNK = 8
# Chunks take their noise from anywhere in a pool of this many.
_POOL_SAMPLES = 1 << 23


@dataclass(frozen=True)
class Case:
    algorithm: str
    log2_size: int
    is_real: bool = False
    # None for the default.
    dynamic_range_db: float | None = None

    def __str__(self) -> str:
        kind = ", real" if self.is_real else ""
        window = f", range of {self.dynamic_range_db:g} dB" if self.dynamic_range_db else ""
        return f"{self.algorithm}, 2^{self.log2_size}{kind}{window}"


@dataclass(frozen=True)
class Outcome:
    stated_db: float
    found_share: float
    # The RMS frequency error of those found, over the Cramér-Rao bound.
    over_bound: float


class NoisePool:
    """Unit power. Making it anew would take longer than all the rest."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._samples: NDArray[np.complex64] = noise(rng, _POOL_SAMPLES, 0).astype(np.complex64)

    def draw(self, size: int) -> NDArray[np.complex64]:
        first = self._rng.integers(_POOL_SAMPLES - size)
        return self._samples[first : first + size]


def _errors_in_bins(
    engine: sparsefft.MultiGPUSparseFFT,
    case: Case,
    levels_db: NDArray[np.float64],
    rng: np.random.Generator,
    pool: NoisePool,
) -> Iterator[tuple[NDArray[np.float64], int]]:
    """For each level, each line's distance to the nearest found, and the samples read."""
    size = 1 << case.log2_size
    slots = (
        np.arange(LINES_PER_CHUNK) + rng.uniform(0.2, 0.8, LINES_PER_CHUNK)
    ) / LINES_PER_CHUNK
    frequencies = slots / 2 if case.is_real else slots - 0.5
    phases = np.exp(2j * np.pi * rng.random(LINES_PER_CHUNK))
    lines = tones(size, frequencies, phases).astype(np.complex64)
    for level_db in levels_db:
        samples: NDArray[Any] = pool.draw(size) + np.float32(10 ** (level_db / 20)) * lines
        result = engine.sparse_fft(samples.real.copy() if case.is_real else samples)
        found = np.append(result.frequencies, np.inf)
        yield size * np.abs(np.subtract.outer(frequencies, found)).min(1), result.samples_read


def measure(case: Case, margins_db: list[float], chunks: int) -> list[Outcome]:
    """An outcome for each margin over the stated level."""
    rng = np.random.default_rng(case.log2_size)
    pool, size = NoisePool(rng), 1 << case.log2_size
    config = sparsefft.MultiGPUConfig(algorithm=case.algorithm, backend="cpu", random_seed=1)
    config.dynamic_range_db = case.dynamic_range_db or config.dynamic_range_db
    engine = sparsefft.MultiGPUSparseFFT(config)
    stated_db = engine.plan(size, "f4" if case.is_real else "c8").min_snr_db
    levels_db = stated_db + np.array(margins_db, float)
    trials = [list(_errors_in_bins(engine, case, levels_db, rng, pool)) for _ in range(chunks)]

    outcomes = []
    for level_db, results in zip(levels_db, zip(*trials, strict=True), strict=True):
        errors = np.concatenate([errors for errors, _ in results])
        found = errors[errors < 0.5]
        # For samples spread evenly over the chunk. Half of a cosine is its mirror image.
        energy = 10 ** (level_db / 10) * results[0][1] / (2 if case.is_real else 1)
        bound_bins = np.sqrt(6 / energy) / (2 * np.pi)
        rms = np.sqrt(np.mean(found**2)) if len(found) > LINES_PER_CHUNK else np.nan
        outcomes.append(Outcome(stated_db, len(found) / len(errors), float(rms / bound_bins)))
    return outcomes
