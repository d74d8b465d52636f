# SPDX-License-Identifier: GPL-3.0-or-later
"""What a header or a metadata file says of the samples."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from .formats import SampleFormat

MAX_CHANNELS = 1024
# Far from any real rate. Much further, times and drifts overflow.
SAMPLE_RATE_FLOOR, SAMPLE_RATE_CEILING = 1e-12, 1e30


@dataclass
class Stretch:
    """Samples that were taken without a gap or a retune."""

    # Each is (first byte, samples).
    runs: list[tuple[int, int]]
    center_freq: float | None = None
    utc_seconds: float | None = None
    # None for the layout's.
    sample_rate: float | None = None


@dataclass
class Layout:
    sample_format: SampleFormat
    stretches: list[Stretch] = field(default_factory=list)
    # Where the other fields come from, for people.
    origin: str = ""
    channels: int = 1
    sample_rate: float | None = None
    # Whether two real channels are taken as I and Q.
    is_wav: bool = False
    # The runs are in what libsndfile decodes of the file.
    is_compressed: bool = False
    # The samples are within a compressed file or an archive.
    is_packed: bool = False
    metadata_path: Path | None = None
    warnings: list[str] = field(default_factory=list)

    @property
    def stride_bytes(self) -> int:
        return self.channels * self.sample_format.parts * self.sample_format.part_bytes

    @property
    def runs(self) -> list[tuple[int, int]]:
        return [run for stretch in self.stretches for run in stretch.runs if run[1]]

    def last_run(self, path: Path, first_byte: int, end_byte: int) -> tuple[int, int]:
        count, spare_bytes = divmod(max(0, end_byte - first_byte), self.stride_bytes)
        if spare_bytes:
            text = f"{path} ends with part of a sample, which is ignored"
            self.warnings += [text] * (text not in self.warnings)
        return first_byte, count
