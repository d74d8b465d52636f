# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads recordings block by block, with full scale at 1."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from numpy.typing import NDArray

from .messages import WrongCall, tell

# Small enough to stay in the cache between conversion and gathering.
_BLOCK_SAMPLES = 1 << 16

_WAV_PART_BYTES = {"PCM_U8": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}
_MOST_WAV_HEADER_BYTES = 1 << 16


@dataclass(frozen=True)
class _RawFormat:
    """Interleaved I and Q."""

    part_type: str
    zero: float
    full_scale: float


_RAW_FORMATS = {
    "cu8": _RawFormat("u1", 127.5, 127.5),
    "cs8": _RawFormat("i1", 0, 128),
    "cs16": _RawFormat("<i2", 0, 32768),
    "cf32": _RawFormat("<f4", 0, 1),
}
FORMATS = ["wav", *_RAW_FORMATS]


@dataclass(frozen=True)
class Recording:
    length: int
    dtype: np.dtype[Any]
    # None if the file does not say.
    sample_rate: float | None
    blocks: Callable[[], Iterator[NDArray[Any]]]


def open_recording(path: Path, file_format: str | None, double: bool) -> Recording:
    """Takes the format from the name's ending unless it is given."""
    if not path.is_file():
        cause = "is not a regular file" if path.exists() else "does not exist"
        raise ValueError(f"{path} {cause}")
    if path.stat().st_size == 0:
        raise ValueError(f"{path} is empty")
    file_format = file_format or path.suffix[1:].lower()
    if file_format not in FORMATS:
        raise WrongCall(
            f"the name of {path} does not say what its samples are: "
            f"give --format, one of {', '.join(FORMATS)}"
        )
    if file_format == "wav":
        return _open_wav(path, np.dtype(np.float64 if double else np.float32))
    return _open_raw(path, _RAW_FORMATS[file_format])


def _open_wav(path: Path, part_type: np.dtype[Any]) -> Recording:
    with path.open("rb") as file:
        try:
            info = soundfile.info(file)
        except soundfile.LibsndfileError as error:
            raise ValueError(f"{path} is not a WAV file: {error.error_string}") from error
    if info.channels > 2:
        raise ValueError(
            f"{path} has {info.channels} channels: it must have one (real) or two (I and Q)"
        )
    if part_bytes := _WAV_PART_BYTES.get(info.subtype):
        unread = path.stat().st_size - info.frames * info.channels * part_bytes
        if unread > _MOST_WAV_HEADER_BYTES:
            tell(
                "warning",
                f"the header of {path} counts {info.frames} samples, and leaves {unread} "
                "bytes unread: its length may be wrong",
            )
    dtype = part_type if info.channels == 1 else np.result_type(part_type, np.complex64)

    def blocks() -> Iterator[NDArray[Any]]:
        with path.open("rb") as file:
            for block in soundfile.blocks(file, _BLOCK_SAMPLES, dtype=part_type.name):
                yield block.view(dtype).ravel()

    return Recording(info.frames, dtype, info.samplerate, blocks)


def _open_raw(path: Path, raw: _RawFormat) -> Recording:
    sample_bytes = 2 * np.dtype(raw.part_type).itemsize
    length, spare_bytes = divmod(path.stat().st_size, sample_bytes)
    if spare_bytes:
        tell("warning", f"{path} ends with part of a sample, which is ignored")

    def blocks() -> Iterator[NDArray[Any]]:
        with path.open("rb") as file:
            for first in range(0, length, _BLOCK_SAMPLES):
                data = file.read(min(_BLOCK_SAMPLES, length - first) * sample_bytes)
                parts = np.frombuffer(data, raw.part_type).astype(np.float32)
                if raw.full_scale != 1:
                    parts -= raw.zero
                    parts /= raw.full_scale
                yield parts.view(np.complex64)

    return Recording(length, np.dtype(np.complex64), None, blocks)
