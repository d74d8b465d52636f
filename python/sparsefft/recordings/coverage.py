# SPDX-License-Identifier: GPL-3.0-or-later
"""What a run has looked at, and what it could have seen."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from ..sparsefft_python import ChunkReport, PlanSummary, SparseFFTResult
from ..spectrum import Spectrum


@dataclass
class Coverage:
    """Where captures differ, the limits are those of the worst."""

    # 1 where it is not known.
    sample_rate: float
    chunks: int = 0
    # From the first chunk's first sample to the one after the last chunk.
    sample_start: int = 0
    sample_end: int = 0
    fft_size: int = 0
    algorithm: str = ""
    # The weakest line, over the noise, and the shortest burst, in samples.
    min_snr_db: float = -math.inf
    min_burst: int = 0
    # The most lines that a chunk had beyond `sparsity`.
    unlisted_lines: int = 0
    _noise_sum_db: float = field(default=0, repr=False)
    _finite_chunks: int = field(default=0, repr=False)
    # Distinct samples, by the engine and the detector together.
    samples_read: int = 0
    # What the engine's window reaches.
    dynamic_range_db: float = math.nan

    @property
    def resolution(self) -> float:
        return self.sample_rate / self.fft_size

    @property
    def noise_db(self) -> float:
        """The mean over the chunks."""
        return self._noise_sum_db / self._finite_chunks if self._finite_chunks else math.nan

    def add_limits(
        self, fft_size: int, algorithm: str, min_snr_db: float, min_burst: int
    ) -> None:
        if not 0 < self.fft_size <= fft_size:
            self.fft_size, self.algorithm = fft_size, algorithm
        self.min_snr_db = max(self.min_snr_db, min_snr_db)
        self.min_burst = max(self.min_burst, min_burst)

    def add_plan(self, plan: PlanSummary, fft_size: int) -> None:
        self.add_limits(fft_size, str(plan.algorithm), plan.min_snr_db, plan.min_burst)

    def add_chunk(self, spectrum: Spectrum) -> None:
        self._add(spectrum.start, spectrum.fft_size, spectrum)

    def add_report(self, report: ChunkReport, fft_size: int) -> None:
        self.dynamic_range_db = report.result.dynamic_range_db
        self._add(report.start, fft_size, report.result)

    def _add(self, start: int, fft_size: int, found: Spectrum | SparseFFTResult) -> None:
        if self.chunks == 0:
            self.sample_start = start
        self.chunks += 1
        self.sample_end = start + fft_size
        unlisted = found.estimated_sparsity - len(found.frequencies)
        self.unlisted_lines = max(self.unlisted_lines, unlisted)
        if math.isfinite(found.noise_db):
            self._noise_sum_db += found.noise_db
            self._finite_chunks += 1
