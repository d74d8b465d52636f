# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds the file that holds a recording's samples, and the reader that knows its layout."""

from __future__ import annotations

import os
from contextlib import ExitStack
from pathlib import Path, PurePath
from typing import BinaryIO

from .errors import OptionError
from .files import is_same_file, require_file
from .formats import FORMATS, RAW_FORMATS
from .labels import check_sample_format, require_no_container
from .layout import Layout, Stretch
from .meta_sink import is_header_file, meta_sink_layout
from .names import facts_in_name
from .packing import PACKED_ENDINGS, is_packed, open_plain, plain_name
from .sdriq import is_sdriq, sdriq_layout
from .sigmf_archive import ARCHIVE_ENDING, archive_layout, split_archive
from .sigmf_layout import sigmf_layout
from .sigmf_metadata import DATA_ENDING, META_ENDING, Metadata, beside
from .wav import decoded, wav_layout

_COLLECTION_ENDING = ".sigmf-collection"


def open_file(
    named_path: Path, given_format: str | None, resources: ExitStack
) -> tuple[Path, BinaryIO, Layout]:
    """The samples' path, and an open file that the layout's runs lie in."""
    named_path, member = split_archive(named_path)
    require_file(named_path)
    if named_path.suffix.lower() == _COLLECTION_ENDING:
        raise ValueError(f"{named_path} only lists recordings: name the {META_ENDING} of one")
    warnings: list[str] = []
    metadata = None if member else _metadata_for(named_path, given_format, warnings)
    path = named_path
    if metadata and path.suffix.lower() == META_ENDING:
        path = _samples_of(named_path, metadata.data_path())
    elif is_header_file(path):
        path = _samples_of(named_path, path.parent / path.stem)

    file = resources.enter_context(open_plain(path, warnings))
    if metadata and given_format != "wav":
        layout = sigmf_layout(metadata, path, _size(file), RAW_FORMATS.get(given_format or ""))
        # SigMF cannot say where the zero of URH's bytes is.
        if (facts_in_name(path).format, layout.sample_format.name) == ("complex16u", "cu8"):
            layout.sample_format = RAW_FORMATS[given_format or "complex16u"]
    else:
        layout = _own_layout(file, path, member, given_format)
    if layout.is_compressed:
        file = resources.enter_context(decoded(file, path, warnings))
        layout.stretches[0].runs.append(layout.last_run(path, 0, _size(file)))
    layout.warnings += warnings
    layout.is_packed |= is_packed(path)

    if not layout.runs:
        raise ValueError(f"{path} is truncated: it ends before its first sample")
    if not layout.is_wav:
        check_sample_format(file.fileno(), path, layout)
    return path, file, layout


def reopen(path: Path, layout: Layout, resources: ExitStack) -> BinaryIO:
    """The file that open_file() gave."""
    file = resources.enter_context(open_plain(path, []))
    return resources.enter_context(decoded(file, path, [])) if layout.is_compressed else file


def _size(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size


def _samples_of(description: Path, path: Path) -> Path:
    """Samples are often compressed later, and what describes them left as it was."""
    for candidate in (path, *(Path(f"{path}{ending}") for ending in PACKED_ENDINGS)):
        if candidate.exists():
            require_file(candidate)
            return candidate
    raise ValueError(f"{path} does not exist: {description} has no samples without it")


def _metadata_for(path: Path, given_format: str | None, warnings: list[str]) -> Metadata | None:
    if path.suffix.lower() == META_ENDING:
        return Metadata.read(path)
    plain = plain_name(path)
    if not plain.name:
        return None
    ending, meta_path = plain.suffix.lower(), beside(plain, META_ENDING)
    if ending == META_ENDING:
        raise ValueError(f"{path} is compressed metadata: unpack it first")
    if ending == DATA_ENDING and not given_format:
        if not meta_path.exists():
            raise ValueError(
                f"{meta_path} does not exist: without it, give `format`, "
                f"one of {', '.join(RAW_FORMATS)}"
            )
        return Metadata.read(meta_path)
    # Metadata can also describe a file of another name, but a WAV file speaks for itself.
    if not meta_path.exists() or (given_format or facts_in_name(path).format) == "wav":
        return None
    try:
        metadata = Metadata.read(meta_path)
        return metadata if is_same_file(metadata.data_path(), plain) else None
    except (OSError, ValueError) as error:
        warnings.append(f"going on without metadata, since {error}")
        return None


def _own_layout(
    file: BinaryIO, path: Path, member: PurePath | None, given_format: str | None
) -> Layout:
    named, descriptor = facts_in_name(path), file.fileno()
    file_format = given_format or named.format
    if file_format == "wav":
        return wav_layout(file, path, named)
    raw_format = RAW_FORMATS.get(given_format or "")
    if plain_name(path).suffix.lower() == ARCHIVE_ENDING:
        return archive_layout(file, path, member, raw_format)
    if layout := meta_sink_layout(descriptor, path, raw_format):
        return layout
    if not given_format:
        if file_format == "sdriq" or is_sdriq(descriptor):
            return sdriq_layout(descriptor, path)
        require_no_container(descriptor, path)
    if file_format is None:
        raise OptionError(
            f"the name of {path} does not say what its samples are: "
            f"give `format`, one of {', '.join(FORMATS)}"
        )
    layout = Layout(RAW_FORMATS[file_format])
    layout.stretches.append(Stretch([layout.last_run(path, 0, _size(file))]))
    return layout
