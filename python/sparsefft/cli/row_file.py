# SPDX-License-Identifier: GPL-3.0-or-later
"""An output that holds only whole rows, whatever happens to the disk."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from io import FileIO


class RowFile:
    """A failure goes to `on_failure`, so that the other outputs can be completed."""

    def __init__(self, path: str, on_failure: Callable[[OSError], None]) -> None:
        """A `path` of - is standard output."""
        self._name = "standard output" if path == "-" else path
        self._file = FileIO(sys.stdout.fileno() if path == "-" else path, "w", path != "-")
        self._on_failure = on_failure
        self._has_failed = False

    def write(self, rows: str) -> None:
        """At once, so that a run which is cut short leaves a readable file."""
        content, written = rows.encode(), 0
        try:
            while written < len(content) and not self._has_failed:
                written += os.write(self._file.fileno(), memoryview(content)[written:])
        except OSError as error:
            self._take_back(written - (content.rfind(b"\n", 0, written) + 1))
            self._fail(error)

    def close(self) -> None:
        # A network's file system may tell of a full disk only now.
        try:
            self._file.close()
        except OSError as error:
            self._fail(error)

    def _take_back(self, count: int) -> None:
        with suppress(OSError):
            status = os.fstat(self._file.fileno())
            # Standard output may have other writers, whose rows stay.
            if count and stat.S_ISREG(status.st_mode) and self._file.tell() == status.st_size:
                self._file.truncate(self._file.seek(-count, os.SEEK_CUR))

    def _fail(self, error: OSError) -> None:
        if not self._has_failed:
            self._has_failed = True
            self._on_failure(OSError(error.errno, error.strerror, self._name))


class RedirectedRows:
    """For a program that calls the command with a `sys.stdout` of its own."""

    def write(self, rows: str) -> None:
        print(rows, end="", flush=True)

    def close(self) -> None:
        """The stream is the caller's."""


Rows = RowFile | RedirectedRows


def open_rows(path: str, on_failure: Callable[[OSError], None]) -> Rows:
    is_redirected = path == "-" and sys.stdout is not sys.__stdout__
    return RedirectedRows() if is_redirected else RowFile(path, on_failure)
