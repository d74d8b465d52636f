# SPDX-License-Identifier: GPL-3.0-or-later
"""One chunk's detections, lines and bands in Hz, as NumPy arrays."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import MISSING, dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .sparsefft_python import DETECTION_DTYPE, ChunkReport
from .tables import data_frame, detections_html

TAG_KEY = "sparse_fft"


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The dictionary of a `spectrum` message or a `sparse_fft` tag, a field for each key."""

    start: int
    fft_size: int
    estimated_sparsity: int
    sample_rate: float
    center_freq: float
    noise_db: float
    min_snr_db: float
    frequencies: NDArray[np.float64]
    amplitudes: NDArray[np.complex64]
    power_db: NDArray[np.float32]
    snr_db: NDArray[np.float32]
    band_low: NDArray[np.float64]
    band_high: NDArray[np.float64]
    band_power_db: NDArray[np.float32]
    floor_db: NDArray[np.float32]
    rx_time: tuple[int, float] | None = None
    frame_size: int | None = None
    # None in a message from a release that had none.
    detections: NDArray[np.void] | None = None
    # From a detector, in dBFS in 1 Hz. Channel i is at measured_low + i * measured_step Hz.
    measured_mean_db: NDArray[np.float32] | None = None
    measured_max_db: NDArray[np.float32] | None = None
    measured_low: float | None = None
    measured_step: float | None = None

    def __repr__(self) -> str:
        return (
            f"<Spectrum of {self.fft_size} samples from {self.start}, centre "
            f"{self.center_freq:,.12g} Hz: {len(self.frequencies)} lines, "
            f"{len(self.band_low)} bands, noise {self.noise_db:.1f} dBFS>"
        )

    def _repr_html_(self) -> str | None:
        return None if self.detections is None else detections_html(repr(self), self.detections)

    def to_pandas(self) -> Any:
        """The detections as a pandas DataFrame."""
        if self.detections is None:
            raise ValueError("this spectrum comes from a release that sent no detections")
        return data_frame(self.detections)

    @classmethod
    def from_report(
        cls, report: ChunkReport, fft_size: int, sample_rate: float, center_freq: float
    ) -> Spectrum:
        """What the analyzer block would send for a chunk of a `ChunkStream`."""
        result = report.result
        low, high, band_power_db = result.bands.T
        return cls(
            start=report.start,
            fft_size=fft_size,
            estimated_sparsity=result.estimated_sparsity,
            sample_rate=sample_rate,
            center_freq=center_freq,
            noise_db=result.noise_db,
            min_snr_db=result.min_snr_db,
            frequencies=center_freq + sample_rate * result.frequencies,
            amplitudes=result.amplitudes.astype(np.complex64),
            power_db=(20 * np.log10(np.abs(result.amplitudes))).astype(np.float32),
            snr_db=result.snr_db.astype(np.float32),
            band_low=center_freq + sample_rate * low,
            band_high=center_freq + sample_rate * high,
            band_power_db=band_power_db.astype(np.float32),
            floor_db=result.floor_db.astype(np.float32),
            frame_size=result.frame_size,
            detections=_in_hz(result.detections, sample_rate, center_freq),
        )


def _in_hz(rows: NDArray[np.void], sample_rate: float, center_freq: float) -> NDArray[np.void]:
    for name in ("frequency", "bandwidth", "frequency_error", "bandwidth_error"):
        rows[name] *= sample_rate
    for name in ("drift", "drift_error"):
        rows[name] *= sample_rate * sample_rate
    rows["frequency"] += center_freq
    return rows


def _rows_of(columns: Any) -> NDArray[np.void]:
    try:
        arrays = [columns[name] for name in DETECTION_DTYPE.names or ()]
        return np.asarray(np.rec.fromarrays(arrays, dtype=DETECTION_DTYPE), DETECTION_DTYPE)
    except (LookupError, TypeError, ValueError) as error:
        raise ValueError(
            f"detections must be a dictionary of equally long vectors: {error!r}"
        ) from error


def spectrum_from_message(message: Any) -> Spectrum:
    """Reads a PMT from an analyzer's `spectrum` port."""
    # Not at the top, since the rest needs no GNU Radio.
    import pmt

    if not pmt.is_dict(message):
        raise ValueError(f"the message ({message}) must be an analyzer's dictionary")
    values = {}
    for field in fields(Spectrum):
        value = pmt.dict_ref(message, pmt.intern(field.name), pmt.PMT_NIL)
        if not pmt.is_null(value):
            values[field.name] = pmt.to_python(value)
        elif field.default is MISSING:
            raise ValueError(f"the message is not an analyzer's: it has no key {field.name}")
    if "detections" in values:
        values["detections"] = _rows_of(values["detections"])
    return Spectrum(**values)


def spectrum_from_tag(tag: Any) -> Spectrum:
    """Reads a `sparse_fft` stream tag."""
    if str(tag.key) != TAG_KEY:
        raise ValueError(f"the tag's key ({tag.key}) must be {TAG_KEY}")
    return spectrum_from_message(tag.value)


def spectra_from_tags(tags: Iterable[Any]) -> list[Spectrum]:
    """Reads the `sparse_fft` tags among any others, such as those of a vector sink."""
    return [spectrum_from_tag(tag) for tag in tags if str(tag.key) == TAG_KEY]
