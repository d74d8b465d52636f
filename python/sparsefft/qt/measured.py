# SPDX-License-Identifier: GPL-3.0-or-later
"""A measured spectrum in evenly spaced channels, and its levels in columns of pixels."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from .settings import Range

Levels = NDArray[np.float32]

# Bounds a row of the waterfall, however fast the receiver sweeps.
MOST_MERGED_TUNINGS = 16


@dataclass(frozen=True, eq=False)
class Measured:
    low_hz: float  # The middle of the first channel.
    step_hz: float
    mean_db: Levels
    max_db: Levels | None

    def in_columns(self, levels_db: Levels | None, view: Range, columns: int) -> Levels:
        """A column shows its strongest channel, so none is lost. NaN outside the channels."""
        if levels_db is None:
            return np.full(columns, np.nan, np.float32)
        count = len(levels_db)
        edges = (np.linspace(*view, columns + 1) - self.low_hz) / self.step_hz
        middles = (edges[:-1] + edges[1:]) / 2
        shown = np.interp(middles, np.arange(count), levels_db).astype(np.float32)
        shown[(middles < -0.5) | (middles > count - 0.5)] = np.nan
        firsts = np.ceil(edges).clip(0, count).astype(int)
        filled = np.flatnonzero(np.diff(firsts))
        if len(filled):
            shown[filled] = np.fmax.reduceat(levels_db[: firsts[-1]], firsts[filled])
        return shown


def strongest_of(spectra: Iterable[Measured]) -> tuple[Measured, ...]:
    """One for each tuning, with each channel's highest levels. The newest comes last."""
    tunings: dict[tuple[float, float, int], Measured] = {}
    for new in spectra:
        grid = (new.low_hz, new.step_hz, len(new.mean_db))
        if old := tunings.pop(grid, None):
            maxima = [levels for levels in (old.max_db, new.max_db) if levels is not None]
            max_db = np.fmax.reduce(maxima) if maxima else None
            new = replace(new, mean_db=np.fmax(old.mean_db, new.mean_db), max_db=max_db)
        tunings[grid] = new
    return tuple(tunings.values())[-MOST_MERGED_TUNINGS:]
