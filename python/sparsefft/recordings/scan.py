# SPDX-License-Identifier: GPL-3.0-or-later
"""Takes a recording, a step at a time, through the passes that are asked for."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from ..sparsefft_python import MIN_FFT_SIZE, MultiGPUConfig
from .chunking import USUAL_CHUNKS, dividing_fft_size, sampled_fft_size, wanted_fft_size
from .errors import OptionError
from .passes import ChunkPass, Part, Pass, SignalPass, Step, Warn
from .recording import Recording
from .settings import Settings
from .sources import FileSource, PipeSource
from .waterfall import Waterfall

# Between two looks at whether to stop.
_STEP_SAMPLES = 1 << 20

NO_SPECTRUM = "the fast scan measures no spectrum: give a `min_burst` above 0"


class Scan:
    """Call begin(), which refuses what cannot be done, and then go through steps()."""

    def __init__(
        self,
        recording: Recording,
        config: MultiGPUConfig,
        settings: Settings,
        warn: Warn,
        *,
        lists_signals: bool = True,
        lists_chunks: bool = False,
        draws: bool = False,
    ) -> None:
        self.recording = recording
        self.waterfall: Waterfall | None = None
        self.parts: list[Part] = []
        # The samples to go through. None for a pipe that goes on.
        self.length: int | None = None
        self.is_stopped = False
        # The file has shrunk or failed, and the scan has ended where it could read no more.
        self.is_cut_short = False

        self._source = recording.source
        self._config = config
        self._settings = settings
        self._warn = warn
        self._draws = draws
        self._named_size = settings.named_fft_size(config, recording.sample_rate)
        self._passes: list[Pass] = [
            kind(recording, config, settings, warn)
            for kind, is_wanted in ((SignalPass, lists_signals), (ChunkPass, lists_chunks))
            if is_wanted
        ]
        for one in self._passes[:-1]:
            one.tells_of_nan = False
        # The same, unless both signals and chunks are listed.
        self.coverage = self._passes[0].coverage
        self.chunk_coverage = self._passes[-1].coverage

    def stop(self) -> None:
        """Ends the scan as if the recording ended here. A signal handler may call it."""
        self.is_stopped = True

    def begin(self) -> None:
        recording, overlap = self.recording, self._config.chunk_overlap
        first, end = map(recording.sample_at, self._settings.span(recording.sample_rate))
        # A pipe that ends within this many samples is analysed as its file would be.
        usual = USUAL_CHUNKS * wanted_fft_size(None, recording.sample_rate, overlap)
        lead_end = min(end, first + (self._named_size or usual))
        while isinstance(self._source, PipeSource) and self._awaits(lead_end):
            self._source.receive(first)
        if self._source.has_ended or self.is_stopped:
            end = min(end, self._source.arrived)

        parts = [
            Part(one, max(first, one.start), min(end, one.start + (one.length or end)))
            for one in recording.captures
        ]
        lengths = [max(0, part.end - part.first) for part in parts]
        self._require_enough(max(lengths), first)
        shortest = max(MIN_FFT_SIZE, overlap + 1)
        self.parts = [part for part in parts if part.end - part.first >= shortest]
        if self._source.has_ended or self.is_stopped or self._settings.duration:
            self.length = sum(part.end - part.first for part in self.parts)
        if self._draws:
            self.waterfall = Waterfall(recording, self.length)
        self._warn_at_start([length for length in lengths if length], shortest)

    def steps(self) -> Iterator[Step]:
        for part in self.parts:
            yield from self._steps_in(part)
            if self.is_stopped or self.is_cut_short:
                return
        if isinstance(self._source, PipeSource) and self._source.ends_in_a_sample:
            self._warn(f"{self.recording.name} ends with part of a sample, which is ignored")
        for one in self._passes:
            one.conclude()

    @property
    def measures_spectrum(self) -> bool:
        """Known after begin(). It takes the detector's frames, which a fast scan lacks."""
        one = self._passes[0]
        return isinstance(one, SignalPass) and all(
            one.min_burst_for(self._fft_size_for(part), self._skippable) != 0
            for part in self.parts
        )

    def spectrum(self) -> NDArray[np.void]:
        one = self._passes[0]
        if not (isinstance(one, SignalPass) and self.measures_spectrum):
            raise OptionError(NO_SPECTRUM)
        return one.spectrum()

    @property
    def _skippable(self) -> int | None:
        return None if isinstance(self._source, PipeSource) else self.length

    def _awaits(self, end: int) -> bool:
        return self._source.arrived < end and not self._source.has_ended and not self.is_stopped

    def _require_enough(self, longest: int, first: int) -> None:
        name, total, overlap = (
            self.recording.name,
            self._source.arrived,
            self._config.chunk_overlap,
        )
        if total == 0:
            raise ValueError(f"{name} is empty")
        if first >= total:
            rate = self.recording.sample_rate
            raise OptionError(
                f"`start` ({self._settings.start:g}) is past the end of {name}, "
                + (
                    f"at {self.recording.periods_at(total) / rate:g} s"
                    if rate
                    else f"at sample {total}"
                )
            )
        if longest < MIN_FFT_SIZE:
            where = "" if longest == total else " in the longest capture to analyse"
            raise ValueError(f"{name} has {longest} samples{where}: it needs {MIN_FFT_SIZE}")
        if longest <= overlap:
            raise ValueError(
                f"chunk_overlap ({overlap}) must be smaller than the file ({longest} samples)"
            )

    def _warn_at_start(self, lengths: list[int], shortest: int) -> None:
        for text in self.recording.warnings:
            self._warn(text)
        if self.recording.sample_rate is None:
            self._warn("without `sample_rate`, frequencies are in cycles per sample")
        if skipped := sum(length < shortest for length in lengths):
            self._warn(f"{skipped} capture(s) of under {shortest} samples are left out")
        least = min(length for length in lengths if length >= shortest)
        if least < (self._named_size or 0):
            what = "the file" if len(lengths) == 1 else "a capture"
            option = "`fft_size`" if self._settings.fft_size else "`resolution` needs"
            self._warn(f"{what} is shorter than {option}: using its {least} samples")

    def _fft_size_for(self, part: Part) -> int:
        length, overlap = part.end - part.first, self._config.chunk_overlap
        if self._named_size:
            return min(self._named_size, length)
        size = wanted_fft_size(self.length, self.recording.sample_rate, overlap)
        size = sampled_fft_size(size, self.length, self._settings.min_burst)
        return size if self.length is None else dividing_fft_size(size, length, overlap)

    def _steps_in(self, part: Part) -> Iterator[Step]:
        source, size = self._source, self._fft_size_for(part)
        for one in self._passes:
            one.begin(part, size, self._skippable)

        position = part.first
        # What was read ahead of a stop is still analysed.
        while position < part.end and (position == part.first or not self.is_stopped):
            if isinstance(source, PipeSource) and self._awaits(position + 1):
                source.receive(position - size)
            count = (
                min(part.end, source.arrived, position + max(size, _STEP_SAMPLES)) - position
            )
            if count == 0 and source.has_ended:
                break
            step = Step(self._readable(position, count))
            if step.samples < count:
                self._cut_short(part, position + step.samples)
            with self._ended_by_a_lost_file(part, position, step.samples):
                samples = source.held(position, step.samples)
                for one in self._passes:
                    one.feed(samples, step.samples, step)
                if self.waterfall:
                    self.waterfall.extend(part.capture, part.first, position + step.samples)
                position += step.samples
            yield step

        step = Step()
        if not self.is_cut_short and not self._readable(position - 1, 1):
            self._cut_short(part, position)
        for one in self._passes:
            one.can_read_again = not self.is_cut_short
            one.end(position, step)
        yield step

    def _readable(self, first: int, count: int) -> int:
        """How many of these samples are still there. A recorder may have truncated its file."""

        def is_gone(offset: int) -> bool:
            try:
                self._source.read(first + offset, 1)
            except RuntimeError:
                return True
            return False

        if count and isinstance(self._source, FileSource) and is_gone(count - 1):
            return bisect_left(range(count), True, key=is_gone)
        return count

    @contextmanager
    def _ended_by_a_lost_file(self, part: Part, first: int, count: int) -> Iterator[None]:
        """For a file that shrinks while these samples are read."""
        try:
            yield
        except RuntimeError:
            if self._readable(first, count) == count:
                raise
            self._cut_short(part, first)

    def _cut_short(self, part: Part, end: int) -> None:
        part.end = end
        if not self.is_cut_short:
            self.is_cut_short = True
            rate = self.recording.sample_rate
            self._warn(
                f"{self.recording.name} has shrunk, or can no longer be read: the scan ends "
                + (f"at {end / rate:g} s" if rate else f"at sample {end}")
            )
