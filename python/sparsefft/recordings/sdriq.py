# SPDX-License-Identifier: GPL-3.0-or-later
"""SDRangel's .sdriq files."""

from __future__ import annotations

import os
import struct
import zlib
from pathlib import Path

from .formats import SampleFormat
from .layout import Layout, Stretch

# The rate, the centre, the start, the bits, a filler, and the CRC-32 of those.
_HEADER = struct.Struct("<IQQI4xI")
_FORMATS = {
    16: SampleFormat("16-bit sdriq", "i16", is_complex=True),
    24: SampleFormat("24-bit sdriq", "i32", is_complex=True, own_full_scale=2**23),
}
# Older versions count seconds. This is 1973 in milliseconds, and the year 5138 in seconds.
_LEAST_MILLISECONDS = 10**11


def is_sdriq(descriptor: int) -> bool:
    header = os.pread(descriptor, _HEADER.size, 0)
    return (
        len(header) == _HEADER.size
        and zlib.crc32(header[:-4]) == _HEADER.unpack(header)[-1]
        and _HEADER.unpack(header)[3] in _FORMATS
    )


def sdriq_layout(descriptor: int, path: Path) -> Layout:
    if not is_sdriq(descriptor):
        raise ValueError(
            f"the sdriq header of {path} is broken, in its CRC or its sample size: "
            "give `format` and `sample_rate` to read the file as raw samples"
        )
    rate, centre, start, bits, _ = _HEADER.unpack(os.pread(descriptor, _HEADER.size, 0))
    layout = Layout(_FORMATS[bits], origin="the sdriq header", sample_rate=rate or None)
    run = layout.last_run(path, _HEADER.size, os.fstat(descriptor).st_size)
    seconds = start / 1000 if start >= _LEAST_MILLISECONDS else start
    layout.stretches.append(Stretch([run], centre, seconds or None))
    return layout
