# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds the chunks of a RIFF or RF64 WAVE file, whether or not its lengths are right."""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

_FORM_BYTES = 12
_HEADER = struct.Struct("<4sI")
_DS64 = struct.Struct("<QQ")
_SIZE_LIMIT = 1 << 32
_SEE_DS64 = _SIZE_LIMIT - 1
_MOST_CHUNKS = 4096
# Of a chunk other than the samples.
_MOST_READ_BYTES = 1 << 14
# So little after the last chunk is padding or a tag, and not worth taking for samples.
_MOST_STRAY_BYTES = 1 << 10


@dataclass(frozen=True)
class WaveChunks:
    # The starts of the first fmt, ds64, auxi and kiwi chunks, those that there are.
    bodies: dict[bytes, bytes]
    # The first byte of each data chunk, and how many of its bytes the file has.
    data: list[tuple[int, int]]
    # Of the last of them, as its header has it.
    declared_bytes: int


def is_wave(start: bytes) -> bool:
    return start[:4] in (b"RIFF", b"RF64", b"BW64") and start[8:12] == b"WAVE"


def find_chunks(descriptor: int, path: Path) -> WaveChunks:
    size = os.fstat(descriptor).st_size
    bodies: dict[bytes, bytes] = {}

    def walk(position: int) -> Iterator[tuple[bytes, int, int]]:
        """Each chunk's name, the place of its body, and its length."""
        while len(header := os.pread(descriptor, _HEADER.size, position)) == _HEADER.size:
            name, length = _HEADER.unpack(header)
            if not all(32 <= letter < 127 for letter in name):
                return
            position += _HEADER.size
            yield name, position, length
            position += length + length % 2

    def keep(name: bytes, position: int, length: int) -> None:
        if name in (b"fmt ", b"ds64", b"auxi", b"kiwi") and name not in bodies:
            bodies[name] = os.pread(descriptor, min(length, _MOST_READ_BYTES), position)

    for name, first_byte, declared in islice(walk(_FORM_BYTES), _MOST_CHUNKS):
        if name == b"data":
            break
        keep(name, first_byte, declared)
    else:
        raise ValueError(f"{path} has no data chunk: its WAV header is cut short or broken")

    # kiwirecorder writes a time stamp and a data chunk for every block that it receives.
    following = islice(walk(first_byte + declared + declared % 2), 2)
    if b"kiwi" in bodies or any(name == b"data" for name, _, _ in following):
        data = []
        for name, position, length in walk(first_byte - _HEADER.size):
            if name == b"data":
                data.append((position, min(length, size - position)))
                declared = length
            keep(name, position, length)
        return WaveChunks(bodies, data, declared)

    _, form_bytes = _HEADER.unpack(os.pread(descriptor, _HEADER.size, 0))
    if declared == _SEE_DS64 and len(bodies.get(b"ds64", b"")) >= _DS64.size:
        form_bytes, declared = _DS64.unpack_from(bodies[b"ds64"])

    # A 32-bit length may have wrapped. The right one leads, chunk by chunk, to the end.
    actual = size - first_byte
    for length in range(declared, actual + 1, _SIZE_LIMIT):
        end = first_byte + length + length % 2
        trailing = list(islice(walk(end), _MOST_CHUNKS))
        ends = [end, *(position + count for _, position, count in trailing)]
        is_finished = length > 0 and form_bytes + _HEADER.size == size < _SIZE_LIMIT
        if is_finished or any(-1 <= size - place <= _MOST_STRAY_BYTES for place in ends):
            actual = length
            for chunk in trailing:
                keep(*chunk)
            break
    return WaveChunks(bodies, [(first_byte, actual)], declared)
