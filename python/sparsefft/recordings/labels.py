# SPDX-License-Identifier: GPL-3.0-or-later
"""Notices a file that is not what its name, its metadata or the caller says."""

from __future__ import annotations

import os
from pathlib import Path

import numpy as np

from .formats import SampleFormat
from .layout import Layout
from .riff import is_wave
from .sources import FileSource

_ARCHIVES = {
    b"\x1f\x8b\x08": "gzip",
    b"PK\x03\x04": "zip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\xfd7zXZ\x00": "xz",
    b"7z\xbc\xaf\x27\x1c": "7z",
}
_TAR_MAGIC, _TAR_MAGIC_PLACE = b"ustar", 257
_PROBES = 8
_PROBE_BYTES = 1 << 13


def packing_of(descriptor: int) -> str | None:
    """The kind of archive or compression that the file's first bytes show."""
    start = os.pread(descriptor, _TAR_MAGIC_PLACE + len(_TAR_MAGIC), 0)
    if start[_TAR_MAGIC_PLACE:] == _TAR_MAGIC:
        return "tar"
    return next((kind for magic, kind in _ARCHIVES.items() if start.startswith(magic)), None)


def require_no_container(descriptor: int, path: Path) -> None:
    start = os.pread(descriptor, 12, 0)
    if is_wave(start) or start.startswith((b"fLaC\0\0\0", b"riff.\x91\xcf\x11")):
        raise ValueError(
            f"{path} is a WAV file or the like, whatever its name says: give `format` wav"
        )
    if start.startswith((b"ZIQ_", b"ZIQ2")):
        raise ValueError(f"{path} is SatDump's ZIQ, which is not read: convert it to cs16")
    if kind := packing_of(descriptor):
        raise ValueError(f"{path} is a {kind} file: unpack it, or else give `format`")


def probes_of(descriptor: int, layout: Layout) -> list[bytes]:
    """Whole instants, from all through the longest run."""
    first_byte, count = max(layout.runs, key=lambda run: run[1], default=(0, 0))
    length = min(count, _PROBE_BYTES // layout.stride_bytes + 1)
    places = (
        first_byte + (count - length) * n // (_PROBES - 1) * layout.stride_bytes
        for n in range(_PROBES)
    )
    return [os.pread(descriptor, length * layout.stride_bytes, place) for place in places]


def check_channel_pair(source: FileSource, path: Path, layout: Layout) -> None:
    """Two channels of sound are taken as I and Q, which mono in a stereo file is not."""
    length = min(source.arrived, _PROBE_BYTES)
    starts = ((source.arrived - length) * n // (_PROBES - 1) for n in range(_PROBES))
    samples = np.concatenate([source.read(start, length) for start in starts])
    i, q = samples.real, samples.imag
    if i.any() != q.any():
        cause, channel = "one is silent", int(q.any())
    elif i.any() and (np.array_equal(i, q) or np.array_equal(i, -q)):
        cause, channel = "both hold the same", 0
    else:
        return
    layout.warnings.append(
        f"the two channels of {path} are taken as I and Q, but {cause}, so each signal "
        f"is listed with a mirror image: for mono sound, give `channel` {channel}"
    )


def check_sample_format(descriptor: int, path: Path, layout: Layout) -> None:
    """Only what holds all through the file counts, since a burst can look like anything."""
    probes = [probe[:_PROBE_BYTES] for probe in probes_of(descriptor, layout)]
    if len(probes[0]) < _PROBE_BYTES:
        return
    stated = layout.sample_format

    if stated.part_type[0] == "f":
        if all(_has_wild_floats(probe, stated) for probe in probes):
            raise ValueError(
                f"{path} is full of NaN and huge values as {stated.name}: "
                "if its samples are of another type, give `format`"
            )
    elif all(map(is_float32, probes)):
        layout.warnings.append(f"{path} is read as {stated.name}, but looks like float32")
    elif stated.part_bytes == 1 and all(_has_other_sign(probe, stated) for probe in probes):
        other = "signed, as in cs8" if stated.part_type == "u8" else "unsigned, as in cu8"
        layout.warnings.append(f"{path} is read as {stated.name}, but its bytes look {other}")


def _has_wild_floats(probe: bytes, stated: SampleFormat) -> bool:
    order = ">" if stated.big_endian else "<"
    values = np.frombuffer(probe, f"{order}f{stated.part_bytes}")
    with np.errstate(invalid="ignore"):
        return bool(np.mean(np.abs(values) < 1e18) < 0.98)


def is_float32(probe: bytes) -> bool:
    """Integers that hold a signal cross zero, and so would the floats' exponents."""
    values = np.frombuffer(probe, "<f4")
    with np.errstate(invalid="ignore"):
        is_sane = (np.abs(values) > 1e-9) & (np.abs(values) < 1e5)
        return bool(np.mean(is_sane) > 0.98 and len(np.unique(values)) > len(values) // 16)


def _has_other_sign(probe: bytes, stated: SampleFormat) -> bool:
    """With the wrong sign, a quiet signal leaps from one end of the range to the other."""
    signed = np.frombuffer(probe, np.int8).std()
    unsigned = np.frombuffer(probe, np.uint8).std()
    return bool(unsigned > 3 * signed if stated.part_type == "u8" else signed > 3 * unsigned)
