# SPDX-License-Identifier: GPL-3.0-or-later
"""A .sigmf archive, whose samples are read where they lie in the tar file."""

from __future__ import annotations

import os
import reprlib
import tarfile
from itertools import islice
from pathlib import Path, PurePath
from typing import BinaryIO

from .formats import SampleFormat
from .layout import Layout
from .sigmf_layout import sigmf_layout
from .sigmf_metadata import MAX_METADATA_BYTES, META_ENDING, Metadata

ARCHIVE_ENDING = ".sigmf"
_MOST_MEMBERS = 1 << 14


def archive_layout(file: BinaryIO, path: Path, given_format: SampleFormat | None) -> Layout:
    size = os.fstat(file.fileno()).st_size
    members, fault = _members(file, size)
    # macOS adds a ._ file for each of the others.
    described = [
        name
        for name in members
        if name.suffix.lower() == META_ENDING and not name.name.startswith("._")
    ]
    if not described:
        raise ValueError(f"{path} is no SigMF archive: {fault or f'it has no {META_ENDING}'}")
    if len(described) > 1:
        raise ValueError(
            f"{path} holds {len(described)} recordings, "
            f"{reprlib.repr([name.stem for name in described])}: "
            "unpack it with tar, and name one"
        )
    (name,) = described
    meta = members[name]
    content = os.pread(file.fileno(), min(meta.size, MAX_METADATA_BYTES + 1), meta.offset_data)
    metadata = Metadata.parse(Path(f"{path}/{name}"), content)
    data_name = name.with_name(metadata.data_path().name)
    if (data := members.get(data_name)) is None:
        raise ValueError(f"{path} has no samples: it lacks a plain file {data_name}")

    data_bytes = min(data.size, size - data.offset_data)
    layout = sigmf_layout(metadata, path, data_bytes, given_format)
    for stretch in layout.stretches:
        stretch.runs = [(data.offset_data + first, count) for first, count in stretch.runs]
    if data_bytes < data.size:
        layout.warnings.append(f"{path} is truncated: it ends within {data_name}")
    layout.metadata_path, layout.is_packed = None, True
    return layout


def _members(file: BinaryIO, size: int) -> tuple[dict[PurePath, tarfile.TarInfo], str]:
    """The plain files up to the end or to a fault, and that fault."""
    members = {}
    file.seek(0)
    try:
        with tarfile.open(fileobj=file, mode="r:") as archive:
            for member in islice(archive, _MOST_MEMBERS):
                is_within = member.size >= 0 and 0 <= member.offset_data <= size
                if member.isreg() and not member.issparse() and is_within:
                    members[PurePath(member.name)] = member
    # tarfile trusts the numbers in a header, and fails in many ways on wrong ones.
    except Exception as error:
        return members, str(error) or type(error).__name__
    return members, ""
