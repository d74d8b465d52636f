# SPDX-License-Identifier: GPL-3.0-or-later
"""What is made of one transmission's own samples: its cutout, and its fine track."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..sparsefft_python import Cutter, Stretch, TrackMeter
from .passes import Part, part_of
from .recording import Recording
from .rows import Signal, Track

_BLOCK_SAMPLES = 1 << 18


@dataclass(frozen=True, eq=False)
class Cutout:
    """A transmission at 0 Hz and at its own level, with a small margin."""

    samples: NDArray[np.complex64]
    sample_rate: float
    # What lies at 0 Hz. If the signal was followed, that is true on average only.
    center_freq: float
    # Of the first of the samples, in seconds from the recording's first.
    start: float
    # Some of the signal is missing: it was too long, or its start has left the pipe.
    is_cut_short: bool

    def __repr__(self) -> str:
        return (
            f"<Cutout: {len(self.samples):,} samples at {self.sample_rate:,.6g} S/s from "
            f"{self.start:.6f} s, centre {self.center_freq:,.10g} Hz"
            f"{', cut short' if self.is_cut_short else ''}>"
        )


class SignalReader:
    """Goes back to the samples of the signals that a scan has found."""

    def __init__(
        self,
        opened: Callable[[], AbstractContextManager[Recording]],
        parts: list[Part],
        sample_rate: float,
    ) -> None:
        self._opened, self._parts, self._rate = opened, parts, sample_rate

    def fine_track(self, signal: Signal, track: Track) -> Track:
        """The detector's track, with its gaps filled to a point for each chunk."""
        part = part_of(signal, self._parts)
        step = part.fft_size / (self._rate * part.capture.relative_rate)
        if not TrackMeter.can_improve(signal, track, step):
            return track
        with self._opened() as recording:
            meter = TrackMeter(signal, track, *self._samples_in(part, recording), step)
            _feed(meter, recording)
        return meter.finish()

    def cut_out(
        self,
        signal: Signal,
        track: Track | None,
        bandwidth: float | None = None,
        max_samples: int | None = None,
    ) -> Cutout | None:
        """It follows the track, if it has one. None if the signal has left the pipe."""
        part = part_of(signal, self._parts)
        with self._opened() as recording:
            if recording.source.oldest >= signal.sample_start + signal.sample_count:
                return None
            cutter = Cutter(
                signal,
                np.empty((0, 3)) if track is None else track,
                *self._samples_in(part, recording),
                # A scan that skips samples knows a signal's ends only so well.
                part.shortest_burst / (self._rate * part.capture.relative_rate),
                track is not None,
                bandwidth,
                max_samples,
            )
            _feed(cutter, recording)
        return Cutout(*cutter.finish())

    def _samples_in(self, part: Part, recording: Recording) -> tuple[Stretch, bool, int, int]:
        first = max(part.first, recording.source.oldest)
        end = min(part.end, recording.source.arrived)
        return part.stretch(self._rate), recording.is_real, first, end


def _feed(reader: Cutter | TrackMeter, recording: Recording) -> None:
    end = reader.needs_until()
    for first in range(reader.needs_from(), end, _BLOCK_SAMPLES):
        reader.feed(recording.source.read(first, min(_BLOCK_SAMPLES, end - first)), first)
