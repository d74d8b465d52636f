# SPDX-License-Identifier: GPL-3.0-or-later
"""What GNU Radio's File Meta Sink writes: segments, whose headers are inline or detached."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

from .formats import SampleFormat, sigmf_datatype
from .layout import SAMPLE_RATE_FLOOR, Layout, Stretch
from .packing import plain_name
from .serialized_pmt import read_dictionary

HEADER_ENDING = ".hdr"
_MAIN_BYTES = 149
# Of the dictionary of other tags.
_MOST_EXTRA_BYTES = 1 << 20
# By gr_file_types.
_PART_TYPES = {0: "i8", 1: "i16", 2: "i32", 3: "i32", 5: "f32", 6: "f64"}
# A clock that was never set counts from the device's start. This is the year 2001.
_EARLIEST_UTC = 1e9
# A double holds a UTC time to a quarter of this.
_ROUNDING_S = 1e-6
_LARGEST_HZ = 1e12


@dataclass(frozen=True)
class _Header:
    # Of both dictionaries, and of the samples.
    own_bytes: int
    sample_bytes: int
    # `type`, `cplx` and `size`.
    item: tuple[int, bool, int]
    rate: float
    seconds: float
    center_freq: float | None = None


def has_header(descriptor: int) -> bool:
    return _main_header(descriptor, 0) is not None


def is_header_file(path: Path) -> bool:
    if path.suffix.lower() != HEADER_ENDING or not path.is_file():
        return False
    with path.open("rb") as file:
        return has_header(file.fileno())


def meta_sink_layout(
    descriptor: int, path: Path, given_format: SampleFormat | None
) -> Layout | None:
    """None if the file has no such headers, within or beside it."""
    with ExitStack() as resources:
        headers = descriptor
        if not has_header(descriptor):
            detached = Path(f"{plain_name(path)}{HEADER_ENDING}")
            if not is_header_file(detached):
                return None
            headers = resources.enter_context(detached.open("rb")).fileno()
        warnings: list[str] = []
        segments = _segments(headers, descriptor, path, warnings)
        if (first := next(segments, None)) is None:
            raise ValueError(f"{path} is truncated: it ends before its first sample")
        layout = Layout(
            given_format or _sample_format(first[0], path),
            origin="the File Meta Sink header",
            sample_rate=first[0].rate,
            warnings=warnings,
        )
        _add_stretches(layout, first, segments, path)
    return layout


def _main_header(descriptor: int, position: int) -> _Header | None:
    try:
        fields = read_dictionary(os.pread(descriptor, _MAIN_BYTES, position))
        whole, fraction = fields[b"rx_time"]
        header = _Header(
            fields[b"strt"],
            fields[b"bytes"],
            (fields[b"type"], fields[b"cplx"], fields[b"size"]),
            float(fields[b"rx_rate"]),
            float(whole + fraction),
        )
    except (ValueError, KeyError, TypeError):
        return None
    counts = (header.own_bytes, header.sample_bytes, *header.item)
    is_sound = all(isinstance(count, int) and 0 <= count < 1 << 62 for count in counts)
    return header if is_sound and header.own_bytes >= _MAIN_BYTES else None


# Most headers repeat the tags of the one before.
@lru_cache(maxsize=1)
def _tagged_centre(extras: bytes) -> float | None:
    value: Any = read_dictionary(extras).get(b"rx_freq") if extras else None
    if value is not None and not (type(value) in (int, float) and abs(value) <= _LARGEST_HZ):
        raise ValueError("rx_freq is no frequency")
    return None if value is None else float(value)


def _segments(
    headers: int, samples: int, path: Path, warnings: list[str]
) -> Iterator[tuple[_Header, int, int]]:
    """Each header that has samples, with their first byte and the one after their last."""
    size, is_inline = os.fstat(samples).st_size, headers == samples
    place = first_byte = 0
    following = _main_header(headers, 0)
    while header := following:
        extra_bytes = min(header.own_bytes - _MAIN_BYTES, _MOST_EXTRA_BYTES)
        try:
            centre = _tagged_centre(os.pread(headers, extra_bytes, place + _MAIN_BYTES))
            header = replace(header, center_freq=centre)
        except ValueError as error:
            if (text := f"tags in a header of {path} are ignored: {error}") not in warnings:
                warnings.append(text)
        first_byte += header.own_bytes * is_inline
        end_byte = first_byte + header.sample_bytes
        place = end_byte if is_inline else place + header.own_bytes
        following = _main_header(headers, place) if end_byte < size else None
        if end_byte > size:
            warnings.append(f"{path} is truncated: it ends within a segment")
            end_byte = size
        elif end_byte < size and not following:
            # The sink fills in a length only when the segment ends.
            if header.sample_bytes == 0:
                warnings.append(f"{path} was not closed: its last segment runs to its end")
                end_byte = size
            else:
                warnings.append(
                    f"a header of {path} is broken or missing: "
                    f"the last {size - end_byte:,} bytes are left out"
                )
        if end_byte > first_byte:
            yield header, first_byte, end_byte
        first_byte = end_byte


def _sample_format(header: _Header, path: Path) -> SampleFormat:
    code, is_complex, size = header.item
    if part_type := _PART_TYPES.get(code):
        name = sigmf_datatype(part_type, is_complex, big_endian=False)
        stored = SampleFormat(name, part_type, bool(is_complex))
        if size == stored.parts * stored.part_bytes:
            return stored
    raise ValueError(
        f"the items of {path} are not single samples of a known type "
        f"(type {code}, cplx {is_complex}, size {size}): give `format`"
    )


def _add_stretches(
    layout: Layout,
    first: tuple[_Header, int, int],
    others: Iterator[tuple[_Header, int, int]],
    path: Path,
) -> None:
    before, lasted, seconds = first[0], 0.0, first[0].seconds
    for header, first_byte, end_byte in chain([first], others):
        if header.item != before.item:
            raise ValueError(f"the type of the samples changes within {path}")
        if not SAMPLE_RATE_FLOOR < header.rate <= _LARGEST_HZ:
            raise ValueError(f"rx_rate ({header.rate}) in {path} is no sample rate")
        if not math.isfinite(header.seconds):
            raise ValueError(f"rx_time ({header.seconds}) in {path} is no time")
        # The sink advances its time after a full segment, but not after one that a tag ends,
        # and lags from then on. Any other step comes from an rx_time tag.
        step, slack = header.seconds - before.seconds, _ROUNDING_S + 0.5 / header.rate
        is_tagged = step != 0 and abs(step - lasted) > slack
        seconds += lasted
        is_gap = is_tagged and abs(header.seconds - seconds) > slack
        # The sink's clock counts from 0, and runs at the rate times its `relative_rate`.
        if is_gap and before is first[0] and before.seconds == 0 < step < _EARLIEST_UTC:
            layout.warnings.append(
                f"the times in {path} do not follow its rx_rate. Either it has gaps, or the "
                "sink had a Relative Rate Change: then give `sample_rate` "
                f"{before.rate * lasted / step:.9g}"
            )
        if is_tagged:
            seconds = header.seconds
        is_retune = (header.center_freq, header.rate) != (before.center_freq, before.rate)
        if is_gap or is_retune or not layout.stretches:
            utc_seconds = seconds if seconds >= _EARLIEST_UTC else None
            layout.stretches.append(Stretch([], header.center_freq, utc_seconds, header.rate))
        run = layout.last_run(path, first_byte, end_byte)
        layout.stretches[-1].runs.append(run)
        before, lasted = header, run[1] / header.rate
    layout.stretches = [one for one in layout.stretches if any(n for _, n in one.runs)]
