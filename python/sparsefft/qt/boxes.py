# SPDX-License-Identifier: GPL-3.0-or-later
"""A box on the waterfall for each transmission."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt5.QtCore import QRect, Qt
from PyQt5.QtGui import QColor, QFontMetrics, QPainterPath, QPen

from . import colours
from .history import History
from .labels import BACKING
from .picture import Array
from .transmissions import ROW_DTYPE, Rows

# A box lies around its signal, so that it hides none of it and a click can hit it.
MARGIN_PIXELS = 2
# With more boxes in view, names and shadows would hide the waterfall.
MOST_NAMED = 40
MOST_SHADOWED = 200


class Boxes(pg.GraphicsWidget):  # type: ignore[misc]
    """Lies over a view, and draws in its pixels."""

    def __init__(self, view: Any) -> None:
        super().__init__(view)
        self._view = view
        self.rows: Rows = np.empty(0, ROW_DTYPE)
        self.edges = np.empty((0, 4), int)  # Left, top, right and bottom, for each row.
        self.names: list[tuple[QRect, str, str]] = []
        self._strokes: list[tuple[QPen, QPainterPath]] = []
        self.setAcceptedMouseButtons(Qt.NoButton)
        font = self.font()
        font.setPointSize(8)
        self.setFont(font)

    def place(self, rows: Rows, history: History, selected_id: int | None) -> None:
        room = self._view.rect()
        self.setGeometry(room)
        edges = self._in_pixels(rows, history)
        size = np.array([room.width(), room.height()])
        in_view = np.all((edges[:, 2:] >= 0) & (edges[:, :2] <= size), axis=1)
        edges = edges[in_view] + MARGIN_PIXELS * np.array([-1, -1, 1, 1])
        self.rows = rows = rows[in_view]
        # Cut just outside the view, since Qt draws badly what reaches far off the screen.
        self.edges = edges.clip(-MARGIN_PIXELS, np.tile(size, 2) + MARGIN_PIXELS).astype(int)

        is_signal, is_on_air = rows["artefact"] == "", rows["is_on_air"]
        is_selected = rows["id"] == selected_id
        self._strokes = [
            (QPen(QColor(colour), width, style), _outlines(self.edges[chosen]))
            for chosen, colour, width, style in (
                (~is_signal, colours.ARTEFACT, 1, Qt.DotLine),
                (is_signal & is_on_air, colours.SIGNAL, 1, Qt.DashLine),
                (is_signal & ~is_on_air, colours.SIGNAL, 1, Qt.SolidLine),
                (is_selected, colours.SELECTED, 2, Qt.SolidLine),
            )
        ]
        # A shadow keeps a box plain on the brightest colours.
        shadowed = self.edges[is_selected | (len(rows) <= MOST_SHADOWED)]
        self._strokes.insert(0, (QPen(BACKING, 3), _outlines(shadowed)))
        self._place_names(np.flatnonzero(is_selected | (len(rows) <= MOST_NAMED)))
        self.update()

    def row_at(self, x: float, y: float) -> np.void | None:
        """The smallest box around a pixel, since a larger one can be hit elsewhere."""
        left, top, right, bottom = self.edges.T
        hits = np.flatnonzero((left <= x) & (x <= right + 1) & (top <= y) & (y <= bottom + 1))
        areas = ((right - left) * (bottom - top))[hits]
        return self.rows[hits[areas.argmin()]] if len(hits) else None

    def paint(self, painter: Any, *_: Any) -> None:
        painter.setClipRect(self.rect())
        for pen, outlines in self._strokes:
            painter.setPen(pen)
            painter.drawPath(outlines)
        painter.setFont(self.font())
        for place, text, colour in self.names:
            painter.fillRect(place, BACKING)
            painter.setPen(QColor(colour))
            painter.drawText(place, Qt.AlignCenter, text)

    def _in_pixels(self, rows: Rows, history: History) -> Array:
        (low, high), room = self._view.viewRange()[0], self._view.rect()
        first = rows["sample_start"].astype(float)
        began, ended = history.age_of(first), history.age_of(first + rows["sample_count"])
        ended[rows["is_on_air"]] = -np.inf
        edges = np.column_stack([rows["low"] - low, ended, rows["high"] - low, began])
        scales = [room.width() / (high - low), room.height() / history.seconds]
        return np.asarray(edges * np.tile(scales, 2))

    def _place_names(self, indices: Any) -> None:
        """At a box's upper corner, the strongest first. One that finds no room is left out."""
        metrics, room = QFontMetrics(self.font()), self.rect().toRect()
        self.names = []
        for index in indices[np.argsort(-self.rows["power_db"][indices])]:
            row, (left, top, right, _) = self.rows[index], self.edges[index].tolist()
            text = str(row["artefact"] or row["id"])
            width = metrics.width(text) + 4
            for x in right + 2, left - width - 1:
                place = QRect(x, max(top, 0), width, metrics.height())
                if room.contains(place) and not any(place.intersects(n[0]) for n in self.names):
                    colour = colours.ARTEFACT if row["artefact"] else colours.SIGNAL
                    self.names.append((place, text, colour))
                    break


def _outlines(edges: Any) -> QPainterPath:
    """One path. A Python object for each box would set off the garbage collector's pauses."""
    goes_on = np.tile([True, True, True, True, False], len(edges))
    x, y = (edges[:, corners].ravel() for corners in ([0, 2, 2, 0, 0], [1, 1, 3, 3, 1]))
    return pg.arrayToQPath(x, y, connect=goes_on, finiteCheck=False)
