# SPDX-License-Identifier: GPL-3.0-or-later
"""A recording's signals in one call."""

from __future__ import annotations

import operator
import os
import warnings
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, SupportsIndex, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..sparsefft_python import MultiGPUConfig
from ..spectrum import Spectrum
from ..tables import Columns, aligned, data_frame, html_table, left_out
from .channels import channels_of
from .coverage import Coverage
from .cutouts import Cutout, SignalReader
from .errors import OptionError
from .opening import open_recording
from .passes import Part
from .recording import Recording
from .revisit import Revisit
from .rows import LISTED_SIGNALS, SIGNAL_DTYPE, TRACK_DTYPE, Signal, Track, strongest
from .scan import NO_SPECTRUM, Scan
from .settings import Settings, make_selection
from .signal_columns import signal_columns
from .sources import PipeSource
from .waterfall import Waterfall
from .wording import printable

_Value = TypeVar("_Value")


@dataclass
class _OnDemand(Generic[_Value]):
    """Made at the first call, unless it is given. Unlike functools.cache, it can be pickled."""

    make: Callable[[], _Value] | None = None
    value: _Value | None = None

    def __call__(self) -> _Value:
        if self.value is None:
            assert self.make
            self.value = self.make()
        return self.value


@dataclass(frozen=True, eq=False)
class Analysis:
    # A structured array in order of time, such that `signals["frequency"]` is a column.
    signals: NDArray[np.void]
    coverage: Coverage
    # Closed by now. It tells what was assumed.
    recording: Recording = field(repr=False)
    _spectra: Callable[[], list[Spectrum]] = field(repr=False)
    _waterfall: Callable[[], Waterfall] = field(repr=False)
    _reader: SignalReader = field(repr=False)
    _parts: list[Part] = field(repr=False)
    # By id. They stay as they are if the user sorts or edits `signals`.
    _rows: dict[int, Signal] = field(repr=False)
    _tracks: dict[int, Track] = field(repr=False)
    # None after a fast scan.
    _spectrum: NDArray[np.void] | None = field(repr=False)

    def __repr__(self) -> str:
        caption, columns, footnote = self._table()
        return "\n".join(filter(None, [caption, *aligned(columns), footnote]))

    def _repr_html_(self) -> str:
        return html_table(*self._table())

    def to_pandas(self) -> Any:
        """`signals` as a pandas DataFrame."""
        return data_frame(self.signals)

    @property
    def spectra(self) -> list[Spectrum]:
        """One for each chunk. The first use reads the file or the array again."""
        return self._spectra()

    def plot(self, max_signals: int = LISTED_SIGNALS) -> Any:
        """A Matplotlib figure with the strongest signals, or for 0, all."""
        from .plot import draw, moves

        signals = strongest([Signal(*row) for row in self.signals.tolist()], max_signals)
        tracks = self._tracks | {
            signal.id: self._fine_track(signal)
            for signal in signals
            if moves(signal, self._tracks[signal.id])
        }
        return draw(self.recording, self.coverage, self._waterfall(), signals, tracks)

    def extract(
        self,
        id: SupportsIndex,
        *,
        follow: bool = False,
        bandwidth: float | None = None,
        max_samples: int | None = None,
    ) -> Cutout:
        """One transmission, mixed to 0 Hz, filtered and decimated. It reads the samples again.

        `follow` takes its drift out too. `bandwidth` is the width to keep, in place of its
        own. It is cut short after `max_samples` of its own samples, 2^24 by default.
        """
        signal = self._row(id)
        track = self._fine_track(signal) if follow else None
        cutout = self._reader.cut_out(signal, track, bandwidth, max_samples)
        if cutout is None:
            raise ValueError(
                f"signal {signal.id} has left the pipe: analyse a file, or use "
                "`gr_sparsefft analyze --extract`, which cuts each signal out as it ends"
            )
        return cutout

    def track(self, id: SupportsIndex) -> NDArray[np.void]:
        """One transmission's `frequency` and `power_db` against `time`."""
        return self._fine_track(self._row(id)).view(TRACK_DTYPE).flatten()

    def spectrum(self) -> NDArray[np.void]:
        """The measured `mean_db` and `max_db` at each `frequency`, in dBFS in 1 Hz."""
        if self._spectrum is None:
            raise OptionError(NO_SPECTRUM)
        return self._spectrum.copy()

    def channels(self) -> NDArray[np.void]:
        """A row for each frequency in use, with its `count` and its `occupancy`."""
        signals = list(self._rows.values())
        return channels_of(signals, self._parts, self.coverage, self.recording.is_real)

    def _table(self) -> tuple[str, Columns, str]:
        signals = [Signal(*row) for row in self.signals.tolist()]
        listed = strongest(signals, LISTED_SIGNALS)
        return (
            f"{len(signals):,} signal(s) in {printable(self.recording.name)}",
            signal_columns(listed, self.coverage, self.recording.sample_rate is not None),
            left_out(len(signals) - len(listed), "signals"),
        )

    def _fine_track(self, signal: Signal) -> Track:
        return self._reader.fine_track(signal, self._tracks[signal.id])

    def _row(self, id: SupportsIndex) -> Signal:
        try:
            return self._rows[operator.index(id)]
        except (KeyError, TypeError):
            known = f"{min(self._rows)} to {max(self._rows)}" if self._rows else "it is empty"
            raise OptionError(f"id ({id!r}) must be one of signals['id']: {known}") from None


def analyze(
    path: str | os.PathLike[str] | ArrayLike,
    *,
    format: str | None = None,
    sample_rate: float | None = None,
    center_freq: float | None = None,
    channel: int | Sequence[int] | None = None,
    conjugate: bool = False,
    ppm: float = 0,
    start: float = 0,
    duration: float | None = None,
    fft_size: int | None = None,
    resolution: float | None = None,
    hold: float | None = None,
    min_power_db: float | None = None,
    ignore_dc: bool = False,
    search_ranges: ArrayLike | None = None,
    ignore_ranges: ArrayLike | None = None,
    search_range: ArrayLike | None = None,
    ignore_range: ArrayLike | None = None,
    **engine_options: Any,
) -> Analysis:
    """Lists the transmissions in a recording, or in an array of samples.

    It does what `gr_sparsefft analyze` does, with its flags as keywords. The ranges go by
    their flags' names and by the analyzer block's, which end in s.
    """
    if "normalization" in engine_options:
        raise OptionError("normalization scales only `values`, which no result here holds")
    config = MultiGPUConfig(**engine_options)
    named = engine_options.keys()
    settings = Settings(
        fft_size,
        resolution,
        start,
        duration,
        hold,
        config.min_burst if named & {"min_burst", "base_config"} else None,
        make_selection(
            search_ranges=_ranges("search_range", search_range, search_ranges),
            ignore_ranges=_ranges("ignore_range", ignore_range, ignore_ranges),
            ignore_dc=ignore_dc,
            min_power_db=min_power_db,
        ),
        requires_snr=bool(named & {"min_snr_db", "base_config"}),
    )
    cautions: list[str] = []
    with open_recording(
        path,
        format=format,
        sample_rate=sample_rate,
        center_freq=center_freq,
        channel=channel,
        conjugate=conjugate,
        ppm=ppm,
        enable_double_precision=config.enable_double_precision,
    ) as recording:
        found = _analysis_of(recording, config, settings, cautions.append)
    for text in cautions:
        warnings.warn(text, stacklevel=2)
    return found


def _ranges(option: str, *spellings: ArrayLike | None) -> ArrayLike:
    given = [ranges for ranges in spellings if ranges is not None]
    if len(given) > 1:
        raise OptionError(f"give {option} or {option}s, not both")
    return given[0] if given else ()


def _analysis_of(
    recording: Recording,
    config: MultiGPUConfig,
    settings: Settings,
    warn: Callable[[str], None],
) -> Analysis:
    # A pipe cannot be read again, so all is made at once.
    is_pipe = isinstance(recording.source, PipeSource)
    scan = Scan(recording, config, settings, warn, lists_chunks=is_pipe, draws=is_pipe)
    scan.begin()
    spectra, signals = [], []
    tracks: dict[int, Track] = {}
    for step in scan.steps():
        spectra += step.spectra
        signals += step.signals
        tracks |= step.tracks
    analysis = partial(
        Analysis,
        np.array(strongest(signals, 0), SIGNAL_DTYPE),
        scan.coverage,
        recording,
        _parts=scan.parts,
        _rows={signal.id: signal for signal in signals},
        _tracks=tracks,
        _spectrum=scan.spectrum() if scan.measures_spectrum else None,
    )
    rate = scan.coverage.sample_rate
    if waterfall := scan.waterfall:
        reader = SignalReader(partial(_as_it_is, recording), scan.parts, rate)
        return analysis(_OnDemand(value=spectra), _OnDemand(value=waterfall), reader)
    revisit = Revisit(recording)
    return analysis(
        _OnDemand(partial(_spectra_of, revisit, config, settings)),
        _OnDemand(partial(_waterfall_of, revisit, scan.parts)),
        SignalReader(revisit.opened, scan.parts, rate),
    )


def _as_it_is(recording: Recording) -> nullcontext[Recording]:
    return nullcontext(recording)


def _spectra_of(revisit: Revisit, config: MultiGPUConfig, settings: Settings) -> list[Spectrum]:
    with revisit.opened() as recording:
        cautions: list[str] = []
        scan = Scan(
            recording, config, settings, cautions.append, lists_signals=False, lists_chunks=True
        )
        scan.begin()
        # Those so far were given with the signals.
        cautions.clear()
        spectra = [spectrum for step in scan.steps() for spectrum in step.spectra]
    for text in cautions:
        warnings.warn(text, stacklevel=3)
    return spectra


def _waterfall_of(revisit: Revisit, parts: list[Part]) -> Waterfall:
    with revisit.opened() as recording:
        waterfall = Waterfall(recording, sum(part.end - part.first for part in parts))
        for part in parts:
            waterfall.extend(part.capture, part.first, part.end)
    return waterfall
