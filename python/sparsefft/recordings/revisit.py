# SPDX-License-Identifier: GPL-3.0-or-later
"""Comes back to the samples of a closed recording, for results that are made on demand."""

from __future__ import annotations

import os
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from io import FileIO
from typing import Any

from .finding import reopen
from .packing import is_packed
from .recording import Recording
from .sources import FileSource, Source

# The latest files stay open, so that a temporary one may be deleted. Were all to stay, a
# loop over an archive would run out of descriptors.
_MOST_OPEN_FILES = 32
_open_files: deque[Callable[[], object]] = deque()
# An unpacked copy takes room on the disk for as long as it is open.
_MOST_OPEN_COPIES = 2
_open_copies: deque[Callable[[], object]] = deque()

_GLANCES, _GLANCE_SAMPLES = 4, 64


def _glance(source: Source) -> bytes:
    """A few samples, which any other recording differs in."""
    last = max(0, source.arrived - _GLANCE_SAMPLES)
    starts = (last * place // (_GLANCES - 1) for place in range(_GLANCES))
    return b"".join(source.read(start, _GLANCE_SAMPLES).tobytes() for start in starts)


class Revisit:
    """Made while the recording, a file or an array, is open."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._file: FileIO | None = None
        self._is_copy = False
        self._seen = None
        # A file that has shrunk during the scan counts as changed.
        with suppress(RuntimeError):
            self._seen = _glance(recording.source)
        if recording.path and isinstance(recording.source, FileSource):
            self._path = recording.path.absolute()
            self._is_copy = is_packed(self._path) or recording.layout.is_compressed
            self._keep_open(recording.source.descriptor)

    def _keep_open(self, descriptor: int) -> None:
        closers = _open_copies if self._is_copy else _open_files
        self._file = FileIO(os.dup(descriptor))
        closers.append(weakref.finalize(self, self._file.close))
        if len(closers) > (_MOST_OPEN_COPIES if self._is_copy else _MOST_OPEN_FILES):
            closers.popleft()()

    def __getstate__(self) -> dict[str, Any]:
        """The copy opens the file by its path."""
        return vars(self) | {"_file": None}

    @contextmanager
    def opened(self) -> Iterator[Recording]:
        source, kept = self._recording.source, self._file
        with ExitStack() as resources:
            try:
                if isinstance(source, FileSource):
                    file = (
                        resources.enter_context(FileIO(os.dup(kept.fileno())))
                        if kept and not kept.closed
                        else reopen(self._path, self._recording.layout, resources)
                    )
                    source = FileSource(file.fileno(), source.encoding, source.runs)
                is_same = _glance(source) == self._seen
            except (FileNotFoundError, RuntimeError):
                is_same = False
            if not is_same:
                raise ValueError(
                    f"{self._recording.name} has changed or gone since it was analysed, and "
                    "spectra, plot(), extract() and track() read it again: ask for them earlier"
                )
            # Or else each extract() would unpack the whole file again.
            if self._is_copy and isinstance(source, FileSource) and (not kept or kept.closed):
                self._keep_open(source.descriptor)
            yield replace(self._recording, source=source)
