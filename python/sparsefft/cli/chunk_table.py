# SPDX-License-Identifier: GPL-3.0-or-later
"""The table of --per-chunk: a row for each line and band of each chunk."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from .. import Spectrum
from ..recordings import Recording
from ..recordings.wording import fixed
from .row_file import Rows

_LAYOUT = "{:>10}  {:<5} {:>31}  {:>12}  {:>8}"
_Row = tuple[str, str, str, str]


def _unlisted(kind: str, count: int) -> Iterator[_Row]:
    if count:
        yield kind, f"{count} weaker: raise --sparsity", "", ""


class ChunkTable:
    """Prints Hz and seconds, or without a sample rate, cycles per sample and samples."""

    def __init__(self, out: Rows, fft_size: int, recording: Recording, most_bands: int) -> None:
        self._out, self._recording, sample_rate = out, recording, recording.sample_rate
        self._most_bands = most_bands
        self._rate = sample_rate or 1.0
        self._time_unit, self._frequency_unit = (
            ("s", "Hz") if sample_rate else ("samples", "cycles/sample")
        )
        # Frequencies to about a tenth of a bin, and times to a hundredth of a chunk.
        bin_digits = math.ceil(math.log10(fft_size) - math.log10(self._rate))
        self._frequency_digits = max(1, bin_digits + 1)
        self._time_digits = max(0, 2 - bin_digits) if sample_rate else 0

    def _frequency(self, value: float) -> str:
        return fixed(value, self._frequency_digits)

    def _line_rows(self, spectrum: Spectrum) -> Iterator[_Row]:
        for line in np.argsort(spectrum.frequencies):
            frequency = self._frequency(spectrum.frequencies[line])
            yield (
                "line",
                frequency,
                f"{spectrum.power_db[line]:.1f}",
                f"{spectrum.snr_db[line]:.1f}",
            )
        yield from _unlisted("line", spectrum.estimated_sparsity - len(spectrum.frequencies))

    def _band_rows(self, spectrum: Spectrum) -> Iterator[_Row]:
        strongest = np.argsort(-spectrum.band_power_db)[: self._most_bands]
        for band in np.sort(strongest):
            low, high = map(
                self._frequency, (spectrum.band_low[band], spectrum.band_high[band])
            )
            yield "band", f"{low} to {high}", f"{spectrum.band_power_db[band]:.1f}", ""
        yield from _unlisted("band", len(spectrum.band_low) - len(strongest))

    def begin(self) -> None:
        start, frequency = f"at ({self._time_unit})", f"frequency ({self._frequency_unit})"
        self._out.write(
            _LAYOUT.format(start, "kind", frequency, "power (dBFS)", "SNR (dB)") + "\n"
        )

    def write(self, spectrum: Spectrum) -> None:
        rows = [
            *self._line_rows(spectrum),
            *self._band_rows(spectrum),
            ("noise", "", f"{spectrum.noise_db:.1f}", ""),
        ]
        seconds = self._recording.periods_at(spectrum.start) / self._rate
        start = f"{seconds:.{self._time_digits}f}"
        lines = (_LAYOUT.format("" if index else start, *row) for index, row in enumerate(rows))
        self._out.write("".join(line.rstrip() + "\n" for line in lines))
