# SPDX-License-Identifier: GPL-3.0-or-later
"""Compressed files are unpacked into a temporary one, which is then read like any other."""

from __future__ import annotations

import lzma
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path, PurePath
from typing import BinaryIO, TypeVar

from .files import errors_naming

# The standard library's module for each.
PACKED_ENDINGS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_BLOCK_BYTES = 1 << 20

_Path = TypeVar("_Path", bound=PurePath)


def is_packed(path: PurePath) -> bool:
    return path.suffix.lower() in PACKED_ENDINGS


def plain_name(path: _Path) -> _Path:
    return path.parent / path.stem if is_packed(path) else path


def open_plain(path: Path, warnings: list[str]) -> BinaryIO:
    if not is_packed(path):
        return path.open("rb", buffering=0)
    with path.open("rb") as packed:
        return temporary_file(_unpacked_blocks(packed, path, warnings))


def temporary_file(blocks: Iterable[bytes]) -> BinaryIO:
    """It has no name, so nothing is left behind however the process ends."""
    with errors_naming(tempfile.gettempdir()), ExitStack() as on_failure:
        file = on_failure.enter_context(tempfile.TemporaryFile())
        file.writelines(blocks)
        file.flush()
        on_failure.pop_all()
    return file


def _unpacked_blocks(packed: BinaryIO, path: Path, warnings: list[str]) -> Iterator[bytes]:
    try:
        with import_module(PACKED_ENDINGS[path.suffix.lower()]).open(packed) as plain:
            # read() would lose the last block of a truncated file.
            while block := plain.read1(_BLOCK_BYTES):
                yield block
    except EOFError:
        warnings.append(f"{path} is truncated: taking what can be unpacked")
    except (OSError, zlib.error, lzma.LZMAError) as error:
        raise ValueError(f"{path} cannot be unpacked: {error}") from error
