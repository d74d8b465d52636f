# SPDX-License-Identifier: GPL-3.0-or-later
"""The `auxi` chunk, in which SDR programs store a WAV file's centre frequency and time."""

from __future__ import annotations

import re
import struct
from datetime import datetime, timezone
from pathlib import Path

from .names import NameFacts

# The start and the stop as Windows SYSTEMTIMEs, of which the stop's year, then the centre.
_BINARY = struct.Struct("<9H14xI")
_CENTER_WRAP_HZ = 1 << 32
# A name may round the centre to this.
_NAME_STEP_HZ = 1e3
# Zones lie whole quarters of an hour from UTC.
_ZONE_STEP_S, _FURTHEST_ZONE_S = 900, 14 * 3600
# Between naming a file and its first sample, which may come from a buffer.
_MOST_DELAY_S = 60


def auxi_facts(
    body: bytes, named: NameFacts, path: Path, warnings: list[str]
) -> tuple[float | None, float | None]:
    """The centre frequency, and the start in UTC seconds since 1970, where it has them."""
    # SDR Console writes XML there, whose ASCII is all that matters.
    if b"<SDR-XML-Root" in (markup := body.replace(b"\0", b"")):
        return _attribute(markup, b"RadioCenterFreq"), _attribute(markup, b"UTCSeconds")
    if len(body) < _BINARY.size:
        return None, None
    year, month, _, day, hour, minute, second, ms, stop_year, center = _BINARY.unpack_from(body)
    center = _unwrapped(center, named.center_freq) or None
    # Some write the times only when they stop.
    if year == 0:
        return center, None
    try:
        start = datetime(year, month, day, hour, minute, second, 1000 * ms, timezone.utc)
    except ValueError:
        return None, None

    # The chunk names no zone, so only the file's name can tell it.
    seconds = start.timestamp()
    if named.utc_seconds is not None:
        if (offset := _zone_offset(seconds - named.utc_seconds)) is None:
            warnings.append(
                f"the time in {path} fits that of its name in no zone, and is taken as UTC"
            )
        return center, seconds - (offset or 0)
    if named.local_seconds is not None and abs(seconds - named.local_seconds) < _MOST_DELAY_S:
        warnings.append(f"the time in {path} is local, in a zone that it does not name")
        return center, None
    if stop_year == 0 and named.local_seconds is None:
        warnings.append(
            f"the time in {path} names no zone, and is taken as UTC. "
            "If SDRangel wrote it, it is local, and the file's first name has the UTC time"
        )
    return center, seconds


def _unwrapped(center: int, named: float | None) -> int:
    wraps, rest = divmod((named or 0) - center + _NAME_STEP_HZ, _CENTER_WRAP_HZ)
    is_wrapped = wraps > 0 and rest <= 2 * _NAME_STEP_HZ
    return center + int(wraps) * _CENTER_WRAP_HZ if is_wrapped else center


def _zone_offset(lead: float) -> float | None:
    offset = round(lead / _ZONE_STEP_S) * _ZONE_STEP_S
    fits = abs(offset) <= _FURTHEST_ZONE_S and abs(lead - offset) < _MOST_DELAY_S
    return offset if fits else None


def _attribute(markup: bytes, name: bytes) -> float | None:
    match = re.search(rb"\s" + name + rb'="(\d{1,11}(?:\.\d+)?)"', markup)
    return float(match[1]) if match else None
