# SPDX-License-Identifier: GPL-3.0-or-later
"""A .sigmf archive, whose samples are read where they lie in the tar file."""

from __future__ import annotations

import os
import tarfile
from collections import Counter
from itertools import islice
from pathlib import Path, PurePath
from typing import BinaryIO

from .formats import SampleFormat
from .labels import packing_of
from .layout import Layout
from .packing import plain_name
from .sigmf_layout import sigmf_layout
from .sigmf_metadata import MAX_METADATA_BYTES, META_ENDING, Metadata
from .wording import printable

ARCHIVE_ENDING = ".sigmf"
_MOST_MEMBERS = 1 << 14
_MOST_NAMES_TOLD = 20


def split_archive(path: Path) -> tuple[Path, PurePath | None]:
    """set.sigmf/NAME stands for the recording NAME within set.sigmf."""
    for parent in path.parents:
        if plain_name(parent).suffix.lower() == ARCHIVE_ENDING and parent.is_file():
            return parent, path.relative_to(parent)
    return path, None


def archive_layout(
    file: BinaryIO, path: Path, wanted: PurePath | None, given_format: SampleFormat | None
) -> Layout:
    size = os.fstat(file.fileno()).st_size
    members, fault = _members(file, size)
    # macOS adds a ._ file for each of the others.
    described = [
        name
        for name in members
        if name.suffix.lower() == META_ENDING and not name.name.startswith("._")
    ]
    if not described:
        if (kind := packing_of(file.fileno())) not in (None, "tar"):
            raise ValueError(f"{path} is a {kind} file, whatever its name says: unpack it")
        raise ValueError(f"{path} is no SigMF archive: {fault or f'it has no {META_ENDING}'}")
    name = _chosen(described, wanted, path)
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
    if len(described) > 1:
        layout.origin += f" of {printable(name.stem)}"
    layout.metadata_path, layout.is_packed = None, True
    return layout


def _chosen(described: list[PurePath], wanted: PurePath | None, path: Path) -> PurePath:
    """A recording goes by its base name, or by the path that tar lists for its metadata."""
    stems = Counter(name.stem for name in described)
    chosen = [name for name in described if wanted in (None, name) or str(wanted) == name.stem]
    if len(chosen) == 1:
        return chosen[0]
    names = [name.stem if stems[name.stem] == 1 else str(name) for name in described]
    listed = ", ".join(names[:_MOST_NAMES_TOLD]) + ", ..." * (len(names) > _MOST_NAMES_TOLD)
    cause = f"holds {len(names)} recordings" if chosen else f"has no recording {wanted}"
    raise ValueError(f"{path} {cause}: name one of {listed}, as in {path}/{names[0]}")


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
