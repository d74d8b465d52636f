# SPDX-License-Identifier: GPL-3.0-or-later
"""A chunk's findings and measured spectrum on one scale: the dBFS of an FFT's bin."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..spectrum import spectrum_from_message
from .measured import Levels, Measured, strongest_of
from .settings import LARGEST_DB, LARGEST_HZ, Range, is_within

Array = NDArray[np.float64]

# Bound a merged picture, however long it gathers. Both are more than a screen has columns.
MOST_MERGED_LINES = 8192
MOST_MERGED_BANDS = 2048


@dataclass(frozen=True, eq=False)
class Picture:
    end_sample: int
    fft_size: int
    sample_rate: float
    center_freq: float
    span: Range
    lines_found: int
    noise_db: float
    floor_db: Array  # At even steps over the span. NaN where the samples were not finite.
    lines: Array  # Rows of (frequency, level_db), strongest first.
    bands: Array  # Rows of (low, high, level_db, power_db).
    measured: tuple[Measured, ...]  # One for each tuning in it, the newest last.

    @property
    def bin_hz(self) -> float:
        return self.sample_rate / self.fft_size

    def floor_at(self, frequencies: Array) -> Array:
        """NaN outside the span."""
        steps = np.linspace(*self.span, len(self.floor_db))
        return np.interp(frequencies, steps, self.floor_db, left=np.nan, right=np.nan)

    def lines_in(self, view: Range) -> Array:
        return self.lines[(self.lines[:, 0] >= view[0]) & (self.lines[:, 0] <= view[1])]

    def bands_in(self, view: Range) -> Array:
        """Cut to the view, since Qt draws badly what reaches far off the screen."""
        bands = self.bands[(self.bands[:, 1] >= view[0]) & (self.bands[:, 0] <= view[1])]
        bands[:, :2] = bands[:, :2].clip(*view)
        return bands


def read_picture(message: Any, real_input: bool) -> Picture:
    """Raises ValueError for anything but an analyzer's dictionary."""
    try:
        spectrum = spectrum_from_message(message)
    except (TypeError, RuntimeError) as error:
        raise ValueError(f"the message is not an analyzer's: {error}") from error
    for name, low, high in (
        ("start", 0, 2**64),
        ("fft_size", 1, 2**40),
        ("estimated_sparsity", 0, 2**64),
        ("sample_rate", 1 / LARGEST_HZ, LARGEST_HZ),
        ("center_freq", -LARGEST_HZ, LARGEST_HZ),
    ):
        if not is_within(value := getattr(spectrum, name), low, high):
            raise ValueError(f"{name} ({value}) must be a number from {low:g} to {high:g}")
    if not isinstance(spectrum.noise_db, float):
        raise ValueError(f"noise_db ({spectrum.noise_db}) must be a double")
    lines = _rows(spectrum, "frequencies", "power_db")
    low_hz, high_hz, power_db = _rows(spectrum, "band_low", "band_high", "band_power_db").T
    floor_db = _vector(spectrum, "floor_db")
    if len(floor_db) < 2:
        raise ValueError("floor_db must have two values or more")
    if np.any(low_hz > high_hz):
        raise ValueError("band_low must not be above band_high")

    rate, center = spectrum.sample_rate, spectrum.center_freq
    # A cosine is reported at its peak, 3 dB over its power. The noise must match it.
    peak_db = 10 * np.log10(2) if real_input else 0.0
    bins = spectrum.fft_size / (2 if real_input else 1)
    picture = Picture(
        end_sample=int(spectrum.start + spectrum.fft_size),
        fft_size=int(spectrum.fft_size),
        sample_rate=rate,
        center_freq=center,
        span=(center if real_input else center - rate / 2, center + rate / 2),
        lines_found=int(spectrum.estimated_sparsity),
        noise_db=spectrum.noise_db,
        floor_db=floor_db.clip(-LARGEST_DB, LARGEST_DB) + peak_db - 10 * np.log10(bins),
        lines=_strongest_first(lines, 1),
        bands=np.empty((0, 4)),
        # Unlike the floor, it has those 3 dB already.
        measured=_measured(spectrum, 10 * np.log10(rate / spectrum.fft_size)),
    )
    band_bins = np.maximum((high_hz - low_hz) / picture.bin_hz, 1)
    # Taken at the edges, since the floor inside a wide band can rise with the band.
    under_db = np.fmin(picture.floor_at(low_hz), picture.floor_at(high_hz))
    under = np.nan_to_num(10 ** (under_db / 10))
    level_db = 10 * np.log10(10 ** (power_db / 10) / band_bins + under)
    return replace(picture, bands=np.column_stack([low_hz, high_hz, level_db, power_db]))


def merged(pictures: Sequence[Picture]) -> Picture:
    """The last picture, with the strongest of each line and band that any of them has."""
    last = pictures[-1]
    if len(pictures) == 1:
        return last
    lines = _strongest_first(np.concatenate([picture.lines for picture in pictures]), 1)
    bands = _strongest_first(np.concatenate([picture.bands for picture in pictures]), 2)
    # A band's edges waver from chunk to chunk. Within about an eighth of it, it is the same.
    grain_hz = 2 ** np.round(np.log2(np.maximum((bands[:, 1] - bands[:, 0]) / 8, last.bin_hz)))
    band_keys = np.round(bands[:, 0] / grain_hz) + 1j * np.round(bands[:, 1] / grain_hz)
    return replace(
        last,
        lines=_first_of_each(lines, np.round(lines[:, 0] / last.bin_hz))[:MOST_MERGED_LINES],
        bands=_first_of_each(bands, band_keys * grain_hz)[:MOST_MERGED_BANDS],
        measured=strongest_of(one for picture in pictures for one in picture.measured),
    )


def _measured(spectrum: Any, hertz_to_bin_db: float) -> tuple[Measured, ...]:
    if spectrum.measured_mean_db is None:
        return ()
    for name, low in ("measured_low", -2 * LARGEST_HZ), ("measured_step", 1 / LARGEST_HZ):
        if not is_within(value := getattr(spectrum, name), low, 2 * LARGEST_HZ):
            raise ValueError(f"{name} ({value}) must be from {low:g} to {2 * LARGEST_HZ:g}")

    def per_bin(name: str) -> Levels:
        levels_db = _vector(spectrum, name) + hertz_to_bin_db
        return np.asarray(levels_db.clip(-LARGEST_DB, LARGEST_DB), np.float32)

    mean_db = per_bin("measured_mean_db")
    max_db = None if spectrum.measured_max_db is None else per_bin("measured_max_db")
    if max_db is not None and len(max_db) != len(mean_db):
        raise ValueError("measured_mean_db and measured_max_db must have the same length")
    measured = Measured(spectrum.measured_low, spectrum.measured_step, mean_db, max_db)
    return (measured,) if len(mean_db) else ()


def _vector(spectrum: Any, name: str) -> Array:
    value = getattr(spectrum, name)
    if not isinstance(value, np.ndarray) or value.dtype.kind != "f":
        raise ValueError(f"{name} must be an f32vector or an f64vector")
    return value.astype(np.float64)


def _rows(spectrum: Any, *names: str) -> Array:
    """Columns of frequencies, and a last one of levels."""
    columns = [_vector(spectrum, name) for name in names]
    if len({len(column) for column in columns}) > 1:
        raise ValueError(f"{' and '.join(names)} must have the same length")
    columns[-1] = columns[-1].clip(-LARGEST_DB, LARGEST_DB)
    for name, column in zip(names, columns, strict=True):
        if not np.all(np.abs(column) <= 2 * LARGEST_HZ):
            raise ValueError(f"{name} must hold finite numbers, up to {2 * LARGEST_HZ:g}")
    return np.column_stack(columns)


def _strongest_first(rows: Array, level_column: int) -> Array:
    return rows[np.argsort(-rows[:, level_column], kind="stable")]


def _first_of_each(rows: Array, keys: NDArray[Any]) -> Array:
    return rows[np.sort(np.unique(keys, return_index=True)[1])]
