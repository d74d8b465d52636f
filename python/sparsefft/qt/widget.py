# SPDX-License-Identifier: GPL-3.0-or-later
"""The display's window. All of it runs in the Qt thread."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pyqtgraph as pg
from PyQt5.QtCore import Qt, QTimer
from PyQt5.QtWidgets import QHBoxLayout, QLabel, QSizePolicy, QSplitter, QVBoxLayout, QWidget

from . import colours
from .frequency_axis import format_hz
from .history import History
from .measured import Measured
from .picture import Picture, merged
from .ranges import allowed_view, fitted_levels_db, overlap
from .settings import Range, Settings
from .spectrum_plot import SpectrumPlot
from .table import TransmissionTable
from .transmissions import Listing, Transmissions
from .waterfall_plot import WaterfallPlot

# A click this near a line means the line.
SNAP_PIXELS = 6
HELP = "Wheel: zoom. Drag: pan. Right click: reset. Click: send the frequency."
# The heights of the plots and the table, until the user drags the bar between them.
SHARES = (3, 1)
# Those of the spectrum and the waterfall, once it has boxes.
PLOT_SHARES = (3, 4)


class DisplayWidget(QWidget):  # type: ignore[misc]
    """Asks for news on a timer, so no other thread ever calls into Qt."""

    def __init__(
        self,
        get_settings: Callable[[], Settings],
        take_pictures: Callable[[], list[Picture]],
        transmissions: Transmissions,
        on_click: Callable[[float, float], None],
    ) -> None:
        super().__init__()
        self._get_settings = get_settings
        self._take_pictures = take_pictures
        self._transmissions = transmissions
        self._listing = self._in_table = transmissions.listing()
        self._on_click = on_click
        self._settings = get_settings()
        self._history = History()
        self._newest: Picture | None = None
        self._recent: Picture | None = None
        self._measured: Measured | None = None
        self._zoom: Range | None = None
        self._fitted_db: Range | None = None
        self.view: Range = (0.0, 1.0)
        self._redraw = QTimer(self, singleShot=True, timeout=self._draw)

        self.title, self.status = _plain_label(), _plain_label()
        self.title.setAlignment(Qt.AlignCenter)
        self.title.setStyleSheet("font-weight: bold")
        self.status.setText("Waiting for the first chunk")
        self.status.setToolTip(HELP)
        self.legend, self.tally = QLabel(), QLabel()
        self.table = TransmissionTable()
        self.spectrum, self.waterfall = SpectrumPlot(), WaterfallPlot()
        self.canvas = pg.GraphicsLayoutWidget()
        self._lay_out()
        self._show_title()

        # Started anew after each update, so a slow screen gets fewer of them, not a queue.
        self._timer = QTimer(self, singleShot=True, timeout=self.refresh)
        self._timer.start(0)

    def refresh(self) -> None:
        """Takes in new settings and messages."""
        before, self._settings = self._settings, self._get_settings()
        if self._settings.frequency_range != before.frequency_range:
            self._zoom = None
        if pictures := self._take_pictures():
            self._take_in(pictures)
        listed, self._listing = self._listing, self._transmissions.listing(self._listing)
        self._show_table()
        if pictures or self._settings is not before or self._listing is not listed:
            self._show_title()
            self._draw()
        self._timer.start(round(1000 * self._settings.update_seconds))

    def _lay_out(self) -> None:
        self.setAttribute(Qt.WA_StyledBackground)
        self.setStyleSheet(f"background: {colours.BACKGROUND}; color: {colours.TEXT}")
        for label in self.status, self.tally, self.legend:
            label.setStyleSheet("font-size: 9pt")
        self.canvas.setBackground(colours.BACKGROUND)
        self.canvas.setFrameShape(self.canvas.NoFrame)
        self.canvas.setMinimumSize(400, 280)
        for row, plot in enumerate((self.spectrum, self.waterfall)):
            self.canvas.addItem(plot, row, 0)
            plot.vb.clicked.connect(self._click)
            plot.vb.reset.connect(self._reset_zoom)
            plot.vb.sigRangeChangedManually.connect(self._take_zoom)
            plot.vb.sigResized.connect(self._draw_soon)
        self.waterfall.vb.chosen.connect(self._choose)
        self.table.chosen.connect(self._choose)
        self.table.selected.connect(self._draw_soon)
        self._splitter = QSplitter(Qt.Vertical)
        self._splitter.addWidget(self.canvas)
        self._splitter.addWidget(self.table)
        self.table.hide()
        footer = QHBoxLayout()
        footer.setSpacing(20)
        footer.addWidget(self.status, 1)
        footer.addWidget(self.tally)
        footer.addWidget(self.legend)
        layout = QVBoxLayout(self)
        layout.setSpacing(0)
        layout.addWidget(self.title)
        layout.addWidget(self._splitter, 1)
        layout.addSpacing(4)
        layout.addLayout(footer)

    def _show_title(self) -> None:
        self.title.setText(self._settings.title)
        self.title.setVisible(bool(self._settings.title))

    def _show_table(self) -> None:
        if self.table.isHidden():
            if not self._listing.total:
                return
            self.table.show()
            for row, share in enumerate(PLOT_SHARES):
                self.canvas.ci.layout.setRowStretchFactor(row, share)
            self._splitter.setSizes([share * self.height() for share in SHARES])
        # Rows that move cannot be read or clicked.
        is_held = self.table.underMouse()
        if not is_held and self._in_table is not self._listing:
            self._in_table = self._listing
            self.table.transmissions.set_rows(self._listing.rows)
        self.tally.setText(_tally(self._listing, is_held))

    def _take_in(self, pictures: list[Picture]) -> None:
        newest = pictures[-1]
        retuned = self._newest is not None and self._newest.span != newest.span
        if retuned and self._zoom and not overlap(self._zoom, newest.span):
            self._zoom = None
        self._newest, self._recent = newest, merged(pictures)
        # A detector that skips samples measures nothing in some chunks.
        if self._recent.measured or retuned:
            measured = [one for picture in pictures for one in picture.measured]
            self._measured = measured[-1] if measured else None
        restarts = self._history.clock.restarts
        self._history.add(pictures, self._settings.history_seconds)
        # The old stream's sample numbers and ids would pass for the new one's.
        if self._history.clock.restarts != restarts:
            self._transmissions.forget_until(self._listing.version)
        self.status.setText(_summary(newest))

    def _draw_soon(self) -> None:
        self._redraw.start(0)

    def _draw(self) -> None:
        if self._newest is None or self._recent is None:
            return
        wanted = self._zoom or self._settings.frequency_range or self._newest.span
        self.view = allowed_view(wanted, self._newest)
        held_db = self._history.maximum(self.view, self.waterfall.columns())
        self._fitted_db = fitted_levels_db(
            self._recent, np.fmax.reduce(held_db), self._fitted_db
        )
        levels_db = self._settings.level_range_db or self._fitted_db or (-120.0, 0.0)
        for plot in self.spectrum, self.waterfall:
            plot.vb.setXRange(*self.view, padding=0)
        self.spectrum.draw(self._newest, self._recent, self.view, levels_db)
        self.spectrum.draw_measured(self._measured, held_db, self.view)
        self.waterfall.draw(self._history, self.view, self._settings.level_range_db)
        self.waterfall.vb.boxes.place(self._listing.rows, self._history, self.table.selected_id)
        self.legend.setText(_legend(self.spectrum))

    def _take_zoom(self) -> None:
        if self._newest is not None:
            low, high = self.sender().viewRange()[0]
            self._zoom = allowed_view((low, high), self._newest)
            self._draw_soon()

    def _reset_zoom(self) -> None:
        self._zoom = None
        self._draw()

    def _click(self, frequency: float) -> None:
        if self._newest is None:
            return
        reach_hz = SNAP_PIXELS * (self.view[1] - self.view[0]) / self.spectrum.columns()
        near = self._newest.lines_in((frequency - reach_hz, frequency + reach_hz))
        self._on_click(float(near[0, 0]) if len(near) else frequency, self._newest.center_freq)

    def _choose(self, row: np.void) -> None:
        self.table.select(row)
        center_freq = self._newest.center_freq if self._newest else float(row["center_freq"])
        self._on_click(float(row["frequency"]), center_freq)


def _plain_label() -> QLabel:
    label = QLabel()
    label.setTextFormat(Qt.PlainText)
    # Or a long text would widen the window.
    label.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Fixed)
    return label


def _legend(plot: SpectrumPlot) -> str:
    curves = (plot.mean, "mean", colours.MEAN), (plot.maximum, "maximum", colours.MAXIMUM)
    return "&nbsp; ".join(
        f'<font color="{colour}">— {name}</font>'
        for curve, name, colour in curves
        if curve.isVisible()
    )


def _tally(listing: Listing, is_held: bool) -> str:
    rows = listing.rows
    text = f"Listed: {len(rows):,}"
    if listing.total > len(rows):
        text += f" of {listing.total:,}"
    text += f"    On air: {np.count_nonzero(rows['is_on_air']):,}"
    return text + "    Table held" * is_held


def _summary(picture: Picture) -> str:
    lines = str(len(picture.lines))
    if picture.lines_found > len(picture.lines):
        lines += f" of {picture.lines_found}"
    return (
        f"Lines: {lines}    Bands: {len(picture.bands)}    "
        f"Noise: {picture.noise_db:.1f} dBFS    "
        f"Bin: {format_hz(picture.bin_hz, picture.bin_hz / 100)}"
    )
