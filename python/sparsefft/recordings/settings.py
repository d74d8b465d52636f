# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of a scan, beyond the engine's and the recording's."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..sparsefft_python import MAX_FFT_SIZE, MIN_FFT_SIZE, MultiGPUConfig, Selection
from .errors import OptionError, require_amount, require_positive


def make_selection(**options: Any) -> Selection:
    try:
        return Selection(**options)
    except ValueError as error:
        raise OptionError(str(error)) from error


@dataclass(frozen=True)
class Settings:
    """Times are in seconds and `resolution` in Hz, or without a rate, in samples and cycles."""

    fft_size: int | None = None
    resolution: float | None = None
    start: float = 0
    duration: float | None = None
    hold: float | None = None
    # None: to suit the recording.
    min_burst: int | None = None
    selection: Selection = field(default_factory=Selection)
    # The user named `min_snr_db`, and is told if it is not reached.
    requires_snr: bool = False

    def __post_init__(self) -> None:
        if self.fft_size is not None and self.resolution is not None:
            raise OptionError("give `fft_size` or `resolution`, not both")
        require_positive("resolution", self.resolution)
        require_amount("start", self.start)
        require_positive("duration", self.duration)
        require_amount("hold", self.hold)

    @property
    def names_size(self) -> bool:
        return self.fft_size is not None or self.resolution is not None

    def named_fft_size(self, config: MultiGPUConfig, sample_rate: float | None) -> int | None:
        size = self.fft_size
        if self.resolution is not None:
            if sample_rate is None:
                raise OptionError(
                    "`resolution` needs `sample_rate`, which the file does not give"
                )
            if not MIN_FFT_SIZE <= sample_rate / self.resolution <= MAX_FFT_SIZE:
                raise OptionError(
                    f"`resolution` ({self.resolution:g}) must be from "
                    f"{sample_rate / MAX_FFT_SIZE:g} to {sample_rate / MIN_FFT_SIZE:g} Hz"
                )
            size = round(sample_rate / self.resolution)
        if size is None:
            return None
        try:
            config.validate(size)
        except ValueError as error:
            raise OptionError(str(error)) from error
        return int(size)

    def span(self, sample_rate: float | None) -> tuple[int, int]:
        """The first sample, and the one after the last."""
        rate, never = sample_rate or 1, 1 << 62
        first = round(min(self.start * rate, never))
        count = self.duration * rate if self.duration else never
        return first, first + round(min(count, never))
