# SPDX-License-Identifier: GPL-3.0-or-later
"""An open recording."""

from __future__ import annotations

from bisect import bisect_right
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from .layout import Layout
from .sources import ArraySource, Source
from .wording import printable, quantity, utc_text


@dataclass(frozen=True)
class Capture:
    """Samples at one tuning and rate, without a gap. No chunk or signal spans two."""

    start: int
    # None for a pipe.
    length: int | None
    center_freq: float = 0.0
    # Of its first sample, since 1970.
    utc_seconds: float | None = None
    # Its rate over the recording's, which is the first capture's.
    relative_rate: float = 1
    # How many of the recording's sample periods other rates have added before it.
    lag: float = 0

    def periods_at(self, sample: int) -> float:
        """The time from the file's first sample, in the recording's sample periods."""
        return self.start + self.lag + (sample - self.start) / self.relative_rate


@dataclass
class Recording:
    # Of the samples. None for standard input and for an array.
    path: Path | None
    # None where nothing says.
    sample_rate: float | None
    captures: list[Capture]
    source: Source
    layout: Layout
    # The places of I and Q, or of the real sample, among the numbers of an instant.
    wanted_parts: tuple[int, ...]
    conjugate: bool
    # Where `format`, `sample_rate`, `center_freq` and `utc_seconds` came from.
    origins: dict[str, str]
    warnings: list[str]
    _resources: ExitStack = field(repr=False)
    # The oscillator's error, which `sample_rate` and the captures' centres allow for.
    ppm: float = 0

    def __repr__(self) -> str:
        return f"<Recording of {printable(self.name)}: {self.describe().replace('`', '')}>"

    @property
    def name(self) -> str:
        if isinstance(self.source, ArraySource):
            return "the array"
        return str(self.path or "standard input")

    @property
    def is_real(self) -> bool:
        return len(self.wanted_parts) == 1

    @property
    def channel_text(self) -> str:
        """Empty where there is no choice."""
        layout, parts = self.layout, self.wanted_parts
        if layout.channels == 1:
            return ""
        if len(parts) > layout.sample_format.parts:
            return f"channels {parts[0]} and {parts[1]} as I and Q"
        return f"channel {parts[0] // layout.sample_format.parts} of {layout.channels}"

    def capture_at(self, sample: int) -> Capture:
        return self.captures[bisect_right(self.captures, sample, key=lambda one: one.start) - 1]

    def periods_at(self, sample: int) -> float:
        return self.capture_at(sample).periods_at(sample)

    def sample_at(self, periods: float) -> int:
        """The inverse of periods_at()."""
        index = bisect_right(self.captures, periods, key=lambda one: one.start + one.lag)
        capture = self.captures[index - 1]
        since = periods - capture.start - capture.lag
        return capture.start + min(round(since * capture.relative_rate), 1 << 62)

    def as_stated(self, hz: float) -> float:
        """A true rate or centre as the receiver gave it."""
        return float(f"{hz / (1 + self.ppm / 1e6):.14g}") if self.ppm else hz

    def describe(self) -> str:
        """What is assumed, and from where."""
        details = [self.layout.sample_format.name, self.channel_text]
        facts = {"format": " with ".join(filter(None, details))}
        if self.sample_rate:
            facts["sample_rate"] = quantity(self.as_stated(self.sample_rate), "S/s")
            if any(capture.relative_rate != 1 for capture in self.captures):
                facts["sample_rate"] += " at first"
        centres = [self.as_stated(capture.center_freq) for capture in self.captures]
        low, high = min(centres), max(centres)
        facts["center_freq"] = f"centre {quantity(low, 'Hz')}"
        if high > low:
            facts["center_freq"] += f" to {quantity(high, 'Hz')}"
        if len(self.captures) > 1:
            facts["center_freq"] += f" in {len(self.captures):,} captures"
        if (start := self.captures[0].utc_seconds) is not None:
            facts["utc_seconds"] = f"start {utc_text(start, 3)}"

        by_origin: dict[str, list[str]] = {}
        for key, origin in self.origins.items():
            if key in facts:
                by_origin.setdefault(origin, []).append(facts[key])
        clauses = [f"{', '.join(texts)} from {origin}" for origin, texts in by_origin.items()]
        if self.conjugate:
            clauses.append("Q inverted")
        if self.ppm:
            clauses.append(f"corrected by {self.ppm:+g} ppm")
        if self.sample_rate and "center_freq" not in self.origins:
            clauses.append("no centre frequency, so 0 Hz")
        return "; ".join(clauses)

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Recording:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
