# SPDX-License-Identifier: GPL-3.0-or-later
"""WAV files and their kin. soundfile interprets the format, and decodes what is compressed."""

from __future__ import annotations

import io
import os
import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from .auxi import auxi_facts
from .formats import SampleFormat
from .labels import is_float32, probes_of
from .layout import Layout, Stretch
from .names import NameFacts
from .packing import temporary_file
from .riff import WaveChunks, find_chunks, is_wave

_ORIGIN = "the WAV header"
_LINEAR_FORMATS = {
    "PCM_U8": SampleFormat("8-bit WAV", "u8", is_complex=False, own_full_scale=128),
    "PCM_16": SampleFormat("16-bit WAV", "i16", is_complex=False),
    "PCM_24": SampleFormat("24-bit WAV", "i24", is_complex=False),
    "PCM_32": SampleFormat("32-bit WAV", "i32", is_complex=False),
    "FLOAT": SampleFormat("float32 WAV", "f32", is_complex=False),
    "DOUBLE": SampleFormat("float64 WAV", "f64", is_complex=False),
}
_S24_LE = SampleFormat("S24_LE WAV", "i24_in_32", is_complex=False, own_full_scale=2**23)
# What other files are decoded to, if not to float32: soundfile's type, and the part's.
_DECODED = {
    "PCM_16": ("int16", "i16"),
    "PCM_24": ("int32", "i32"),
    "PCM_32": ("int32", "i32"),
    "DOUBLE": ("float64", "f64"),
}
# A truncated file loses no more than this.
_DECODED_FRAMES = 1 << 12
# The type, the channels, the rate, the bytes in a second and in an instant, and the bits.
_FMT = struct.Struct("<HHIIHH")
# A GUID, and a length that includes the header.
_W64_HEADER_BYTES = 24
_W64_WORD_BYTES = 8
_PCM, _EXTENSIBLE = 1, 0xFFFE


def wav_layout(file: BinaryIO, path: Path, named: NameFacts) -> Layout:
    """If it `is_compressed`, decoded() gives the file that its samples are in."""
    if not is_wave(os.pread(file.fileno(), 12, 0)):
        return _sound_layout(file, path)
    chunks = find_chunks(file.fileno(), path)
    if b"fmt " not in chunks.bodies:
        raise ValueError(f"{path} has no fmt chunk: its WAV header is broken")
    layout = _linear_layout(file, path, chunks) or _sound_layout(file, path)
    stretch = layout.stretches[0]
    stretch.center_freq, stretch.utc_seconds = auxi_facts(
        chunks.bodies.get(b"auxi", b""), named, path, layout.warnings
    )
    return layout


def decoded(file: BinaryIO, path: Path, warnings: list[str]) -> BinaryIO:
    import soundfile

    def blocks(sound: Any) -> Iterator[bytes]:
        dtype, _ = _DECODED.get(sound.subtype, ("float32", "f32"))
        try:
            while block := sound.read(_DECODED_FRAMES, dtype).tobytes():
                yield block
        except soundfile.LibsndfileError as error:
            warnings.append(
                f"{path} is truncated or damaged, and is read up to there: {error.error_string}"
            )

    with _open_sound(file, path) as sound:
        # soundfile would seek after each read, which fails where the length was never written.
        sound.seekable = lambda: False
        return temporary_file(blocks(sound))


def _linear_layout(file: BinaryIO, path: Path, chunks: WaveChunks) -> Layout | None:
    body = chunks.bodies[b"fmt "]
    kind, channels, rate, second_bytes, align, bits = _FMT.unpack_from(body.ljust(16, b"\0"))
    is_padded = kind in (_PCM, _EXTENSIBLE) and bits == 24 and align == 4 * channels
    if is_padded:
        body = _FMT.pack(_PCM, channels, rate, 0, align, 32)
    with _open_sound(_header_with(body), path) as sound:
        if sound.subtype not in _LINEAR_FORMATS:
            return None
        stored = _LINEAR_FORMATS[sound.subtype]
        layout = Layout(stored, [], _ORIGIN, sound.channels, sound.samplerate, is_wav=True)
    if align > layout.stride_bytes and second_bytes == rate * align:
        raise ValueError(
            f"{path} has {bits}-bit samples in blocks of {align} bytes for {channels} "
            "channel(s), and does not say where the padding is"
        )

    runs = [layout.last_run(path, first, first + count) for first, count in chunks.data]
    layout.stretches.append(Stretch(runs))
    if is_padded:
        layout.sample_format = _padded_format(file, path, layout)
    if (actual := chunks.data[-1][1]) != chunks.declared_bytes:
        layout.warnings.append(_wrong_length(path, chunks.declared_bytes, actual))
    return layout


def _padded_format(file: BinaryIO, path: Path, layout: Layout) -> SampleFormat:
    """Of 24 bits in four bytes. arecord has them low, and the WAV specification high."""
    content = b"".join(probes_of(file.fileno(), layout))
    low, _, _, top = np.frombuffer(content, np.uint8, len(content) // 4 * 4).reshape(-1, 4).T
    is_top_padding = np.isin(top, (0, 0xFF)).all()
    if not is_top_padding and not low.any():
        return _LINEAR_FORMATS["PCM_32"]
    # As Cool Edit writes them.
    if not is_top_padding and is_float32(content):
        return _LINEAR_FORMATS["FLOAT"]
    if not low.any() and any(content):
        layout.warnings.append(
            f"{path} has 24 bits in four bytes, and either end could be the padding: "
            "it is read as arecord's S24_LE, and is otherwise 48 dB weaker than listed"
        )
    return _S24_LE


def _sound_layout(file: BinaryIO, path: Path) -> Layout:
    with _open_sound(file, path) as sound:
        name = f"{sound.subtype} {sound.format}"
        _, part_type = _DECODED.get(sound.subtype, ("float32", "f32"))
        layout = Layout(
            SampleFormat(name, part_type, is_complex=False),
            [Stretch([])],
            f"the {sound.format} header",
            sound.channels,
            sound.samplerate,
            is_wav=True,
            is_compressed=sound.format != "W64" or sound.subtype not in _LINEAR_FORMATS,
        )
        # W64 is for files too large to copy. libsndfile leaves the file at its first sample.
        if not layout.is_compressed:
            layout.sample_format = replace(_LINEAR_FORMATS[sound.subtype], name=name)
            first_byte = os.lseek(file.fileno(), 0, os.SEEK_CUR)
            end_byte = first_byte + sound.frames * layout.stride_bytes
            end_byte = min(end_byte, _w64_end(file.fileno(), path, first_byte, layout.warnings))
            layout.stretches[0].runs.append(layout.last_run(path, first_byte, end_byte))
    return layout


def _w64_end(descriptor: int, path: Path, first_byte: int, warnings: list[str]) -> int:
    """libsndfile takes later chunks for samples. In a finished file, the lengths are right."""
    form_bytes, data_bytes = (
        int.from_bytes(os.pread(descriptor, 8, place), "little")
        for place in (_W64_HEADER_BYTES - 8, max(0, first_byte - 8))
    )
    size = os.fstat(descriptor).st_size
    declared_end = first_byte + data_bytes - _W64_HEADER_BYTES
    # Some count the padding to whole words as samples, and do not write it.
    if declared_end >= size + _W64_WORD_BYTES:
        warnings.append(_wrong_length(path, declared_end - first_byte, size - first_byte))
    is_finished = form_bytes == size and data_bytes > _W64_HEADER_BYTES
    return min(size, declared_end) if is_finished else size


def _wrong_length(path: Path, declared: int, actual: int) -> str:
    return (
        f"the header of {path} counts {declared:,} bytes of samples, "
        f"but {'it is truncated or ' * (actual < declared)}its length may be wrong: "
        f"taking the {actual:,} that are there"
    )


def _open_sound(file: BinaryIO, path: Path) -> Any:
    """A soundfile.SoundFile."""
    import soundfile

    try:
        if isinstance(file, io.BytesIO):
            return soundfile.SoundFile(file, "r")
        # libsndfile closes a descriptor that it fails on, so it gets one of its own.
        os.lseek(file.fileno(), 0, os.SEEK_SET)
        return soundfile.SoundFile(os.dup(file.fileno()), "r")
    except soundfile.LibsndfileError as error:
        raise ValueError(
            f"{path} is not a WAV file, or another sound file that libsndfile reads: "
            f"{error.error_string}"
        ) from error


def _header_with(format_body: bytes) -> BinaryIO:
    """A sound file of that format, without the lengths that libsndfile may stumble on."""

    def chunk(name: bytes, body: bytes) -> bytes:
        return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)

    chunks = chunk(b"fmt ", format_body) + chunk(b"data", bytes(1 << 12))
    return io.BytesIO(chunk(b"RIFF", b"WAVE" + chunks))
