# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes made-up recordings, without any of the code that reads them."""

import io
import json
import struct
import tarfile
import zlib

import numpy as np

from benchmarks.scenes import noise, tones

RATE, LENGTH = 48_000, 100_000
LINES_HZ, LINES_DB = [1234.5, -9000], [-6.02, -20]


def two_lines(rng):
    lines = tones(LENGTH, np.array(LINES_HZ) / RATE, [0.5j, 0.1])
    return (lines + noise(rng, LENGTH, -30)).astype(np.complex64)


def stored(samples, part_type):
    """The bytes of the samples, with parts of a NumPy type such as "<i2"."""
    dtype = np.dtype(part_type)
    parts = np.ascontiguousarray(samples).view(samples.real.dtype).astype(float)
    half = 2.0 ** (8 * dtype.itemsize - 1)
    if dtype.kind == "i":
        parts = np.rint(parts * half)
    elif dtype.kind == "u":
        parts = np.rint((parts + 1) * (half - 0.5))
    return parts.astype(dtype).tobytes()


def core(**fields):
    return {f"core:{key}": value for key, value in fields.items()}


def write_sigmf(folder, content, captures=(), annotations=(), **global_fields):
    """Returns the metadata's path."""
    fields = {"datatype": "cf32_le", "version": "1.2.0", "sample_rate": RATE} | global_fields
    (folder / fields.get("dataset", "a.sigmf-data")).write_bytes(content)
    document = {"global": core(**fields), "captures": captures, "annotations": annotations}
    (folder / "a.sigmf-meta").write_text(json.dumps(document))
    return folder / "a.sigmf-meta"


def riff_chunk(name, body, length=None):
    length = len(body) if length is None else length
    return name + struct.pack("<I", length) + body + bytes(len(body) % 2)


def wave(*chunks, form=b"RIFF", length=None, bits=16, align=4):
    """A WAV file of pairs, with these chunks after its format."""
    pairs = riff_chunk(b"fmt ", struct.pack("<HHIIHH", 1, 2, RATE, align * RATE, align, bits))
    first = [chunk for chunk in chunks if chunk.startswith(b"ds64")]
    rest = [chunk for chunk in chunks if chunk not in first]
    return riff_chunk(form, b"".join([b"WAVE", *first, pairs, *rest]), length)


def auxi(center_freq, has_stop=True):
    """Its start is 2024-01-31T12:00:00.250Z."""
    times = struct.pack("<8H", 2024, 1, 3, 31, 12, 0, 0, 250)
    times += times if has_stop else bytes(16)
    return riff_chunk(b"auxi", times + struct.pack("<I", center_freq) + bytes(128))


def kiwi_wave(content):
    blocks = (content[first : first + 2048] for first in range(0, len(content), 2048))
    return wave(*(riff_chunk(b"kiwi", bytes(10)) + riff_chunk(b"data", one) for one in blocks))


def sdriq(content, bits, start, center_freq=5_760_100_000):
    header = struct.pack("<IQQII", RATE, center_freq, start, bits, 0)
    return header + struct.pack("<I", zlib.crc32(header)) + content


def tar(members):
    """Of contents by name."""
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w", format=tarfile.PAX_FORMAT) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue()
