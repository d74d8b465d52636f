# SPDX-License-Identifier: GPL-3.0-or-later
"""The peer of benchmarks/detector.py: the connected regions of a thresholded spectrogram."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft, ndimage, signal

from .capture import Box

_FRAME = 2048
_HOP = _FRAME // 2
# In frames and channels: the cells that are averaged, and the gaps that are bridged.
_SMOOTHED = (13, 5)
_BRIDGED = (9, 5)
# The mean of those cells over the noise. The two are the best of a few tried on busy_scene.
_THRESHOLD = 2.1


def list_signals(samples: NDArray[np.complex64], sample_rate: float) -> list[Box]:
    window = signal.get_window("hann", _FRAME).astype(np.float32)
    spectra = fft.fft(sliding_window_view(samples, _FRAME)[::_HOP] * window, overwrite_x=True)
    powers = fft.fftshift(spectra.real**2 + spectra.imag**2, axes=1)
    floor = np.median(powers[::16]) / np.log(2)
    is_on = ndimage.uniform_filter(powers, _SMOOTHED) > _THRESHOLD * floor
    # The receiver's spike.
    is_on[:, _FRAME // 2 - 3 : _FRAME // 2 + 4] = False
    labels, _ = ndimage.label(ndimage.maximum_filter(is_on, _BRIDGED))

    def extent(excess: NDArray[np.float32]) -> tuple[int, int]:
        """The first and last cell of 99% of it."""
        sums = np.cumsum(np.maximum(excess, 0))
        first, last = np.searchsorted(sums, sums[-1] * np.array([0.005, 0.995]))
        return int(first), int(last)

    rows = []
    channel_hz, hop_s = sample_rate / _FRAME, _HOP / sample_rate
    for frames, channels in ndimage.find_objects(labels):
        excess = powers[frames, channels] - floor
        (first, last), (low, high) = extent(excess.sum(axis=1)), extent(excess.sum(axis=0))
        rows.append(
            Box(
                (frames.start + first + 0.5) * hop_s,
                (last - first + 1) * hop_s,
                (channels.start + (low + high) / 2 - _FRAME // 2) * channel_hz,
                # The window widens a line by two channels.
                max(high - low - 1, 1) * channel_hz,
            )
        )
    return rows
