# SPDX-License-Identifier: GPL-3.0-or-later
"""Opens a recording. An option wins over the metadata, and the metadata over the name."""

from __future__ import annotations

import operator
import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import BinaryIO, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..sparsefft_python import SampleEncoding
from .arrays import array_layout
from .errors import OptionError, require_between, require_finite
from .finding import open_file
from .formats import FORMATS, RAW_FORMATS
from .labels import check_channel_pair
from .layout import SAMPLE_RATE_CEILING, SAMPLE_RATE_FLOOR, Layout, Stretch
from .names import NameFacts, facts_in_name
from .packing import is_packed
from .recording import Capture, Recording
from .sources import ArraySource, FileSource, PipeSource, Source, block_from

# As in the blocks. At minus this, the rate would be 0.
_MOST_PPM = 1e6

_Value = TypeVar("_Value")


def open_recording(
    path: str | os.PathLike[str] | ArrayLike,
    *,
    format: str | None = None,
    sample_rate: float | None = None,
    center_freq: float | None = None,
    channel: int | Sequence[int] | None = None,
    conjugate: bool = False,
    ppm: float = 0,
    enable_double_precision: bool = False,
) -> Recording:
    """`path` may be a pipe, "-" for standard input, or an array. Close the result when done."""
    require_between("sample_rate", sample_rate, SAMPLE_RATE_FLOOR, SAMPLE_RATE_CEILING)
    require_finite("center_freq", center_freq)
    require_between("ppm", ppm, -_MOST_PPM, _MOST_PPM)
    if format is not None and (format := format.lower()) not in FORMATS:
        raise OptionError(f"`format` ({format}) must be one of {', '.join(FORMATS)}")

    with ExitStack() as resources:
        if isinstance(path, str | os.PathLike):
            name = os.path.expanduser(path)  # noqa: PTH111
            data_path, file, layout = _open(name, format, resources)
            parts = _wanted_parts(layout, channel, data_path)
            encoding = layout.sample_format.encoding(
                layout.channels,
                parts,
                _checked_conjugate(conjugate, parts),
                enable_double_precision,
            )
            source = _source(file, layout, encoding)
            is_pair = layout.is_wav and channel is None and len(parts) == 2
            if is_pair and data_path and isinstance(source, FileSource):
                check_channel_pair(source, data_path, layout)
        else:
            if format is not None or channel is not None:
                raise OptionError("`format` and `channel` are for files, and this is an array")
            samples = np.asarray(path)
            data_path, layout = None, array_layout(samples)
            parts = _wanted_parts(layout, None, None)
            source = ArraySource(
                samples, layout.sample_format, _checked_conjugate(conjugate, parts)
            )

        named = facts_in_name(data_path) if data_path else NameFacts()
        origins = {"format": layout.origin or named.origin}
        if format in RAW_FORMATS:
            origins["format"] = "`format`"
        rate = _first_known(
            origins,
            "sample_rate",
            (sample_rate, "`sample_rate`"),
            (layout.sample_rate, layout.origin),
            (named.sample_rate, named.origin),
        )
        if (center_freq or ppm) and not rate:
            option = "`center_freq`" if center_freq else "`ppm`"
            giver = "an array" if isinstance(source, ArraySource) else "the file"
            raise OptionError(f"{option} needs `sample_rate`, which {giver} does not give")
        scale = 1 + float(ppm) / 1e6
        captures = _captures(layout, named, rate, center_freq, scale, origins)
        if sample_rate is None:
            captures = _at_their_rates(captures, layout, rate)
        elif len({one.sample_rate for one in layout.stretches}) > 1:
            layout.warnings.append(
                "the recording has several rates, and `sample_rate` overrides them all"
            )
        layout.warnings += _doubts_of_name(named, data_path, origins)
        return Recording(
            data_path,
            scale * float(rate) if rate else None,
            captures,
            source,
            layout,
            parts,
            bool(conjugate),
            origins,
            layout.warnings,
            resources.pop_all(),
            ppm,
        )


def _doubts_of_name(named: NameFacts, path: Path | None, origins: dict[str, str]) -> list[str]:
    """Those that no option and no header has settled."""
    doubts = [
        f"`{option}` is not taken from the name of {path}, since {doubt}"
        for option, doubt in named.doubts.items()
        if option not in origins
    ]
    is_real = named.format in RAW_FORMATS and not RAW_FORMATS[named.format].is_complex
    if is_real and named.center_freq and origins["format"] == named.origin:
        doubts.append(
            f"{path} is read as real samples, by its ending, though its name has a centre "
            f"frequency: for I and Q, give `format` c{named.format}"
        )
    return doubts


def _checked_conjugate(conjugate: bool, parts: tuple[int, ...]) -> bool:
    if conjugate and len(parts) == 1:
        raise OptionError("`conjugate` needs I and Q, and these samples are real")
    return bool(conjugate)


def _open(
    text: str, given_format: str | None, resources: ExitStack
) -> tuple[Path | None, BinaryIO, Layout]:
    if text == "-":
        return None, *_open_standard_input(given_format, resources)
    path = Path(text)
    if path.is_fifo() or path.is_char_device():
        named_format = None if is_packed(path) else facts_in_name(path).format
        layout = _piped_layout(str(path), given_format or named_format)
        return path, resources.enter_context(path.open("rb", buffering=0)), layout

    return open_file(path, given_format, resources)


def _open_standard_input(
    given_format: str | None, resources: ExitStack
) -> tuple[BinaryIO, Layout]:
    layout = _piped_layout("standard input", given_format)
    if os.isatty(0):
        raise OptionError("standard input is a terminal: pipe the samples in, or name a file")
    return resources.enter_context(os.fdopen(0, "rb", buffering=0, closefd=False)), layout


def _piped_layout(name: str, file_format: str | None) -> Layout:
    if file_format not in RAW_FORMATS:
        raise OptionError(
            f"{name} is read as raw samples: give `format`, one of {', '.join(RAW_FORMATS)}"
        )
    return Layout(RAW_FORMATS[file_format], [Stretch([])])


def _wanted_parts(
    layout: Layout, channel: int | Sequence[int] | None, path: Path | None
) -> tuple[int, ...]:
    if channel is None:
        if layout.is_wav and layout.channels > 2:
            raise ValueError(
                f"{path} has {layout.channels} channels: choose one with `channel`, "
                "or two as I and Q"
            )
        channel = range(layout.channels) if layout.is_wav else 0
    is_complex = layout.sample_format.is_complex
    try:
        chosen = tuple(
            map(operator.index, channel if isinstance(channel, Sequence) else [channel])
        )
    except TypeError:
        chosen = ()
    if not 1 <= len(set(chosen)) == len(chosen) <= (1 if is_complex else 2) or not set(
        chosen
    ) <= set(range(layout.channels)):
        allowed = (
            f"from 0 to {layout.channels - 1}" if layout.channels > 1 else "0, the only one"
        )
        pair = ", or two of those for I and Q" if layout.channels > 1 and not is_complex else ""
        raise OptionError(f"`channel` ({channel}) must be {allowed}{pair}")
    return (2 * chosen[0], 2 * chosen[0] + 1) if is_complex else chosen


def _source(file: BinaryIO, layout: Layout, encoding: SampleEncoding) -> Source:
    if runs := layout.runs:
        return FileSource(file.fileno(), encoding, runs)
    return PipeSource(partial(block_from, file.fileno()), encoding)


def _first_known(
    origins: dict[str, str], key: str, *choices: tuple[_Value | None, str]
) -> _Value | None:
    """Notes where it came from."""
    for value, origin in choices:
        if value is not None:
            origins.setdefault(key, origin)
            return value
    return None


def _captures(
    layout: Layout,
    named: NameFacts,
    rate: float | None,
    center_freq: float | None,
    scale: float,
    origins: dict[str, str],
) -> list[Capture]:
    if center_freq is not None and len({one.center_freq for one in layout.stretches}) > 1:
        layout.warnings.append(
            "the recording has retunes, and `center_freq` overrides them all"
        )
    captures = []
    start = 0
    for stretch in layout.stretches:
        length = sum(count for _, count in stretch.runs)
        center = utc_seconds = None
        # Without a rate, neither says anything of a signal.
        if rate:
            center = _first_known(
                origins,
                "center_freq",
                (center_freq, "`center_freq`"),
                (stretch.center_freq, layout.origin),
                (named.center_freq, named.origin),
            )
            utc_seconds = _first_known(
                origins,
                "utc_seconds",
                (stretch.utc_seconds, layout.origin),
                (named.utc_seconds if start == 0 else None, named.origin),
            )
        captures.append(Capture(start, length or None, scale * float(center or 0), utc_seconds))
        start += length
    return captures


def _at_their_rates(
    captures: list[Capture], layout: Layout, rate: float | None
) -> list[Capture]:
    timed: list[Capture] = []
    for capture, stretch in zip(captures, layout.stretches, strict=True):
        relative_rate = stretch.sample_rate / rate if stretch.sample_rate and rate else 1
        lag = timed[-1].periods_at(capture.start) - capture.start if timed else 0
        timed.append(replace(capture, relative_rate=relative_rate, lag=lag))
    return timed
