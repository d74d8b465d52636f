# SPDX-License-Identifier: GPL-3.0-or-later
"""The two ways through the samples: for the list of signals, and for each chunk's spectrum."""

from __future__ import annotations

import copy
import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..sparsefft_python import (
    ChunkReport,
    Detector,
    MultiGPUConfig,
    MultiGPUSparseFFT,
    Selection,
    Stretch,
    StretchScan,
)
from ..spectrum import Spectrum
from .chunking import choose_min_burst, detector_min_burst
from .coverage import Coverage
from .errors import OptionError
from .recording import Capture, Recording
from .rows import SPECTRUM_DTYPE, Signal, Track, strongest
from .settings import Settings
from .sources import Held, Source

# A smaller share of a chunk is not worth a warning, or a chunk of its own.
_NOTABLE_TAIL_SHARE = 0.05
_ANALYSED_TAIL_SHARE = 0.005
# Levels are told to a tenth of a dB.
_UNTOLD_DB = 0.05

Warn = Callable[[str], None]


def start_engine(config: MultiGPUConfig) -> MultiGPUSparseFFT:
    """Selects the devices, since only that shows whether the options for them are right."""
    try:
        engine = MultiGPUSparseFFT(config)
        engine.initialize()
    except ValueError as error:
        raise OptionError(str(error)) from error
    return engine


def _what_is_left(source: Source, first: int, count: int) -> NDArray[Any]:
    """Nothing of a file that has shrunk, which the scan notices and tells by itself."""
    try:
        return source.read(first, count)
    except RuntimeError:
        return np.empty(0, source.dtype)


@dataclass
class Step:
    """What is new: how many samples were passed, the chunks, and the signals that ended."""

    samples: int = 0
    spectra: list[Spectrum] = field(default_factory=list)
    signals: list[Signal] = field(default_factory=list)
    # Of those signals, by their ids.
    tracks: dict[int, Track] = field(default_factory=dict)


@dataclass
class Part:
    """What is analysed of a capture."""

    capture: Capture
    first: int
    end: int
    # Of the list of signals, in samples: its chunks, and what it is sure to have.
    fft_size: int = 0
    shortest_burst: int = 0

    def stretch(self, rate: float) -> Stretch:
        """`rate` is the recording's."""
        capture = self.capture
        start, rate = capture.periods_at(self.first) / rate, rate * capture.relative_rate
        utc_seconds = math.nan if capture.utc_seconds is None else capture.utc_seconds
        utc_seconds += (self.first - capture.start) / rate
        return Stretch(self.first, rate, capture.center_freq, start, utc_seconds)


def part_of(signal: Signal, parts: list[Part]) -> Part:
    middle = signal.sample_start + signal.sample_count // 2
    return parts[max(0, bisect_right(parts, middle, key=lambda part: part.first) - 1)]


class Pass(ABC):
    """For each part: begin(), feed() in order, and end(). After the last, conclude()."""

    _part: Part
    _size: int
    _scan: StretchScan

    def __init__(
        self, recording: Recording, config: MultiGPUConfig, settings: Settings, warn: Warn
    ) -> None:
        self.coverage = Coverage(recording.sample_rate or 1.0)
        self.tells_of_nan = True
        self.can_read_again = True
        self._recording, self._config, self._settings = recording, config, settings
        self._warn = warn
        self._engines: dict[int, MultiGPUSparseFFT] = {}
        self._reported_until = 0
        self._was_finite = True
        self._has_told_of_nan = False
        self._has_told_of_range = False

    @abstractmethod
    def begin(self, part: Part, fft_size: int, skippable: int | None) -> None:
        """`skippable` is the length of the whole scan, unless all must be read anyway."""

    def feed(self, samples: Held, count: int, step: Step) -> None:
        self._take(self._scan.feed(*samples, count), step)

    @abstractmethod
    def end(self, position: int, step: Step) -> None:
        """`position` is the sample after the last that was fed."""

    def conclude(self) -> None:
        asked_db, reached_db = self._config.min_snr_db, self.coverage.min_snr_db
        if self._settings.requires_snr and reached_db > asked_db + _UNTOLD_DB:
            self._warn(f"`min_snr_db` ({asked_db:g}) {self._shortfall(reached_db)}")
        asked_db, reached_db = self._config.dynamic_range_db, self.coverage.dynamic_range_db
        if reached_db < asked_db:
            self._warn(
                f"`dynamic_range_db` ({asked_db:g}) is out of reach: "
                f"the heaviest window gives {reached_db:g} dB"
            )

    @abstractmethod
    def _shortfall(self, reached_db: float) -> str: ...

    def engine(self, min_burst: int) -> MultiGPUSparseFFT:
        if min_burst not in self._engines:
            config = self._config
            if config.min_burst != min_burst:
                config = copy.copy(config)
                config.min_burst = min_burst
            # Only the latest is kept, since each holds buffers.
            self._engines = {min_burst: start_engine(config)}
        return self._engines[min_burst]

    def _take(self, reports: list[ChunkReport], step: Step) -> None:
        for report in reports:
            if self._was_finite and not report.finite and self.tells_of_nan:
                self._has_told_of_nan = True
                self._warn(
                    f"the chunk at sample {report.start} holds NaN, infinity or huge values: "
                    "it gets no lines, and nor do any like it that directly follow"
                )
            self._was_finite = report.finite
            if not self._has_told_of_range and (text := report.result.dynamic_range_warning):
                self._has_told_of_range = True
                self._warn(text.replace("dynamic_range_db", "`dynamic_range_db`"))
            self.coverage.add_report(report, self._size)
            self._reported_until = report.start + self._size

    def _drain(self, position: int, takes_tail: bool, step: Step) -> int:
        """With `takes_tail`, one more chunk ends with the last sample. Returns what is left."""
        self._take(self._scan.drain(), step)
        left = position - max(self._reported_until, self._part.first)
        if takes_tail and position - self._part.first >= self._size:
            if left > _ANALYSED_TAIL_SHARE * self._size and self.can_read_again:
                last = self._recording.source.held(position - self._size, self._size)
                self._take(self._scan.add_last_chunk(*last), step)
            left = 0
        return left


class SignalPass(Pass):
    """The engine measures the lines that last, and the detector reads what else it needs."""

    def __init__(
        self, recording: Recording, config: MultiGPUConfig, settings: Settings, warn: Warn
    ) -> None:
        super().__init__(recording, config, settings, warn)
        self._detector = Detector(recording.is_real, config.min_snr_db, settings.selection)
        self._is_clipped = False
        self.engine(0)

    def min_burst_for(self, fft_size: int, skippable: int | None) -> int | None:
        if self._settings.min_burst is not None:
            return self._settings.min_burst
        return detector_min_burst(skippable, fft_size, self._settings.names_size)

    def spectrum(self) -> NDArray[np.void]:
        """Of all the frames that were read so far."""
        columns = self._detector.total_spectrum()
        spectrum = np.empty(len(columns[0]), SPECTRUM_DTYPE)
        for name, column in zip(spectrum.dtype.names or (), columns, strict=True):
            spectrum[name] = column
        return spectrum

    def begin(self, part: Part, fft_size: int, skippable: int | None) -> None:
        self._part, self._size, settings = part, fft_size, self._settings
        min_burst = self.min_burst_for(fft_size, skippable)
        self._detector.configure(settings.hold, min_burst)
        # The ranges keep unwanted lines from using up `sparsity`. A level is judged on the
        # whole signal, which a weak chunk must not split.
        ranges = Selection(settings.selection.search_ranges, settings.selection.ignore_ranges)
        self._scan = StretchScan(
            self.engine(0),
            fft_size,
            self._recording.source.dtype,
            part.stretch(self.coverage.sample_rate),
            ranges,
            self._detector,
            skips=min_burst is not None,
        )
        if skippable is not None:
            self._scan.look_back_with(partial(_what_is_left, self._recording.source))
        part.fft_size = fft_size
        part.shortest_burst = self._detector.shortest_burst() or self._scan.plan().min_burst

    def feed(self, samples: Held, count: int, step: Step) -> None:
        super().feed(samples, count, step)
        self._collect(step)

    def end(self, position: int, step: Step) -> None:
        self._drain(position, True, step)
        self._collect(step)
        self._detector.finish()
        self.coverage.samples_read += self._scan.samples_read()
        # Only these always come together. The others' steps depend on the engine's pace.
        ended_before = len(step.signals)
        self._collect(step)
        step.signals[ended_before:] = strongest(step.signals[ended_before:], 0)
        if (
            (nan := self._scan.first_nan()) is not None
            and self.tells_of_nan
            and not self._has_told_of_nan
        ):
            self._has_told_of_nan = True
            self._warn(f"sample {nan} holds NaN or infinity: signals near it may be missing")
        self.coverage.sample_end = position
        plan = self._scan.plan()
        self.coverage.add_limits(
            self._size,
            str(plan.algorithm),
            min(self._detector.reached_snr_db(), plan.min_snr_db),
            self._part.shortest_burst,
        )

    def _shortfall(self, reached_db: float) -> str:
        return f"is out of reach of these samples: {reached_db:.1f} dB was reached"

    def _collect(self, step: Step) -> None:
        for *row, track in self._detector.ended_rows():
            signal = Signal._make(row)
            step.signals.append(signal)
            step.tracks[signal.id] = track
        # Floats have no full scale of their own.
        stored = self._recording.layout.sample_format
        if stored.is_integer and not self._is_clipped and self._detector.clipped_frames():
            self._is_clipped = True
            self._warn(
                f"the samples clip: they reach the full scale of {stored.name}, "
                "which makes false signals. Lower the receiver's gain"
            )


class ChunkPass(Pass):
    """The engine alone, with a plan that also sees the bursts."""

    def __init__(
        self, recording: Recording, config: MultiGPUConfig, settings: Settings, warn: Warn
    ) -> None:
        super().__init__(recording, config, settings, warn)
        self._left_out = self._parts = 0
        self.engine(settings.min_burst or 0)

    def begin(self, part: Part, fft_size: int, skippable: int | None) -> None:
        self._part, self._size, settings = part, fft_size, self._settings
        self._parts += 1
        min_burst = settings.min_burst
        if min_burst is None:
            min_burst = choose_min_burst(skippable, fft_size, settings.names_size)
        self._scan = StretchScan(
            self.engine(min_burst),
            fft_size,
            self._recording.source.dtype,
            part.stretch(self.coverage.sample_rate),
            settings.selection,
            None,
            skips=True,
        )
        self.coverage.add_plan(self._scan.plan(), fft_size)

    def end(self, position: int, step: Step) -> None:
        self._left_out += self._drain(position, not self._settings.names_size, step)
        self.coverage.samples_read += self._scan.samples_read()

    def conclude(self) -> None:
        super().conclude()
        if self._left_out > _NOTABLE_TAIL_SHARE * self.coverage.fft_size:
            of_each = " of the captures" if self._parts > 1 else ""
            self._warn(
                f"the last {self._left_out} samples{of_each} make no whole chunk, "
                "and get no spectrum"
            )

    def _shortfall(self, reached_db: float) -> str:
        return (
            f"is out of reach of one chunk: {reached_db:.1f} dB was reached, "
            "and a larger `fft_size` goes further"
        )

    def _take(self, reports: list[ChunkReport], step: Step) -> None:
        super()._take(reports, step)
        step.spectra += map(self._spectrum, reports)

    def _spectrum(self, report: ChunkReport) -> Spectrum:
        capture = self._part.capture
        rate = self.coverage.sample_rate * capture.relative_rate
        spectrum = Spectrum.from_report(report, self._size, rate, capture.center_freq)
        if capture.utc_seconds is None or capture.utc_seconds < 0:
            return spectrum
        whole, fraction = divmod(capture.utc_seconds, 1)
        fraction += (report.start - capture.start) / rate
        return replace(spectrum, rx_time=(int(whole) + math.floor(fraction), fraction % 1))
