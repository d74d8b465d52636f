# SPDX-License-Identifier: GPL-3.0-or-later
"""Samples by their position, from a file, an array or a pipe, with full scale at 1."""

from __future__ import annotations

import os
import select
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..sparsefft_python import SampleEncoding, SampleFile
from .formats import SampleFormat

BLOCK_BYTES = 1 << 20
# How much of a pipe's past is kept for the plot.
_HISTORY_BYTES = 64 << 20
# How long a silent pipe can delay a request to stop.
_POLL_S = 0.1

# What holds some samples, for a scan to read, and the index of the first of them in it.
Held = tuple[SampleFile | NDArray[Any], int]


class FileSource:
    def __init__(
        self, descriptor: int, encoding: SampleEncoding, runs: list[tuple[int, int]]
    ) -> None:
        self.descriptor, self.encoding, self.runs = descriptor, encoding, runs
        self._file = SampleFile(descriptor, encoding, runs)
        self.dtype = encoding.dtype
        self.arrived = sum(count for _, count in runs)
        self.oldest = 0
        self.has_ended = True

    def __reduce__(self) -> tuple[Any, ...]:
        """A descriptor means nothing to another process, so the copy is closed."""
        return FileSource, (-1, self.encoding, self.runs)

    def read(self, first: int, count: int) -> NDArray[Any]:
        return self._file.read(first, count)

    def held(self, first: int, count: int) -> Held:
        return self._file, first


class ArraySource:
    """Samples are read where they lie, or else converted a few at a time."""

    def __init__(self, samples: NDArray[Any], stored: SampleFormat, conjugate: bool) -> None:
        self._samples, self._stored, self._conjugate = samples, stored, conjugate
        is_double = stored.part_bytes > (2 if stored.is_integer else 4)
        self.dtype = np.dtype(("fd", "FD")[stored.is_complex][is_double])
        self.arrived = len(samples)
        self.oldest = 0
        self.has_ended = True

    def read(self, first: int, count: int) -> NDArray[Any]:
        samples = np.require(self._samples[first : first + count], self.dtype, ["C", "A"])
        if self._stored.is_integer:
            samples -= self._stored.zero
            samples /= self._stored.full_scale
        return samples.conj() if self._conjugate else samples

    def held(self, first: int, count: int) -> Held:
        return self.read(first, count), 0


class PipeSource:
    """Holds the samples from `oldest` up to `arrived`."""

    def __init__(
        self, next_block: Callable[[], bytes | None], encoding: SampleEncoding
    ) -> None:
        """`next_block` gives None if nothing has come yet, and no bytes at the end."""
        self._next_block = next_block
        self._encoding = encoding
        self._stride = encoding.stride_bytes
        self._held = bytearray()
        self.dtype = encoding.dtype
        self.arrived = self.oldest = 0
        self.has_ended = False

    def __getstate__(self) -> dict[str, Any]:
        """The copy has what is held, and no more arrives."""
        return vars(self) | {"_next_block": bytes}

    @property
    def ends_in_a_sample(self) -> bool:
        return self.has_ended and len(self._held) % self._stride > 0

    def receive(self, needed_from: int) -> None:
        """Takes one more block, if it comes soon."""
        if (block := self._next_block()) is None:
            return
        self.has_ended = not block
        keep_from = min(needed_from, self.arrived - _HISTORY_BYTES // self._stride)
        if keep_from > self.oldest:
            del self._held[: (keep_from - self.oldest) * self._stride]
            self.oldest = keep_from
        self._held += block
        self.arrived = self.oldest + len(self._held) // self._stride

    def read(self, first: int, count: int) -> NDArray[Any]:
        if first < self.oldest:
            raise ValueError(f"sample {first} has left the pipe")
        place = (first - self.oldest) * self._stride
        with memoryview(self._held) as held:
            return self._encoding.decode(bytes(held[place : place + count * self._stride]))

    def held(self, first: int, count: int) -> Held:
        return self.read(first, count), 0


Source = FileSource | ArraySource | PipeSource


def block_from(descriptor: int) -> bytes | None:
    ready = select.poll()
    ready.register(descriptor, select.POLLIN)
    return os.read(descriptor, BLOCK_BYTES) if ready.poll(1000 * _POLL_S) else None
