# SPDX-License-Identifier: GPL-3.0-or-later
"""The waterfall's rows. They stay lines, bands and channels, so they are sharp at any zoom."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

import numpy as np

from .measured import Levels
from .picture import Array, Picture, merged
from .settings import Range
from .stream_clock import StreamClock

# About a row for each pixel of a waterfall's usual height.
ROWS = 256
# A long chunk stretches the history, or it would fill the waterfall alone.
FEWEST_CHUNKS = 16


class History:
    """Time is the stream's own, counted from its samples."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.clock = StreamClock()
        self._rows: deque[Picture] = deque(maxlen=ROWS)  # Newest first.
        self._room = 0.0  # The part of the newest row's time that is still to come.
        self._drawn: dict[Picture, tuple[Levels, Levels]] = {}
        self._drawn_for: tuple[Range, int] | None = None

    def add(self, pictures: Sequence[Picture], history_seconds: float) -> None:
        last = pictures[-1]
        seconds = max(history_seconds, FEWEST_CHUNKS / last.bin_hz)
        if seconds != self.seconds:
            self.seconds, self._room = seconds, 0.0
            self._rows.clear()
        sharing: list[Picture] = []
        for picture in pictures:
            self._room -= min(self.clock.advance(picture) / seconds, 1) * ROWS
            if self._room >= 0:
                sharing.append(picture)
                continue
            self._merge_into_newest(sharing)
            sharing = []
            new_rows = int(np.ceil(-self._room))
            self._room += new_rows
            self._rows.extendleft([picture] * new_rows)
        self._merge_into_newest(sharing)

    def age_of(self, samples: Array) -> Array:
        """Seconds from the top of the newest row."""
        top = self.clock.now + self._room / ROWS * self.seconds
        return top - self.clock.seconds_at(samples)

    def image(self, view: Range, columns: int) -> Levels:
        """Levels in dB, newest row first, and NaN where nothing was received."""
        self._draw_new_rows(view, columns)
        image = np.full((ROWS, columns), np.nan, np.float32)
        for index, row in enumerate(self._rows):
            image[index] = self._drawn[row][0]
        return image

    def maximum(self, view: Range, columns: int) -> Levels:
        """The highest measured maximum of any row in each column, or NaN."""
        self._draw_new_rows(view, columns)
        return np.asarray(np.fmax.reduce([highest for _, highest in self._drawn.values()]))

    def _draw_new_rows(self, view: Range, columns: int) -> None:
        known = self._drawn if self._drawn_for == (view, columns) else {}
        self._drawn_for = (view, columns)
        self._drawn = {
            row: known[row] if row in known else _draw(row, view, columns)
            for row in set(self._rows)
        }

    def _merge_into_newest(self, pictures: list[Picture]) -> None:
        if pictures:
            self._rows[0] = merged([self._rows[0], *pictures])


def _draw(picture: Picture, view: Range, columns: int) -> tuple[Levels, Levels]:
    """The row's levels, and its measured maximum."""
    column_hz = (view[1] - view[0]) / columns
    levels = highest = np.full(columns, np.nan, np.float32)
    for measured in picture.measured:
        levels = np.fmax(levels, measured.in_columns(measured.mean_db, view, columns))
        highest = np.fmax(highest, measured.in_columns(measured.max_db, view, columns))
    # A band's flat top would hide the shape that was measured.
    if not picture.measured:
        levels = _floor_and_bands(picture, view, columns)

    # Two columns wide, since a line of one is hard to see.
    lines = picture.lines_in(view)
    for shift in -0.5, 0.5:
        places = ((lines[:, 0] - view[0]) / column_hz + shift).astype(int).clip(0, columns - 1)
        np.fmax.at(levels, places, lines[:, 1])
    return levels, highest


def _floor_and_bands(picture: Picture, view: Range, columns: int) -> Levels:
    column_hz = (view[1] - view[0]) / columns
    levels = picture.floor_at(view[0] + (np.arange(columns) + 0.5) * column_hz)
    bands = picture.bands_in(view)
    edges = ((bands[:, :2] - view[0]) / column_hz).astype(int)
    for (first, last), level_db in zip(edges, bands[:, 2], strict=True):
        levels[first : last + 1] = np.fmax(levels[first : last + 1], level_db)
    return levels.astype(np.float32)
