# SPDX-License-Identifier: GPL-3.0-or-later
"""The upper plot: stems, shaded bands and the floor, over the measured spectrum."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyqtgraph as pg

from . import colours
from .frequency_axis import format_hz
from .frequency_plot import FrequencyPlot, FrequencyView
from .labels import MOST_LABELS, Label, Labels
from .measured import Levels, Measured
from .picture import Array, Picture
from .settings import Range

# Opacities, in hex, for a band's inside and for what came and went since the last update.
SHADE, PASSED = "38", "60"


class SpectrumPlot(FrequencyPlot):
    def __init__(self) -> None:
        super().__init__("dBFS per bin", FrequencyView())
        self.showGrid(x=True, y=True, alpha=0.15)
        self.maximum = pg.PlotCurveItem(pen=colours.MAXIMUM, connect="finite")
        self.mean = pg.PlotCurveItem(pen=colours.MEAN, connect="finite")
        self.passed_bands = pg.PlotCurveItem(pen=colours.BAND + PASSED, connect="finite")
        self.passed_stems = pg.PlotCurveItem(pen=colours.LINE + PASSED, connect="pairs")
        self.bands = pg.QtWidgets.QGraphicsPathItem()
        self.bands.setPen(pg.mkPen(colours.BAND))
        self.bands.setBrush(pg.mkBrush(colours.BAND + SHADE))
        self.floor = pg.PlotCurveItem(pen=colours.FLOOR, connect="finite")
        self.stems = pg.PlotCurveItem(pen=colours.LINE, connect="pairs")
        self.tips = pg.ScatterPlotItem(size=5, pen=None, brush=colours.LINE)
        for item in (
            self.maximum,
            self.mean,
            self.passed_bands,
            self.passed_stems,
            self.bands,
            self.floor,
            self.stems,
            self.tips,
        ):
            self.vb.addItem(item, ignoreBounds=True)
        self.labels = Labels(self.vb)

    def draw(self, newest: Picture, recent: Picture, view: Range, levels_db: Range) -> None:
        """`recent` holds all that was seen since the last update, and is drawn faintly."""
        self.vb.setYRange(*levels_db, padding=0)
        steps = np.linspace(*view, self.columns() // 2 + 2)
        self.floor.setData(steps, newest.floor_at(steps))

        lines, bands = newest.lines_in(view), newest.bands_in(view)
        shown = self._one_a_column(lines, view)
        passed = self._one_a_column(recent.lines_in(view), view)
        self.stems.setData(*_stems(shown, levels_db[0]))
        self.tips.setData(shown[:, 0], shown[:, 1])
        self.passed_stems.setData(*_stems(passed, levels_db[0]))
        self.bands.setPath(_band_path(bands, levels_db[0]))
        self.passed_bands.setData(*_band_outlines(recent.bands_in(view), levels_db[0]))
        column_hz = (view[1] - view[0]) / self.columns()
        step_hz = float(np.clip(column_hz, newest.bin_hz / 100, newest.bin_hz))
        self.labels.place(_labels(shown, newest, view, step_hz))

    def draw_measured(self, measured: Measured | None, held_db: Levels, view: Range) -> None:
        """`held_db` has a level for each column."""
        edges = np.linspace(*view, len(held_db) + 1)
        middles = (edges[:-1] + edges[1:]) / 2
        mean_db = (
            measured.in_columns(measured.mean_db, view, len(held_db)) if measured else None
        )
        for curve, levels_db in (self.mean, mean_db), (self.maximum, held_db):
            curve.setVisible(levels_db is not None and bool(np.isfinite(levels_db).any()))
            if curve.isVisible():
                curve.setData(middles, levels_db)

    def _one_a_column(self, lines: Array, view: Range) -> Array:
        """The strongest in each column of pixels hides the rest, so only it is drawn."""
        places = ((lines[:, 0] - view[0]) / (view[1] - view[0]) * self.columns()).astype(int)
        return lines[np.sort(np.unique(places, return_index=True)[1])]


def _stems(lines: Array, bottom_db: float) -> tuple[Array, Array]:
    ends_db = np.column_stack([np.full(len(lines), bottom_db), lines[:, 1]])
    return lines[:, 0].repeat(2), ends_db.ravel()


def _band_outlines(bands: Array, bottom_db: float) -> tuple[Array, Array]:
    """Four corners and a break for each band."""
    levels_db = bands[:, [2] * 5]
    levels_db[:, [0, 3]] = bottom_db
    levels_db[:, 4] = np.nan
    return bands[:, [0, 0, 1, 1, 1]].ravel(), levels_db.ravel()


def _band_path(bands: Array, bottom_db: float) -> Any:
    path = pg.QtGui.QPainterPath()
    path.setFillRule(pg.QtCore.Qt.WindingFill)  # A narrow band can lie within a wide one.
    for low, high, level_db, _ in bands:
        path.addRect(low, bottom_db, high - low, level_db - bottom_db)
    return path


def _labels(lines: Array, picture: Picture, view: Range, step_hz: float) -> Iterator[Label]:
    def of_lines(some: Array) -> Iterator[Label]:
        for frequency, level_db in some:
            text = f"{format_hz(frequency, step_hz)}\n{level_db:.1f} dBFS"
            yield Label(frequency, level_db, text, colours.LINE, has_stem=True)

    # The strongest lines come first, but hundreds of them must leave bands a turn.
    yield from of_lines(lines[: MOST_LABELS // 2])
    bands = picture.bands[(picture.bands[:, 1] >= view[0]) & (picture.bands[:, 0] <= view[1])]
    for low, high, level_db, power_db in bands[np.argsort(-bands[:, 3])][: MOST_LABELS // 2]:
        width_hz = max(high - low, picture.bin_hz)
        text = f"{format_hz(width_hz, width_hz / 10)} wide\n{power_db:.1f} dBFS"
        yield Label((max(low, view[0]) + min(high, view[1])) / 2, level_db, text, colours.BAND)
    yield from of_lines(lines[MOST_LABELS // 2 :])
