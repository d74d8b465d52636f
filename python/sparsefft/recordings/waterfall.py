# SPDX-License-Identifier: GPL-3.0-or-later
"""A spectrogram of bounded size and cost, which the plot draws the signals on."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .recording import Capture, Recording

# About one for each pixel.
_ROWS = 800
_FRAMES_PER_ROW = 8
_FEWEST_CHANNELS = 16
_MOST_CHANNELS = 4096
_CHANNELS_OF_A_PIPE = 2048


@dataclass
class Row:
    first: int
    end: int
    center_freq: float
    powers: NDArray[np.float32]


class Waterfall:
    def __init__(self, recording: Recording, length: int | None) -> None:
        self._source = recording.source
        # As many channels as frames, more or less, and no more than a capture can fill.
        channels = min(2 * length**0.5, length / len(recording.captures)) if length else 0
        self.frame_size = (
            int(
                np.clip(
                    1 << max(0, int(channels).bit_length() - 1),
                    _FEWEST_CHANNELS,
                    _MOST_CHANNELS,
                )
            )
            if length
            else _CHANNELS_OF_A_PIPE
        )
        # Of the first channel, in cycles per sample.
        self.lowest_frequency = 0 if recording.is_real else -0.5
        window = np.sin(np.pi * np.arange(self.frame_size) / self.frame_size) ** 2
        self._window = np.asarray(window / window.sum(), np.float32)
        self.rows: list[Row] = []
        self._row_samples = max(self.frame_size, (length or 0) // _ROWS)

    def extend(self, capture: Capture, first: int, end: int) -> None:
        """Adds the rows that are due, of those from `first` up to `end`."""
        first = max(first, self._source.oldest, self.rows[-1].end if self.rows else 0)
        # A capture that is shorter than a row gets one too.
        is_new = not self.rows or self.rows[-1].end <= capture.start
        while (count := min(self._row_samples, end - first)) >= self.frame_size and (
            is_new or count == self._row_samples
        ):
            powers = self._mean_powers(first, count)
            self.rows.append(Row(first, first + count, capture.center_freq, powers))
            first, is_new = first + count, False
            if capture.length is None and len(self.rows) >= 2 * _ROWS:
                self._halve()

    def _mean_powers(self, first: int, count: int) -> NDArray[np.float32]:
        """Welch's method. As in the engine, a full-scale tone or cosine has a power of 1."""
        size = self.frame_size
        frames = min(_FRAMES_PER_ROW, -(-2 * count // size) - 1)
        starts = [first + n * (count - size) // max(1, frames - 1) for n in range(frames)]
        samples = np.array([self._source.read(start, size) for start in starts])
        # Samples that are not finite have had their warning.
        with np.errstate(invalid="ignore", over="ignore"):
            samples *= self._window
            if np.isrealobj(samples):
                spectra = 2 * np.fft.rfft(samples)
            else:
                spectra = np.fft.fftshift(np.fft.fft(samples), axes=1)
            powers = (spectra.real**2 + spectra.imag**2).mean(axis=0)
        return np.asarray(np.nan_to_num(powers, nan=0, posinf=0).clip(max=1e30), np.float32)

    def _halve(self) -> None:
        self.rows = [
            Row(one.first, other.end, one.center_freq, (one.powers + other.powers) / 2)
            for one, other in zip(self.rows[::2], self.rows[1::2], strict=True)
        ]
        self._row_samples *= 2
